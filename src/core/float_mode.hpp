#pragma once

#include <cstdint>

namespace onepass::core {

/// While it lives, this thread rounds to nearest, keeps subnormals and never traps. Then the
/// caller's mode and flags come back. It reads the registers itself: <cfenv> is 20 times slower.
class FloatMode {
 public:
#if defined(__x86_64__)
  FloatMode() {
    asm volatile("stmxcsr %0" : "=m"(saved_) : : "memory");
    if ((saved_ & ~flags) != standard) load(standard);
  }
  ~FloatMode() { load(saved_); }
#elif defined(__aarch64__)
  FloatMode() {
    asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control_), "=r"(status_) : : "memory");
    if (control_ != 0) asm volatile("msr fpcr, xzr" : : : "memory");
  }
  ~FloatMode() {
    if (control_ != 0) asm volatile("msr fpcr, %0" : : "r"(control_) : "memory");
    asm volatile("msr fpsr, %0" : : "r"(status_) : "memory");
  }
#else
#error "Onepass runs on x86-64 and AArch64"
#endif

  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

  /// Computes `f(values...)` under the standard mode. The compiler is free to move arithmetic on
  /// registers across a change of mode, so the values pass through memory.
  template <class F, class... Values>
  static auto compute(F f, Values... values) {
    const FloatMode mode;
    (pin(values), ...);
    auto result = f(values...);
    pin(result);
    return result;
  }

 private:
  template <class T>
  static void pin(T& value) {
    asm volatile("" : "+m"(value) : : "memory");
  }

#if defined(__x86_64__)
  static constexpr std::uint32_t flags = 0x3f;
  static constexpr std::uint32_t standard = 0x1f80;
  static void load(const std::uint32_t& value) {
    asm volatile("ldmxcsr %0" : : "m"(value) : "memory");
  }
  std::uint32_t saved_;
#else
  std::uint64_t control_;
  std::uint64_t status_;
#endif
};

}  // namespace onepass::core
