#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "onepass/onepass.hpp"
#include "support/back_ends.hpp"
#include "support/programs.hpp"

namespace onepass::test {
namespace {

using core::Array;
using core::Op;

/// A shape of rank 1 or more, with an axis and a direction.
struct Scan {
  Shape shape;
  int axis;
  Direction direction;

  Scan(Random& random, std::int64_t size)
      : shape(size > 1000 ? random.large_shape(size) : random.shape(size)),
        direction(random.pick({Direction::forward, Direction::backward})) {
    if (shape.empty()) shape.push_back(5);
    axis = static_cast<int>(random.between(0, shape.size() - 1));
  }

  /// Calls `step(position, previous)` along each line, leaving out the line's first element.
  void walk(const std::function<void(std::int64_t, std::int64_t)>& step) const {
    Shape lines = shape;
    lines[axis] = 1;
    const std::int64_t stride = row_major(shape)[axis];
    const bool forward = direction == Direction::forward;
    const std::int64_t move = forward ? stride : -stride;
    for (std::int64_t at :
         offsets(lines, row_major(shape), forward ? 0 : (shape[axis] - 1) * stride)) {
      for (std::int64_t k = 1; k < shape[axis]; ++k, at += move) step(at + move, at);
    }
  }
};

std::ostream& operator<<(std::ostream& stream, const Scan& scan) {
  return stream << "along " << scan.axis
                << (scan.direction == Direction::forward ? " forward" : " backward");
}

DType total_type(DType type) {
  if (core::is_float(type)) return type;
  return core::is_unsigned(type) ? DType::uint64 : DType::int64;
}

std::uint64_t bits_of(Wide integer) {
  return static_cast<std::uint64_t>(convert(integer, DType::int64, DType::uint64));
}

/// `a * y + b`: wrapped for integers, and unrounded for floats.
Wide advance(Wide a, Wide y, Wide b, DType type) {
  return core::is_float(type) ? a * y + b
                              : wrap_integer(bits_of(a) * bits_of(y) + bits_of(b), type);
}

void check_cumulative_sum(Random& random, std::int64_t size) {
  const Scan scan(random, size);
  const DType type = random.pick(all_types);
  const Values x = core::is_float(type) ? random.uniform(type, scan.shape, 0.1, 0.5)
                                        : random.values(type, scan.shape);
  Values y{total_type(type), x.shape, x.items};
  scan.walk([&](std::int64_t at, std::int64_t previous) {
    y.items[at] = advance(1, y.items[previous], x.items[at], y.type);
  });
  const int axis = random.chance(0.5) ? scan.axis : scan.axis - scan.shape.size();
  EXPECT_TRUE(close(read(core::cumulative_sum(random.lay_out(x), axis, scan.direction)),
                    convert(y, y.type), 2))
      << scan;
}

TEST(Scans, CumulativeSumsDoNotDrift) {
  on_every_back_end([] {
    for_random_cases(300, [](Random& random) { check_cumulative_sum(random, 400); });
    for_random_cases(8, [](Random& random) { check_cumulative_sum(random, 20'000); });
  });
  at_every_thread_count(
      [] { for_random_cases(2, [](Random& random) { check_cumulative_sum(random, 200'000); }); });
}

TEST(Scans, CumulativeSumsCarryInfinitiesAndNaNs) {
  const Tensor<double> x({5}, {1, inf, 1, -inf, 1});
  EXPECT_TRUE(holds(cumulative_sum(x), {5}, {1, inf, inf, nan, nan}));
  EXPECT_TRUE(holds(cumulative_sum(cast<float>(x), 0, Direction::backward), {5},
                    {nan, nan, -inf, -inf, 1}));
  EXPECT_TRUE(holds(cumulative_sum(full({3}, 1e308)), {3}, {1e308, inf, inf}));
}

TEST(Scans, CumulativeProductsMatchTheReference) {
  on_every_back_end([] {
    for_random_cases(300, [](Random& random) {
      const Scan scan(random, 200);
      const DType type = random.pick(all_types);
      const Values x = core::is_float(type) ? random.uniform(type, scan.shape, 0.9, 1.1)
                                            : random.values(type, scan.shape);
      Values y{total_type(type), x.shape, x.items};
      scan.walk([&](std::int64_t at, std::int64_t previous) {
        y.items[at] = advance(x.items[at], y.items[previous], 0, y.type);
      });
      EXPECT_TRUE(close(read(core::cumulative_prod(random.lay_out(x), scan.axis, scan.direction)),
                        convert(y, y.type), 1 + static_cast<double>(scan.shape[scan.axis])))
          << scan;
    });
  });
}

TEST(Scans, TheRecurrenceMatchesTheReference) {
  on_every_back_end([] {
    for_random_cases(300, [](Random& random) {
      const Scan scan(random, random.chance(0.03) ? 10'000 : 400);
      const DType type = all_types[random.between(1, dtype_count - 1)];
      const auto make = [&](const Shape& shape) {
        return core::is_float(type) ? random.uniform(type, shape, 0.25, 0.5)
                                    : random.values(type, shape);
      };
      const bool whole_a = random.chance(0.5);
      const Values a = make(whole_a ? scan.shape : random.part_of(scan.shape));
      const Values b = make(whole_a ? random.part_of(scan.shape) : scan.shape);
      const Values factors = broadcast(a, scan.shape);
      Values y = broadcast(b, scan.shape);
      scan.walk([&](std::int64_t at, std::int64_t previous) {
        y.items[at] = advance(factors.items[at], y.items[previous], y.items[at], type);
      });
      EXPECT_TRUE(close(
          read(core::recurrence(random.lay_out(a), random.lay_out(b), scan.axis, scan.direction)),
          convert(y, type), 4))
          << scan;
    });
  });
}

TEST(Scans, TheRecurrenceNeverReadsItsFirstFactor) {
  const Tensor<double> a({3}, {nan, 2, 3});
  EXPECT_TRUE(holds(recurrence(a, 1.0), {3}, {1, 3, 10}));
  EXPECT_TRUE(holds(recurrence(flip(a), 1.0, 0, Direction::backward), {3}, {10, 3, 1}));
  EXPECT_TRUE(holds(recurrence(0.5, Tensor<int>({3}, {8, 0, 1})), {3}, {8, 4, 3}));
}

TEST(Scans, AColumnGivesTheSameBitsAloneAndAtAnyThreadCount) {
  for_random_cases(24, [](Random& random) {
    const Scan scan(random, random.pick({2000, 2000, 100'000}));
    const Values x = random.uniform(random.pick(float_types), scan.shape, -1.01, 1.01);
    const std::int64_t kind = random.between(0, 2);
    const auto run = [&](const Values& values, int axis) {
      const Array array = random.lay_out(values);
      if (kind == 0) return read(core::recurrence(array, array, axis, scan.direction));
      return read(
          (kind == 1 ? core::cumulative_sum : core::cumulative_prod)(array, axis, scan.direction));
    };
    const Values first = run(x, scan.axis);
    at_every_thread_count([&] { EXPECT_TRUE(same(run(x, scan.axis), first)) << scan; });

    const Shape line{scan.shape[scan.axis]};
    EXPECT_TRUE(same(run({x.type, line, groups(x, {scan.axis}).back()}, 0),
                     {x.type, line, groups(first, {scan.axis}).back()}))
        << scan;
  });
}

TEST(Scans, TakeExpressions) {
  for_random_cases(300, [](Random& random) {
    const Scan scan(random, 300);
    const Term term = Programs(random).term(scan.shape, 2);
    EXPECT_TRUE(same(read(core::cumulative_sum(term.expression, scan.axis, scan.direction)),
                     read(core::cumulative_sum(to_array(term.values), scan.axis, scan.direction))))
        << term.text << ' ' << scan;
  });
}

TEST(Diff, MatchesRepeatedDifferencesOfNeighbours) {
  for_random_cases(1000, [](Random& random) {
    const Scan scan(random, 300);
    const Term term = Programs(random).term(scan.shape, random.pick({0, 1}));
    const std::int64_t order = random.pick({0, 1, 1, 1, 2, 3, 6});
    Values y = term.values;
    for (std::int64_t k = 0; k < order && y.shape[scan.axis] > 0; ++k) {
      const int rank = y.shape.size();
      core::IndexMap map{y.shape, Dims::filled(rank, 0), Dims::filled(rank, 1), {}};
      for (int axis = 0; axis < rank; ++axis) map.axis.push_back(axis);
      map.shape[scan.axis] -= 1;
      const Input earlier{view(y, map)};
      map.start[scan.axis] = 1;
      y = expected(y.type == DType::boolean ? Op::not_equal : Op::subtract,
                   std::array{Input{view(y, map)}, earlier});
    }
    EXPECT_TRUE(same(read(core::diff(term.expression, scan.axis, order)), y))
        << term.text << ' ' << scan << ", order " << order;
  });
}

TEST(Diff, UndoesACumulativeSumInPlace) {
  Tensor<std::int64_t> x = cumulative_sum(Tensor<int>({2, 3}, {1, 2, 3, 4, 5, 6}));
  x(Slice(), Slice(1, none)) = diff(x);
  EXPECT_TRUE(holds(x, {2, 3}, {1, 2, 3, 4, 5, 6}));
}

}  // namespace
}  // namespace onepass::test
