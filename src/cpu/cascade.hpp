#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "cpu/kernels/table.hpp"

namespace onepass::cpu {

/// Folds a long sequence of items along the balanced tree, however it is cut into pieces. It
/// folds whole groups, and keeps one partial result for each bit of their count. An item is one
/// element, or a row whose columns fold side by side.
class Cascade {
 public:
  /// `group` is a power of two; `space` has room for `items_needed` items.
  Cascade(const Folds& folds, bool of_rows, std::int64_t size, std::int64_t width,
          std::int64_t group, std::byte* space)
      : folds_(folds),
        of_rows_(of_rows),
        width_(width),
        item_bytes_(size * width),
        group_(group),
        pending_(space),
        top_(space + group * item_bytes_) {}

  static std::int64_t items_needed(std::int64_t group, std::int64_t count) {
    return group + std::bit_width(static_cast<std::uint64_t>(count / group)) + 1;
  }

  /// Single elements are adjacent; rows may have any stride.
  void add(const std::byte* items, std::int64_t stride, std::int64_t count, bool is_last) {
    while (count > 0) {
      const std::int64_t taken = std::min(count, group_ - waiting_);
      if (waiting_ == 0 && (taken == group_ || is_last)) {
        push(items, stride, taken);
      } else {
        keep(items, stride, taken);
        if (waiting_ == group_) push(pending_, item_bytes_, std::exchange(waiting_, 0));
      }
      items += taken * stride;
      count -= taken;
    }
  }

  /// The result, after at least one item.
  std::byte* finish() {
    if (waiting_ != 0) push(pending_, item_bytes_, waiting_);
    for (int partials = std::popcount(groups_); partials > 1; --partials) merge();
    return top_ - item_bytes_;
  }

 private:
  void fold(std::byte* out, const std::byte* items, std::int64_t stride, std::int64_t count) const {
    of_rows_ ? folds_.each_column(out, items, stride, count, width_)
             : folds_.each_row(out, items, 0, 1, count);
  }

  void keep(const std::byte* items, std::int64_t stride, std::int64_t count) {
    std::byte* end = pending_ + waiting_ * item_bytes_;
    waiting_ += count;
    if (stride == item_bytes_) {
      std::memcpy(end, items, count * item_bytes_);
    } else {
      for (std::int64_t i = 0; i < count; ++i)
        std::memcpy(end + i * item_bytes_, items + i * stride, item_bytes_);
    }
  }

  void push(const std::byte* items, std::int64_t stride, std::int64_t count) {
    fold(top_, items, stride, count);
    top_ += item_bytes_;
    for (int carries = std::countr_one(groups_++); carries > 0; --carries) merge();
  }

  void merge() {
    top_ -= item_bytes_;
    folds_.each_column(top_ - item_bytes_, top_ - item_bytes_, item_bytes_, 2, width_);
  }

  const Folds& folds_;
  bool of_rows_;
  std::int64_t width_;
  std::int64_t item_bytes_;
  std::int64_t group_;
  std::byte* pending_;
  std::byte* top_;
  std::int64_t waiting_ = 0;
  std::uint64_t groups_ = 0;
};

}  // namespace onepass::cpu
