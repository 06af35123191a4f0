#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace onepass::core {

/// A quick hash for table look-ups, which always compare their keys too.
class Hash {
 public:
  template <class Word>
  Hash& add(Word word) {
    state_ = (std::rotl(state_, 23) ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15;
    return *this;
  }
  template <class Range>
  Hash& add_all(const Range& words) {
    for (const auto word : words) add(word);
    return *this;
  }
  std::size_t value() const { return state_ ^ (state_ >> 32); }

 private:
  std::uint64_t state_ = 1;
};

/// Hashes anything with a `hash()`, or a range of integers.
struct Hasher {
  template <class Key>
  std::size_t operator()(const Key& key) const {
    if constexpr (requires { key.hash(); }) {
      return key.hash();
    } else {
      return Hash().add_all(key).value();
    }
  }
};

}  // namespace onepass::core
