// The integer pixel multiply, in lanes of twice the pixels' width.
#include "cpu/kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/dispatch.hpp"
#include "cpu/kernels/table.hpp"
#include "ops/pixels.hpp"

HWY_BEFORE_NAMESPACE();
namespace onepass::cpu::HWY_NAMESPACE {
namespace {

using core::load_element;
using scalar::PixelRule;

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

template <class T>
void pixel_multiply(std::byte* out, const std::byte* a, const std::byte* b, const std::byte* rule,
                    std::int64_t count) {
  const auto bits = load_element<std::uint32_t>(rule);
  for (std::int64_t i = 0; i < count; ++i) {
    core::store_element(out, i,
                        scalar::pixel_multiply(load_element<T>(a, i), load_element<T>(b, i), bits));
  }
}

#else

namespace hn = hwy::HWY_NAMESPACE;

/// Rounds down, and is exact for any product of two pixels, with a rounding's bias added.
template <class D, class V = hn::Vec<D> >
HWY_INLINE V divide_by_255(D d, V x) {
  using Lane = hn::TFromD<D>;
  if constexpr (std::is_signed_v<Lane>) {
    const hn::RebindToUnsigned<D> du;
    // A multiple of 255 makes any product positive.
    constexpr Lane lift = Lane{1} << (8 * sizeof(Lane) - 9);
    const auto lifted = hn::Add(hn::BitCast(du, x), hn::Set(du, 255 * lift));
    return hn::Sub(hn::BitCast(d, divide_by_255(du, lifted)), hn::Set(d, lift));
  } else if constexpr (sizeof(Lane) == 2) {
    return hn::MulHigh(hn::Add(x, hn::Set(d, 1)), hn::Set(d, 257));
  } else if constexpr (sizeof(Lane) == 4) {
    const hn::RepartitionToWide<D> pairs;
    const V inverse = hn::Set(d, 0x80808081);
    const V odd = hn::BitCast(d, hn::ShiftRight<32>(hn::BitCast(pairs, x)));
    return hn::ShiftRight<7>(
        hn::OddEven(hn::BitCast(d, hn::MulEven(odd, inverse)),
                    hn::BitCast(d, hn::ShiftRight<32>(hn::MulEven(x, inverse)))));
  } else {
    // No instruction multiplies this high. The series 2^-8 + 2^-16 + ... falls a few short, which
    // leaves a remainder small enough for two terms of it.
    V quotient = hn::ShiftRight<8>(x);
    quotient = hn::Add(quotient, hn::ShiftRight<8>(quotient));
    quotient = hn::Add(quotient, hn::ShiftRight<16>(quotient));
    quotient = hn::Add(quotient, hn::ShiftRight<32>(quotient));
    const V rest = hn::Sub(hn::Add(x, quotient), hn::ShiftLeft<8>(quotient));
    return hn::Add(quotient, hn::ShiftRight<8>(
                                 hn::Add(hn::Add(rest, hn::Set(d, 1)), hn::ShiftRight<8>(rest))));
  }
}

enum class Divisor : std::uint8_t { power_of_two, just_255, both };

/// What a rounding needs beyond adding a constant and rounding down.
enum class Correction : std::uint8_t { nothing, negatives, ties };

/// A rule as vectors. To round to nearest, it keeps one bit below the point and adds the half
/// there, where the sum cannot overflow.
template <class T, Divisor By, Correction Corrects>
class Multiplier {
 public:
  using D = hn::ScalableTag<T>;

  HWY_INLINE explicit Multiplier(PixelRule rule) {
    constexpr std::int64_t odd_factor = by_255 ? 255 : 1;
    const bool nearest = rule.rounding >= Rounding::nearest_up;
    last_shift_ = nearest && rule.shift > 0 ? 1 : 0;
    // Only `int8` can ask for more than a lane's width, and then just its sign is left.
    first_shift_ = std::min(rule.shift - last_shift_, 2 * bits - 1);
    half_ = splat(nearest ? (odd_factor << last_shift_) / 2 : 0);
    almost_one_ = splat((odd_factor << first_shift_) - 1);
    dropped_ = splat((std::int64_t{1} << first_shift_) - 1);
    const bool wraps = rule.overflow == Overflow::wrap;
    lowest_ = splat(wraps ? hwy::LimitsMin<Lane>() : Lane{hwy::LimitsMin<T>()});
    highest_ = splat(wraps ? hwy::LimitsMax<Lane>() : Lane{hwy::LimitsMax<T>()});
  }

  /// Even and odd pixels widen where they are, so nothing crosses lanes.
  HWY_INLINE hn::Vec<D> operator()(hn::Vec<D> a, hn::Vec<D> b) const {
    const V x = hn::BitCast(Wide(), a);
    const V y = hn::BitCast(Wide(), b);
    const V even = scale(product(low_half(x), low_half(y)));
    const V odd = scale(product(high_half(x), high_half(y)));
    return hn::BitCast(D(), hn::Or(hn::And(even, splat(low_bits)), hn::ShiftLeft<bits>(odd)));
  }

 private:
  using Lane = scalar::Doubled<T>;
  using Wide = hn::ScalableTag<Lane>;
  using V = hn::Vec<Wide>;
  static constexpr bool by_255 = By != Divisor::power_of_two;
  static constexpr bool shifts = By != Divisor::just_255;
  static constexpr int bits = 8 * sizeof(T);
  static constexpr std::int64_t low_bits = (std::int64_t{1} << bits) - 1;

