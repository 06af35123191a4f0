// How a product that outgrows the first cache is cut up, for the caches and for threads.
#pragma once

#include <cstdint>

#include "cpu/product/method.hpp"

namespace onepass::cpu {

/// An extent in equal pieces, of which the last may be shorter.
struct Cut {
  std::int64_t extent = 0;
  std::int64_t length = 1;
  std::int64_t count = 1;

  /// About that many pieces, with a length that is a multiple of `unit`.
  static Cut into(std::int64_t extent, std::int64_t pieces, std::int64_t unit);
  /// The fewest pieces that are no longer than about `limit`.
  static Cut within(std::int64_t extent, std::int64_t limit, std::int64_t unit);

  std::int64_t start(std::int64_t piece) const { return piece * length; }
  std::int64_t size(std::int64_t piece) const { return std::min(length, extent - start(piece)); }
};

/// A thread takes one piece of the rows, of the columns and of the depth at a time. It goes through
/// the depth in layers, and through the rows of a layer in bands.
struct Blocking {
  Blocking(const Method& method, std::int64_t batch_size, int threads);

  Trio<bool> copied{};
  Cut rows;
  Cut columns;
  /// In several pieces only where the result is too small to share out.
  Cut depth;
  std::int64_t layer;
  std::int64_t band;
};

}  // namespace onepass::cpu
