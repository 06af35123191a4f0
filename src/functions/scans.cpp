// Scans. Each line along the axis runs in order, so threads share lines and never change a result.
#include <algorithm>
#include <cmath>

#include "core/dispatch.hpp"
#include "core/fail.hpp"
#include "core/float_mode.hpp"
#include "cpu/threads.hpp"
#include "engine/checked.hpp"
#include "engine/config.hpp"
#include "functions/support.hpp"
#include "onepass/core/functions.hpp"
#include "ops/scalar.hpp"

namespace onepass::core {
namespace {

/// Narrow floats carry their state in `double`.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, T, double>;

// A rule starts from the first element and then takes each next one with its coefficient.

/// A `double` sum also carries what its additions rounded away, which makes it at least as accurate
/// as a pairwise one.
template <class T>
struct Sum {
  Wide<T> total;
  Wide<T> lost;

  void start(T value) { *this = {Wide<T>(value), 0}; }
  T next(T /*coefficient*/, T value) {
    const Wide<T> before = std::exchange(total, scalar::add(total, Wide<T>(value)));
    if constexpr (std::is_same_v<T, double>) {
      const double added = total - before;
      lost += (before - (total - added)) + (value - added);
      // It is NaN once the total is infinite, and must not turn -0 into 0.
      const auto counts = -static_cast<std::uint64_t>(std::islessgreater(lost, 0.0));
      return total - bit_cast<double>(bit_cast<std::uint64_t>(-lost) & counts);
    }
    return T(total);
  }
};

template <class T>
struct Product {
  Wide<T> total;

  void start(T value) { total = Wide<T>(value); }
  T next(T /*coefficient*/, T value) { return T(total = scalar::multiply(total, Wide<T>(value))); }
};

/// Rounds as the expression `a * y + b` does.
template <class T>
struct Linear {
  T last;

