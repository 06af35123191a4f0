// The pixel multiplies, as a table that each library's program expands. It defines `f16` itself.
#pragma once

#include <cstdint>

namespace bench {

using u8 = std::uint8_t;
using i8 = std::int8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using f32 = float;

}  // namespace bench

// X(name, group, a, b, out, divisor, rounding, overflow)
// clang-format off
#define BENCH_PIXEL_MULTIPLIES(X)                                            \
  X(u8_255,       "pixel_255", u8,  u8,  u8,  255,   nearest_up,   saturate) \
  X(u8_1,         "pixels",    u8,  u8,  u8,  1,     nearest_up,   saturate) \
  X(u8_128_even,  "pixels",    u8,  u8,  u8,  128,   nearest_even, saturate) \
  X(u8_8_wrap,    "pixels",    u8,  u8,  u8,  8,     toward_zero,  wrap)     \
  X(u8_to_i16,    "pixels",    u8,  u8,  i16, 1,     nearest_up,   saturate) \
  X(u8_by_i16,    "pixels",    u8,  i16, i16, 255,   nearest_up,   saturate) \
  X(i8_64_even,   "pixels",    i8,  i8,  i8,  64,    nearest_even, saturate) \
  X(i8_255_zero,  "pixels",    i8,  i8,  i8,  255,   toward_zero,  wrap)     \
  X(u16_255,      "pixels",    u16, u16, u16, 255,   nearest_up,   saturate) \
  X(i16_1,        "pixels",    i16, i16, i16, 1,     nearest_up,   saturate) \
  X(i16_256_even, "pixels",    i16, i16, i16, 256,   nearest_even, saturate) \
  X(i16_255_down, "pixels",    i16, i16, i16, 255,   down,         wrap)     \
  X(i32_1,        "pixels",    i32, i32, i32, 1,     nearest_up,   saturate) \
  X(i32_255,      "pixels",    i32, i32, i32, 255,   nearest_up,   saturate) \
  X(f16_255,      "pixels",    f16, f16, f16, 255,   nearest_even, saturate) \
  X(f32_255,      "pixels",    f32, f32, f32, 255,   nearest_even, saturate)
// clang-format on
