// The methods that cover Keanu's DoubleTensor and BooleanTensor.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "onepass/onepass.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace onepass::test {
namespace {

using Doubles = Tensor<double>;
using Integers = Tensor<std::int32_t>;
using Booleans = Tensor<bool>;

TEST(Keanu, Making) {
  EXPECT_TRUE(holds(Doubles::create(2.5, {1, 2}), {1, 2}, {2.5, 2.5}));
  EXPECT_TRUE(holds(Doubles::create({1, 2}, {2, 1}), {2, 1}, {1, 2}));
  EXPECT_TRUE(holds(Doubles::create(std::vector{1.0, 2.0}, {1, 2}), {1, 2}, {1, 2}));
  EXPECT_TRUE(holds(Doubles::create({1, 2, 3}), {3}, {1, 2, 3}));
  EXPECT_TRUE(holds(Booleans::create(std::vector{true, false}), {2}, {1, 0}));
  EXPECT_TRUE(holds(Integers::ones({2}), {2}, {1, 1}));
  EXPECT_TRUE(holds(Booleans::zeros({2}), {2}, {0, 0}));
  EXPECT_TRUE(holds(Doubles::scalar(4), {}, {4}));

  const Doubles original = Doubles::create({1, 2});
  Doubles copy = original.duplicate();
  copy(0) = 9;
  EXPECT_EQ(original(0), 1);
}

TEST(Keanu, Constants) {
  static_assert(!Writable<decltype(Doubles::zero())>);
  static_assert(!std::is_assignable_v<decltype(Doubles::one()()), double>);
  static_assert(Doubles::scalar_shape.empty() && Doubles::scalar_strides.empty());
  Doubles changed = Doubles::two();
  changed += 1;
  EXPECT_TRUE(holds(Doubles::zero(), {}, {0}));
  EXPECT_TRUE(holds(Integers::one(), {}, {1}));
  EXPECT_TRUE(holds(Doubles::two(), {}, {2}));
}

TEST(Keanu, Shape) {
  const Doubles matrix = Doubles::zeros({2, 3});
  EXPECT_EQ(matrix.shape(), Shape({2, 3}));
  EXPECT_EQ(matrix.rank(), 2);
  EXPECT_EQ((matrix + 1).size(), 6);
  for (int rank = 0; rank < 4; ++rank) {
    const Booleans x = Booleans::ones(Shape::filled(rank, 1));
    EXPECT_EQ(x.is_scalar(), rank == 0);
    EXPECT_EQ(x.is_vector(), rank == 1);
    EXPECT_EQ(x.is_matrix(), rank == 2);
  }
  EXPECT_TRUE(matrix.has_same_shape_as(matrix > 0));
  EXPECT_TRUE(matrix.has_same_shape_as({2, 3}));
  EXPECT_FALSE(matrix.has_same_shape_as(matrix.T()));
  EXPECT_FALSE(matrix.has_same_shape_as({6}));
  EXPECT_FALSE(matrix.is_placeholder());
}

TEST(Keanu, APlaceholderHasAShapeButNoData) {
  Doubles p = Doubles::placeholder({2, 3});
  Doubles real = Doubles::ones({2, 3});
  const Expr<double> e = p.T().exp() + Doubles::ones({2});
  EXPECT_TRUE(p.is_placeholder() && e.is_placeholder() && Doubles(p).is_placeholder());
  EXPECT_EQ(e.shape(), Shape({3, 2}));
  EXPECT_ERROR(p + Doubles::ones({2}), "(2, 3)", "(2,)");

  EXPECT_ERROR(eval(e), "placeholder");
  EXPECT_ERROR(real += p, "placeholder");
  EXPECT_ERROR(p(0, Slice()) = 1, "placeholder");
  EXPECT_ERROR(p.at(0, 0), "placeholder");
  EXPECT_ERROR(p(0, 0), "placeholder");
  EXPECT_ERROR(p.data(), "placeholder");
  EXPECT_ERROR(p.flat(), "placeholder");
  EXPECT_ERROR(p.sum(), "placeholder");
  EXPECT_ERROR(p.to_vector(), "placeholder");
  EXPECT_ERROR(cumulative_sum(p), "placeholder");
  EXPECT_ERROR(scatter_add(p, arange(1), 1), "placeholder");
  EXPECT_ERROR(Doubles::placeholder({}).item(), "placeholder");
  EXPECT_TRUE((real == 1).all_true());

  p = real + 1;
  EXPECT_TRUE(same(p, full({2, 3}, 2.0)));
}

TEST(Keanu, Values) {
  Doubles x({2, 2}, {1.9, -2.9, 3, 4});
  x.at(1, 0) = 0.5;
  EXPECT_EQ(x.at({-1, -2}), 0.5);
  EXPECT_EQ((x * 2).at(1, 1), 8);
  EXPECT_EQ(x(Slice(1, 2), Slice(1, 2)).item(), 4);
  EXPECT_ERROR(x.at(2, 0), "2");
  EXPECT_ERROR(x.item(), "(2, 2)");
  EXPECT_ERROR(Doubles().item(), "(0,)");

  EXPECT_EQ(x.T().to_vector(), (std::vector{1.9, 0.5, -2.9, 4.0}));
  EXPECT_EQ(x.to_vector<int>(), (std::vector{1, -2, 0, 4}));
  EXPECT_EQ((x > 1).to_vector(), (std::vector{true, false, false, true}));
  EXPECT_EQ((x > 1).to_vector<double>(), (std::vector{1.0, 0.0, 0.0, 1.0}));
  EXPECT_TRUE(same(x.to_integer(), Integers({2, 2}, {1, -2, 0, 4})));
  EXPECT_TRUE(same(x.to_integer().to_double(), Doubles({2, 2}, {1, -2, 0, 4})));
  EXPECT_EQ(x.to_integer().sum().item(), 3);
  EXPECT_TRUE(holds(x.to_integer().sum({0}), {2}, {1, 2}));
}

TEST(Keanu, TheFlatRangeWorksWithAlgorithmsOnAnyStrides) {
  static_assert(std::ranges::random_access_range<Flat<int>>);
  Integers x = Integers::zeros({2, 4});
  const auto flat = x(Slice(), Slice(none, none, -2)).T().flat();
  std::iota(flat.begin(), flat.end(), 1);
  EXPECT_TRUE(holds(x, {2, 4}, {0, 3, 0, 1, 0, 4, 0, 2}));
  std::ranges::sort(flat, std::greater{});
  EXPECT_TRUE(holds(x, {2, 4}, {0, 2, 0, 4, 0, 1, 0, 3}));
  EXPECT_EQ(flat.size(), 4);
  EXPECT_EQ(flat[1], 3);
  EXPECT_EQ(std::ranges::count(std::as_const(x).flat(), 0), 4);
  EXPECT_EQ(Integers::scalar(7).flat()[0], 7);
}

class KeanuArithmetic : public testing::Test {
 protected:
  const Doubles x = Doubles::create({0.25, -0.5, 0.75});
  const Doubles y = Doubles::create({2, 3, -1});
  Doubles receiver;