  void start(T value) { last = value; }
  T next(T coefficient, T value) {
    using Computed = std::conditional_t<std::is_class_v<T>, float, T>;
    const T product = T(scalar::multiply(Computed(coefficient), Computed(last)));
    return last = T(scalar::add(Computed(product), Computed(value)));
  }
};

/// Row-major arrays of one shape. The coefficients may instead be a single one.
struct Scan {
  std::byte* out;
  const std::byte* values;
  const std::byte* coefficients;
  bool single_coefficient;
  AroundAxis around;
  Direction direction;
};

/// Lines run side by side: neighbours in memory where the axis is not the last, else a few, to
/// overlap their latencies.
template <class Rule, class T, class Count, class Spacing>
void scan_lines(const Scan scan, std::int64_t at, Count count, Spacing spacing) {
  const bool forward = scan.direction == Direction::forward;
  const std::int64_t step = forward ? scan.around.inner : -scan.around.inner;
  if (!forward) at -= (scan.around.length - 1) * step;
  Rule states[std::is_integral_v<Count> ? 512 : Count()];
  for (std::int64_t i = 0; i < count; ++i) {
    const T value = load_element<T>(scan.values, at + i * spacing);
    states[i].start(value);
    store_element(scan.out, at + i * spacing, value);
  }
  const T single = load_element<T>(scan.coefficients);
  for (std::int64_t k = 1; k < scan.around.length; ++k) {
    at += step;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t place = at + i * spacing;
      const T coefficient =
          scan.single_coefficient ? single : load_element<T>(scan.coefficients, place);
      store_element(scan.out, place,
                    states[i].next(coefficient, load_element<T>(scan.values, place)));
    }
  }
}

template <class Rule, class T>
void run_scan(const Scan& scan) {
  using One = std::integral_constant<std::int64_t, 1>;
  using Few = std::integral_constant<std::int64_t, 4>;
  const auto [outer, length, inner] = scan.around;
  const int threads =
      cpu::threads_for(0.5 * static_cast<double>(outer * length * inner), config().threads);
  const std::int64_t width =
      std::clamp<std::int64_t>(round_up(inner * outer / threads, 16), 16, 512);
  const std::int64_t strips = divide_up(inner, width);
  const std::int64_t count = inner == 1 ? divide_up(outer, Few()) : outer * strips;
  cpu::share_out(
      {threads, nullptr, 0}, count,
      [&scan, width, strips](cpu::Items& items, std::byte* /*scratch*/) {
        const AroundAxis& around = scan.around;
        for (std::int64_t item = 0; items.take(item);) {
          if (around.inner > 1) {
            const std::int64_t first = item % strips * width;
            scan_lines<Rule, T>(scan, item / strips * around.length * around.inner + first,
                                std::min(width, around.inner - first), One());
          } else if ((item + 1) * Few() <= around.outer) {
            scan_lines<Rule, T>(scan, item * Few() * around.length, Few(), around.length);
          } else {
            for (std::int64_t line = item * Few(); line < around.outer; ++line) {
              scan_lines<Rule, T>(scan, line * around.length, One(), One());
            }
          }
        }
      });
}

template <template <class> class Rule>
Array scan(const char* operation, const Expression& values, const Expression* coefficients,
           Axis along, Direction direction) {
  const Shape& shape = values.shape();
  const int axis = resolve_axis(operation, along, shape);
  // An expression is evaluated into the result, and scanned there.
  const Node& node = node_of(values);
  const bool is_stored = node.kind == NodeKind::array && node.plain;
  Array result = is_stored ? Array::allocate(values.dtype(), shape) : evaluate(values);
  if (result->size == 0) return result;
  const std::byte* source = is_stored ? static_cast<const ArrayNode&>(node).data : result->data;
  const Array factors =
      coefficients != nullptr ? materialise(*coefficients) : full(values.dtype(), {}, 1);
  const Scan work{result->data, source, factors->data, factors->size == 1, AroundAxis(shape, axis),
                  direction};
  with_type(values.dtype(), [&]<class Given>() {
    using T = std::conditional_t<std::is_integral_v<Given>, scalar::Bits<Given>, Given>;
    const FloatMode mode;
    if constexpr (!std::is_integral_v<T> || sizeof(T) == 8 || std::is_same_v<Rule<T>, Linear<T>>)
      run_scan<Rule<T>, T>(work);
  });
  engine::check_result(operation, *result);
  return result;
}

Expression as_total(const Expression& x) { return cast(x, result_type(Gives::total, x.dtype())); }

}  // namespace

Array cumulative_sum(const Expression& x, Axis axis, Direction direction) {
  return scan<Sum>("cumulative_sum", as_total(x), nullptr, axis, direction);
}

Array cumulative_prod(const Expression& x, Axis axis, Direction direction) {
  return scan<Product>("cumulative_prod", as_total(x), nullptr, axis, direction);
}

Array recurrence(const Expression& a, const Expression& b, Axis axis, Direction direction) {
  if (a.dtype() != b.dtype() || b.dtype() == DType::boolean) {
    fail(Error::Kind::type, "recurrence", "it takes numbers of one type, not ", a.dtype(), " and ",
         b.dtype());
  }
  const Shape shape = broadcast_shapes("recurrence", a.shape(), b.shape());
  const auto whole = [&](const Expression& x) {
    return x.shape() == shape ? x : x.view(broadcast_map(x.shape(), shape));
  };
  const Expression coefficients = a.shape().product() == 1 ? a : whole(a);
  return scan<Linear>("recurrence", whole(b), &coefficients, axis, direction);
}

Expression diff(const Expression& x, Axis along, std::int64_t order) {
  const int axis = resolve_axis("diff", along, x.shape());
  if (order < 0) fail(Error::Kind::value, "diff", "the order ", order, " is negative");
  const Op op = x.dtype() == DType::boolean ? Op::not_equal : Op::subtract;
  Expression result = x;
  for (order = std::min(order, x.shape()[axis]); order > 0; --order) {
    const Shape& shape = result.shape();
    result = operate(op, result.view(range_map(shape, axis, 1, shape[axis] - 1)),
                     result.view(range_map(shape, axis, 0, shape[axis] - 1)));
  }
  return result;
}

}  // namespace onepass::core
