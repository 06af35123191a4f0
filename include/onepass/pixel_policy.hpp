#pragma once

#include <cstdint>

namespace onepass {

/// What becomes of a result that its integer type cannot hold.
enum class Overflow : std::uint8_t { saturate, wrap };

enum class Rounding : std::uint8_t {
  toward_zero,
  down,          ///< towards minus infinity
  nearest_up,    ///< ties go towards plus infinity
  nearest_even,  ///< ties go to the even neighbour
};

/// How `pixel_multiply` scales a product. Floats ignore `overflow` and `rounding`.
struct PixelPolicy {
  double scale = 1;  ///< 1/255 as a `float` or a `double`, or 1/2^n for n from 0 to 15
  Overflow overflow = Overflow::saturate;
  Rounding rounding = Rounding::nearest_up;
  int fraction_bits = 0;  ///< of a fixed-point format that both inputs and the output share
};

}  // namespace onepass
