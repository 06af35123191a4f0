// What the scans mean. A rule replaces elements by their results: a line's first element alone,
// then four at a time, and the last few alone.
#pragma once

#include "ops/scalar.hpp"

namespace onepass::scalar {

/// Narrow floats carry their state in `double`.
template <class T>
using Carried = std::conditional_t<Int<T>, T, double>;

/// Each four are summed pairwise. A `double` total also carries what its additions rounded away,
/// so every result is at least as accurate as a pairwise sum.
template <class T>
struct RunningSum {
  using State = Carried<T>;
  static constexpr State initial = State(-0.0);

  template <int Count>
  ONEPASS_SCALAR static void next(State& total, State& lost, T* values, const T* /*coefficients*/,
                                  bool /*is_first*/) {
    State sums[Count];
    for (int i = 0; i < Count; ++i) sums[i] = State(values[i]);
    if constexpr (Count == 4) sums[3] = add(sums[2], sums[3]);
    if constexpr (Count > 1) sums[1] = add(sums[0], sums[1]);
    for (int i = 2; i < Count; ++i) sums[i] = add(sums[1], sums[i]);
    constexpr bool compensates = std::is_same_v<T, double>;
    for (int i = 0; i < Count; ++i)
      values[i] = T(add(total, compensates ? add(lost, sums[i]) : sums[i]));
    const State before = total;
    total = add(total, sums[Count - 1]);
    if constexpr (compensates) {
      const double added = total - before;
      const double error = (before - (total - added)) + (sums[Count - 1] - added);
      lost += abs(error) > 0 ? error : -0.0;  // NaN once the total is infinite
    }
  }
};

template <class T>
struct RunningProduct {
  using State = Carried<T>;
  static constexpr State initial = 1;

  template <int Count>
  ONEPASS_SCALAR static void next(State& total, State& /*lost*/, T* values,
                                  const T* /*coefficients*/, bool /*is_first*/) {
    for (int i = 0; i < Count; ++i) values[i] = T(total = multiply(total, State(values[i])));
  }
};

/// Rounds as the expression `a * y + b` does.
template <class T>
struct Recurrence {
  using State = std::conditional_t<Half<T>, float, T>;
  static constexpr State initial = 0;

  template <int Count>
  ONEPASS_SCALAR static void next(State& last, State& /*lost*/, T* values, const T* coefficients,
                                  bool is_first) {
    for (int i = 0; i < Count; ++i) {
      const T product = T(multiply(State(coefficients[i]), last));
      if (i > 0 || !is_first) values[i] = T(add(State(product), State(values[i])));
      last = State(values[i]);
    }
  }
};

}  // namespace onepass::scalar
