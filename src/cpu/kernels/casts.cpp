// A tile kernel for each cast that the planner emits.
#include "cpu/kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/casts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/dispatch.hpp"
#include "cpu/kernels/table.hpp"
#include "ops/scalar.hpp"

HWY_BEFORE_NAMESPACE();
namespace onepass::cpu::HWY_NAMESPACE {
namespace {

template <class To, class From>
void cast(std::byte* out, const std::byte* in, const std::byte* /*b*/, const std::byte* /*c*/,
          std::int64_t count) {
  ONEPASS_INDEPENDENT
  for (std::int64_t i = 0; i < count; ++i) {
    core::store_element(out, i, scalar::convert<To>(core::load_element<From>(in, i)));
  }
}

template <class To, class From>
void add_cast(KernelTable& table) {
  using Source = type_of<kernel_type(dtype_of<From>)>;
  // Integers wrap, so the sign of the target makes no difference between them.
  using Target = std::conditional_t<scalar::Int<To> && scalar::Int<From>, scalar::Bits<To>, To>;
  if constexpr (core::is_direct_cast(dtype_of<To>, dtype_of<From>)) {
    table.casts[static_cast<int>(dtype_of<To>)][static_cast<int>(dtype_of<From>)] =
        cast<Target, Source>;
  }
}

template <class To>
void add_casts_to(KernelTable& table) {
#define ONEPASS_ROW(name, type) add_cast<To, type>(table);
  ONEPASS_TYPES(ONEPASS_ROW)
#undef ONEPASS_ROW
}

void add_casts(KernelTable& table) {
#define ONEPASS_ROW(name, type) add_casts_to<type>(table);
  ONEPASS_TYPES(ONEPASS_ROW)
#undef ONEPASS_ROW
}

}  // namespace
}  // namespace onepass::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace onepass::cpu {

void add_cast_kernels(Target target, KernelTable& table) {
  ONEPASS_FOR_TARGET(target, add_casts)(table);
}

}  // namespace onepass::cpu
#endif