  testing::AssertionResult updated(const Doubles& returned, const Expr<double>& wanted) const {
    if (&returned != &receiver) return testing::AssertionFailure() << "not the receiver";
    return same(receiver, wanted);
  }
};

#define EXPECT_METHOD(name, arguments, wanted)   \
  EXPECT_TRUE(same(x.name arguments, (wanted))); \
  EXPECT_TRUE(updated((receiver = x).name##_in_place arguments, (wanted)))

TEST_F(KeanuArithmetic, OfOneOperand) {
  EXPECT_METHOD(unary_minus, (), -x);
  EXPECT_METHOD(reciprocal, (), 1 / x);
  EXPECT_METHOD(abs, (), abs(x));
  EXPECT_METHOD(sqrt, (), sqrt(x));
  EXPECT_METHOD(exp, (), exp(x));
  EXPECT_METHOD(log, (), log(x));
  EXPECT_METHOD(sin, (), sin(x));
  EXPECT_METHOD(cos, (), cos(x));
  EXPECT_METHOD(tan, (), tan(x));
  EXPECT_METHOD(asin, (), asin(x));
  EXPECT_METHOD(acos, (), acos(x));
  EXPECT_METHOD(atan, (), atan(x));
  EXPECT_METHOD(sigmoid, (), sigmoid(x));
  EXPECT_METHOD(ceil, (), ceil(x));
  EXPECT_METHOD(floor, (), floor(x));
  const auto triple = [](double value) { return 3 * value; };
  EXPECT_METHOD(apply, (triple), 3 * x);
}

TEST_F(KeanuArithmetic, WithATensor) {
  EXPECT_METHOD(plus, (y), x + y);
  EXPECT_METHOD(minus, (y), x - y);
  EXPECT_METHOD(times, (y), x * y);
  EXPECT_METHOD(div, (y), x / y);
  EXPECT_METHOD(pow, (y), pow(x, y));
  EXPECT_METHOD(atan2, (y), atan2(y, x));
  EXPECT_METHOD(max, (y), maximum(x, y));
  EXPECT_METHOD(min, (y), minimum(x, y));
  EXPECT_METHOD(clamp, (-y, y), clip(x, -y, y));
  EXPECT_METHOD(set_with_mask, (y > 2, y), Doubles::create({0.25, 3, 0.75}));
}

TEST_F(KeanuArithmetic, WithAScalar) {
  EXPECT_METHOD(plus, (2), x + 2);
  EXPECT_METHOD(minus, (2), x - 2);
  EXPECT_METHOD(times, (2), x * 2);
  EXPECT_METHOD(div, (2), x / 2);
  EXPECT_METHOD(pow, (2), square(x));
  EXPECT_METHOD(atan2, (2), atan2(2, x));
  EXPECT_METHOD(max, (0), maximum(x, 0));
  EXPECT_METHOD(min, (0), minimum(x, 0));
  EXPECT_METHOD(clamp, (0, 0.5), Doubles::create({0.25, 0, 0.5}));
}

#undef EXPECT_METHOD

TEST_F(KeanuArithmetic, ChainsOnTensorsViewsAndExpressions) {
  receiver = x;
  const Expr<double> chain = receiver.times(4).plus(y).abs();
  receiver(Slice(1, none)).plus_in_place(1).times_in_place(2);
  EXPECT_TRUE(holds(receiver, {3}, {0.25, 1, 3.5}));
  EXPECT_TRUE(holds(chain, {3}, {3, 7, 13}));

  Expr<double> e = receiver;
  e.minus_in_place(1).unary_minus_in_place();
  EXPECT_TRUE(holds(e, {3}, {0.75, -0.0, -2.5}));
  EXPECT_TRUE(holds(receiver, {3}, {0.25, 1, 3.5}));
  EXPECT_TRUE(holds(Integers::create({7, -7}).div(2).pow(2), {2}, {9, 9}));
}

TEST_F(KeanuArithmetic, TheReceiverOfAtan2IsX) {
  EXPECT_TRUE(holds(Doubles::scalar(0).atan2(1), {}, {std::numbers::pi / 2}, 1));
}

TEST_F(KeanuArithmetic, AMaskOfOnesReplacesEvenANaN) {
  receiver = Doubles::create({nan, nan, inf, 4});
  receiver.set_with_mask_in_place(Doubles::create({1, 0, 1, 2}), -1);
  EXPECT_TRUE(holds(receiver, {4}, {-1, nan, -1, 4}));
}

TEST(Keanu, Comparing) {
  const Doubles x = Doubles::create({1, 2, 3, nan});
  const Doubles two = Doubles::create(2, {4});
  EXPECT_TRUE(holds(x.less_than(2), {4}, {1, 0, 0, 0}));
  EXPECT_TRUE(holds(x.less_than_or_equal(two), {4}, {1, 1, 0, 0}));
  EXPECT_TRUE(holds(x.greater_than(two), {4}, {0, 0, 1, 0}));
  EXPECT_TRUE(holds(x.greater_than_or_equal(2), {4}, {0, 1, 1, 0}));
  EXPECT_TRUE(same(x.elementwise_equals(x), Booleans::create({true, true, true, false})));

  EXPECT_TRUE(same(x.less_than_mask(two), Doubles::create({1, 0, 0, 0})));
  EXPECT_TRUE(same(x.less_than_or_equal_mask(2), Doubles::create({1, 1, 0, 0})));
  EXPECT_TRUE(same(x.greater_than_mask(2), Doubles::create({0, 0, 1, 0})));
  EXPECT_TRUE(same(x.to_integer().greater_than_or_equal_mask(two), Integers::create({0, 1, 1, 0})));
}

TEST(Keanu, Booleans) {
  const Booleans p = Booleans::create({true, true, false, false});
  const Booleans q = Booleans::create({true, false, true, false});
  EXPECT_TRUE(holds(p.logical_and(q), {4}, {1, 0, 0, 0}));
  EXPECT_TRUE(holds(p.logical_or(q), {4}, {1, 1, 1, 0}));
  EXPECT_TRUE(holds(p.logical_not(), {4}, {0, 0, 1, 1}));
  Booleans r = p;
  EXPECT_EQ(&r.logical_not_in_place().logical_or_in_place(q).logical_and_in_place(true), &r);
  EXPECT_TRUE(holds(r, {4}, {1, 0, 1, 1}));

  EXPECT_FALSE(p.all_true() || p.all_false());
  EXPECT_TRUE((p || !p).all_true() && (p && !p).all_false());
  EXPECT_TRUE(Booleans().all_true() && Booleans().all_false());
  EXPECT_TRUE(same(p.to_double_mask(), Doubles::create({1, 1, 0, 0})));
  EXPECT_TRUE(same(p.to_integer_mask(), Integers::create({1, 1, 0, 0})));
}

TEST(Keanu, SetIfSelectsNumbers) {
  const Booleans p = Booleans::create({true, false});
  EXPECT_TRUE(same(p.set_if(Doubles::create({1, nan}), 7), Doubles::create({1, 7})));
  EXPECT_TRUE(same(p.set_if(Integers::one(), Integers::two()), Integers::create({1, 2})));
  EXPECT_TRUE(same(p.set_if(!p, p), Booleans::create({false, false})));
  EXPECT_TRUE(same(p.set_if(0.5, 2), Doubles::create({0.5, 2})));
}

TEST(Keanu, SetIfSelectsAnyCopyableType) {
  using Strings = std::vector<std::string>;
  const Booleans p({2, 1}, {true, false});
  Tensor<std::string> names({2}, {"a", "b"});
  names.at(-1) = "c";
  const Tensor<std::string> chosen = p.set_if(names, "none");
  EXPECT_EQ(chosen.shape(), Shape({2, 2}));
  EXPECT_EQ(chosen.to_vector(), (Strings{"a", "c", "none", "none"}));
  EXPECT_ERROR(chosen.at(0, 2), "2");
  EXPECT_ERROR(Booleans::ones({3}).set_if(names, names), "(3,)", "(2,)");
  EXPECT_ERROR(Tensor<std::string>({3}, Strings{"a"}), "(3,)", "1");

  enum class Sky : std::uint8_t { clear, cloudy };
  EXPECT_EQ((!p).set_if(Tensor<Sky>::scalar(Sky::clear), Sky::cloudy).to_vector(),
            (std::vector{Sky::cloudy, Sky::clear}));
}

}  // namespace
}  // namespace onepass::test
