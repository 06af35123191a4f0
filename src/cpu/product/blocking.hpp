// How a product that outgrows the first cache is cut up, for the caches and for threads.
#pragma once

#include <cstdint>

#include "cpu/product/method.hpp"

namespace onepass::cpu {

/// An extent in pieces of whole units, as even as they can be. The last unit may be short.
struct Cut {
  std::int64_t extent = 0;
  std::int64_t count = 1;
  std::int64_t longest = 1;
  std::int64_t unit = 1;
  /// How many of the pieces, the first ones, are `longest`. The others are a unit shorter.
  std::int64_t long_count = 1;

  /// That many pieces, if there are enough units.
  static Cut into(std::int64_t extent, std::int64_t pieces, std::int64_t unit);
  /// The fewest pieces that are no longer than about `limit`.
  static Cut within(std::int64_t extent, std::int64_t limit, std::int64_t unit);

  std::int64_t start(std::int64_t piece) const {
    return std::min(piece * longest - std::max<std::int64_t>(piece - long_count, 0) * unit, extent);
  }
  std::int64_t size(std::int64_t piece) const { return start(piece + 1) - start(piece); }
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
