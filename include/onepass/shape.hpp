// Shapes, strides, axes and slices.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <type_traits>

#include "onepass/error.hpp"

namespace onepass {

inline constexpr int max_rank = 15;

namespace core {

/// Any integer, so that braces take `int` and `size_t` alike.
struct Integer {
  std::int64_t value;
  template <std::integral I>
  constexpr Integer(I number) : value(static_cast<std::int64_t>(number)) {}
};

[[noreturn]] ONEPASS_API void refuse_rank();

}  // namespace core

/// Up to `max_rank` integers, held inline.
class Dims {
 public:
  // Only the values in use are ever written or copied: all of them would cost more than a view
  // does.
  constexpr Dims() {
    if (std::is_constant_evaluated()) {
      for (std::int64_t& value : values_) value = 0;
    }
  }
  constexpr Dims(const Dims& other) : Dims() { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies each value to itself
  constexpr Dims& operator=(const Dims& other) {
    size_ = other.size_;
    for (int i = 0; i < size_; ++i) values_[i] = other.values_[i];
    return *this;
  }
  ~Dims() = default;

  constexpr Dims(std::initializer_list<core::Integer> values) : Dims() {
    for (const core::Integer value : values) push_back(value.value);
  }
  /// From a container of integers.
  template <class Range>
    requires std::integral<typename Range::value_type>
  constexpr Dims(const Range& values) : Dims() {
    for (const auto value : values) push_back(static_cast<std::int64_t>(value));
  }

  static constexpr Dims filled(int count, std::int64_t value) {
    Dims result;
    for (int i = 0; i < count; ++i) result.push_back(value);
    return result;
  }

  constexpr int size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr std::int64_t operator[](int i) const { return values_[i]; }
  constexpr std::int64_t& operator[](int i) { return values_[i]; }
  constexpr const std::int64_t* begin() const { return values_; }
  constexpr const std::int64_t* end() const { return values_ + size_; }
  constexpr std::int64_t* begin() { return values_; }
  constexpr std::int64_t* end() { return values_ + size_; }

  constexpr void push_back(std::int64_t value) {
    if (size_ == max_rank) core::refuse_rank();
    values_[size_++] = value;
  }

  /// The number of elements, when these are extents.
  constexpr std::int64_t product() const {
    std::uint64_t result = 1;
    for (const std::int64_t value : *this) result *= static_cast<std::uint64_t>(value);
    return static_cast<std::int64_t>(result);
  }

  friend constexpr bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (int i = 0; i < a.size_; ++i) {
      if (a.values_[i] != b.values_[i]) return false;
    }
    return true;
  }

 private:
  int size_ = 0;
  std::int64_t values_[max_rank];
};

using Shape = Dims;
using Strides = Dims;
/// Negative axes count from the last.
using Axes = Dims;
using Axis = core::Integer;

/// As Python writes a tuple: `(2, 3)`, `(4,)`, `()`.
ONEPASS_API std::string to_string(const Dims& dims);
ONEPASS_API std::ostream& operator<<(std::ostream& stream, const Dims& dims);

/// A bound of a slice, which may be left open.
struct Bound {
  std::int64_t value = 0;
  bool open = true;

  constexpr Bound() = default;
  template <std::integral I>
  constexpr Bound(I number) : value(static_cast<std::int64_t>(number)), open(false) {
    if (std::unsigned_integral<I> && value < 0) value = INT64_MAX;
  }
};

inline constexpr Bound none;

/// Python's `start:stop:step`. `Slice()` is `:`, and `Slice(2, none)` is `2:`.
struct Slice {
  Bound start;
  Bound stop;
  std::int64_t step = 1;

  constexpr Slice() = default;
  constexpr Slice(Bound first, Bound last, core::Integer stride = 1)
      : start(first), stop(last), step(stride.value) {}
};

/// One entry of a subscript: a slice, an integer (which drops its axis), `newaxis` or `ellipsis`.
struct Index {
  enum class Kind : std::uint8_t { slice, single, new_axis, remaining };

  Slice range;
  Kind kind;

  constexpr Index(const Slice& slice) : range(slice), kind(Kind::slice) {}
  template <std::integral I>
  constexpr Index(I position) : range(position, none), kind(Kind::single) {}
  constexpr explicit Index(Kind marker) : kind(marker) {}
};

inline constexpr Index newaxis(Index::Kind::new_axis);
inline constexpr Index ellipsis(Index::Kind::remaining);

}  // namespace onepass
