#pragma once

#include <compare>
#include <cstddef>
#include <type_traits>
#include <vector>  // the iterator tags, without the weight of <iterator>

#include "onepass/core/array.hpp"

namespace onepass {

/// An array's elements in row-major order, whatever its strides, as a random-access range. It
/// keeps them alive; its iterators last as long as it does.
template <class E>
class Flat {
 public:
  class iterator {
   public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = std::remove_const_t<E>;
    using difference_type = std::ptrdiff_t;
    using pointer = E*;
    using reference = E&;

    iterator() = default;
    iterator(const core::Descriptor& array, difference_type position)
        : data_(array.data), strided_(array.dense ? nullptr : &array), position_(position) {}

    E& operator*() const {
      if (strided_ == nullptr) return reinterpret_cast<E*>(data_)[position_];
      std::byte* address = data_;
      difference_type rest = position_;
      for (int axis = strided_->shape.size() - 1; axis > 0; --axis) {
        address += rest % strided_->shape[axis] * strided_->byte_strides[axis];
        rest /= strided_->shape[axis];
      }
      return *reinterpret_cast<E*>(address + rest * strided_->byte_strides[0]);
    }
    E* operator->() const { return &**this; }
    E& operator[](difference_type n) const { return *(*this + n); }

    iterator& operator+=(difference_type n) {
      position_ += n;
      return *this;
    }
    iterator& operator-=(difference_type n) { return *this += -n; }
    iterator& operator++() { return *this += 1; }
    iterator& operator--() { return *this -= 1; }
    iterator operator++(int) { return ++*this - 1; }
    iterator operator--(int) { return --*this + 1; }

    friend iterator operator+(iterator i, difference_type n) { return i += n; }
    friend iterator operator+(difference_type n, iterator i) { return i += n; }
    friend iterator operator-(iterator i, difference_type n) { return i -= n; }
    friend difference_type operator-(iterator a, iterator b) { return a.position_ - b.position_; }
    friend bool operator==(iterator a, iterator b) { return a.position_ == b.position_; }
    friend auto operator<=>(iterator a, iterator b) { return a.position_ <=> b.position_; }

   private:
    std::byte* data_ = nullptr;
    const core::Descriptor* strided_ = nullptr;
    difference_type position_ = 0;
  };

  explicit Flat(const core::Array& array) : array_(array.alias()) { array_.data("flat"); }

  iterator begin() const { return iterator(*array_, 0); }
  iterator end() const { return iterator(*array_, size()); }
  std::ptrdiff_t size() const { return array_->size; }
  E& operator[](std::ptrdiff_t position) const { return begin()[position]; }

 private:
  core::Array array_;
};

}  // namespace onepass