  static HWY_INLINE V splat(std::int64_t value) {
    return hn::Set(Wide(), static_cast<Lane>(value));
  }

  static HWY_INLINE V low_half(V x) {
    if constexpr (bits == 32) return x;  // `product` reads no more
    if constexpr (std::is_unsigned_v<T>) return hn::And(x, splat(low_bits));
    return hn::ShiftRight<bits>(hn::ShiftLeft<bits>(x));
  }

  static HWY_INLINE V high_half(V x) {
    // AVX2 has no signed shift of 64 bits, and `product` does not need one.
    const hn::ScalableTag<std::conditional_t<bits == 32, std::uint64_t, Lane> > d;
    return hn::BitCast(Wide(), hn::ShiftRight<bits>(hn::BitCast(d, x)));
  }

  static HWY_INLINE V product(V x, V y) {
    if constexpr (bits == 32) {
      return hn::MulEven(hn::BitCast(D(), x), hn::BitCast(D(), y));
    } else {
      return hn::Mul(x, y);
    }
  }

  HWY_INLINE V scale(V exact) const {
    if constexpr (Corrects == Correction::negatives) {
      exact = hn::Add(exact, hn::And(hn::BroadcastSignBit(exact), almost_one_));
    }
    V biased = shifts ? hn::ShiftRightSame(exact, first_shift_) : exact;
    V result = biased;
    if constexpr (Corrects != Correction::negatives) {
      biased = hn::Add(biased, half_);
      result = shifts ? hn::ShiftRightSame(biased, last_shift_) : biased;
    }
    if constexpr (by_255) result = divide_by_255(Wide(), result);
    if constexpr (Corrects == Correction::ties) {
      const V whole = by_255 ? hn::Sub(hn::ShiftLeft<8>(result), result) : result;
      const V rest = hn::Or(hn::Xor(biased, hn::Add(whole, whole)), hn::And(exact, dropped_));
      result = hn::AndNot(hn::IfThenElseZero(hn::Eq(rest, splat(0)), splat(1)), result);
    }
    if constexpr (bits == 8 && by_255) return result;  // it cannot overflow
    if constexpr (std::is_signed_v<T>) result = hn::Max(result, lowest_);
    return hn::Min(result, highest_);
  }

  V half_;
  V almost_one_;
  V dropped_;
  V lowest_;
  V highest_;
  int first_shift_;
  int last_shift_;
};

template <class T, Divisor By, Correction Corrects>
void multiply_run(T* out, const T* a, const T* b, PixelRule rule, std::int64_t count) {
  const Multiplier<T, By, Corrects> multiply(rule);
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  // The last vector overlaps the one before, so it is read before `out` can replace an input.
  const std::int64_t last = count - lanes;
  const auto ending = multiply(hn::LoadU(d, a + last), hn::LoadU(d, b + last));
  for (std::int64_t i = 0; i < last; i += lanes) {
    hn::StoreU(multiply(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  }
  hn::StoreU(ending, d, out + last);
}

template <class T, Divisor By>
auto choose_run(PixelRule rule) {
  if constexpr (std::is_signed_v<T>) {
    if (rule.rounding == Rounding::toward_zero) return multiply_run<T, By, Correction::negatives>;
  }
  // An odd divisor leaves no ties.
  if constexpr (By != Divisor::just_255) {
    if (rule.rounding == Rounding::nearest_even && rule.shift > 0) {
      return multiply_run<T, By, Correction::ties>;
    }
  }
  return multiply_run<T, By, Correction::nothing>;
}

template <class T>
void pixel_multiply(std::byte* out, const std::byte* a, const std::byte* b,
                    const std::byte* rule_bits, std::int64_t count) {
  const auto rule = core::bit_cast<PixelRule>(load_element<std::uint32_t>(rule_bits));
  const auto run = !rule.by_255      ? choose_run<T, Divisor::power_of_two>(rule)
                   : rule.shift == 0 ? choose_run<T, Divisor::just_255>(rule)
                                     : choose_run<T, Divisor::both>(rule);
  constexpr std::int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>());
  if (count >= lanes) {
    return run(reinterpret_cast<T*>(out), reinterpret_cast<const T*>(a),
               reinterpret_cast<const T*>(b), rule, count);
  }
  T padded[2][lanes] = {};
  std::memcpy(padded[0], a, count * sizeof(T));
  std::memcpy(padded[1], b, count * sizeof(T));
  run(padded[0], padded[0], padded[1], rule, lanes);
  std::memcpy(out, padded[0], count * sizeof(T));
}

#endif

template <class... T>
void add_types(KernelTable& table) {
  ((table.at(Op::pixel_multiply, dtype_of<T>) = pixel_multiply<T>), ...);
}

void add_pixels(KernelTable& table) {
  add_types<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::int32_t>(table);
}

}  // namespace
}  // namespace onepass::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace onepass::cpu {

void add_pixel_kernels(Target target, KernelTable& table) {
  ONEPASS_FOR_TARGET(target, add_pixels)(table);
}

}  // namespace onepass::cpu
#endif
