// What tensors, views and expressions do when they are copied, moved and assigned, and what the
// compiler refuses.
#include <gtest/gtest.h>

#include <algorithm>
#include <type_traits>

#include "onepass/onepass.hpp"
#include "support/values.hpp"

namespace onepass::test {
namespace {

using std::int16_t;
using std::int64_t;
using std::int8_t;
using std::uint8_t;

template <class E>
const Tensor<E>& of();

template <class X, class E>
constexpr bool gives = std::is_same_v<X, Expr<E>>;

static_assert(gives<decltype(of<float>() * 0.5), float>);
static_assert(gives<decltype(of<float16>() + 1), float16>);
static_assert(gives<decltype(of<int8_t>() * 2), int8_t>);
static_assert(gives<decltype(of<int8_t>() * 0.5F), double>);
static_assert(gives<decltype(of<bool>() + 1), int64_t>);
static_assert(gives<decltype(of<int8_t>() + of<uint8_t>()), int16_t>);
static_assert(gives<decltype(of<int>() + of<float>()), double>);
static_assert(gives<decltype(clip(of<int>(), 0, sizeof(int))), int>);
static_assert(gives<decltype(of<int>() / 2), int>);
static_assert(gives<decltype(divide(of<int>(), 2)), double>);
static_assert(gives<decltype(sqrt(of<int16_t>())), float>);
static_assert(gives<decltype(of<float>() < 1), bool>);
static_assert(std::is_same_v<decltype(sum(of<uint8_t>())), Tensor<std::uint64_t>>);
static_assert(std::is_same_v<decltype(mean(of<int>())), Tensor<double>>);

// Narrowing needs a cast.
static_assert(std::is_convertible_v<Expr<float>, Tensor<double>>);
static_assert(!std::is_constructible_v<Tensor<float>, Expr<double>>);
static_assert(!std::is_constructible_v<Expr<uint8_t>, Tensor<int8_t>>);
static_assert(!std::is_assignable_v<Tensor<float>&, Tensor<double>>);
static_assert(!std::is_assignable_v<Tensor<int>&, double>);
static_assert(!std::is_assignable_v<View<int>&, Expr<int64_t>>);

template <class X, class Y>
concept AddsInPlace = requires(X x, Y y) { x += y; };
template <class X, class Y>
concept Subtracts = requires(X x, Y y) { x - y; };
template <class X>
concept HasBits = requires(X x) { x << 1, x & x, ~x; };
template <class X, class I>
concept Takes = requires(X x, I i) { take(x, i); };

static_assert(AddsInPlace<Tensor<double>&, Tensor<float>> && AddsInPlace<const View<int>&, int>);
static_assert(!AddsInPlace<Tensor<float>&, Tensor<double>> && !AddsInPlace<Tensor<int>&, double>);
static_assert(Subtracts<Tensor<bool>, int> && !Subtracts<Tensor<bool>, Tensor<bool>>);
static_assert(HasBits<Tensor<int>> && !HasBits<Tensor<float>>);
static_assert(Takes<Tensor<float>, Tensor<uint8_t>> && !Takes<Tensor<float>, Tensor<float>>);

// What is constant cannot be written.
static_assert(!AddsInPlace<const Tensor<int>&, int> && !AddsInPlace<View<const int>&, int>);
static_assert(!std::is_assignable_v<View<const int>&, int>);
static_assert(!std::is_assignable_v<decltype(of<int>().T()), int>);
static_assert(!std::is_assignable_v<decltype(of<int>()(0)), int>);
static_assert(!std::is_constructible_v<View<int>, const Tensor<int>&>);
static_assert(!std::is_constructible_v<View<int>, View<const int>>);
static_assert(!std::is_constructible_v<View<const int>, Expr<int>>);

// Assigning to a part of an expression, or to a selection, would change nothing.
static_assert(!std::is_assignable_v<decltype((of<int>() * 2)(0)), int>);
static_assert(!std::is_assignable_v<decltype(take(of<int>(), of<int>())), Expr<int>>);
static_assert(!std::is_assignable_v<decltype(masked_select(of<int>(), of<bool>())), int>);
static_assert(!std::is_assignable_v<Tensor<int>, Tensor<int>>);

// Swapping two views would corrupt their elements.
static_assert(!std::is_assignable_v<View<int>&, View<int>&>);
static_assert(!std::is_swappable_v<View<int>>);

// A comparison is not one truth value.
static_assert(!std::is_constructible_v<bool, Expr<bool>>);

static_assert(std::is_nothrow_move_constructible_v<Tensor<double>>);
static_assert(std::is_nothrow_move_constructible_v<Expr<double>>);

TEST(Tensors, TheIntroductoryExampleRuns) {
  Tensor<double> a({2, 3}, {1, 2, 3, 4, 5, 6});
  a(1, 2) = 7;
  Tensor<double> r = where(a > 2.0 && a < 5.0, 2.0 * sqrt(a * a), 0.0);
  r += square(a) + pow(a, 3);
  EXPECT_TRUE(holds(r, {2, 3}, {2, 12, 42, 88, 150, 392}));
  EXPECT_EQ(sum(r * a).item(), 3998);
  EXPECT_TRUE(holds(mean(r, {0}), {3}, {45, 81, 217}));
  EXPECT_TRUE(holds(cast<uint8_t>(clip(r, 0.0, 255.0)), {2, 3}, {2, 12, 42, 88, 150, 255}));
}

TEST(Tensors, EachOperatorIsItsFunction) {
  const Tensor<int> a({3}, {-7, 0, 5});
  const Tensor<int> b({3}, {2, 3, 5});
#define EXPECT_OPERATOR(symbol, function) EXPECT_TRUE(same(a symbol b, function(a, b)))
#define EXPECT_COMPOUND(symbol, function) \
  EXPECT_OPERATOR(symbol, function);      \
  EXPECT_TRUE(same(a.duplicate() symbol## = b, function(a, b)))
  EXPECT_COMPOUND(+, add);
  EXPECT_COMPOUND(-, subtract);
  EXPECT_COMPOUND(*, multiply);
  EXPECT_COMPOUND(/, truncate_divide);
  EXPECT_COMPOUND(%, fmod);
  EXPECT_COMPOUND(&, bitwise_and);
  EXPECT_COMPOUND(|, bitwise_or);
  EXPECT_COMPOUND(^, bitwise_xor);
  EXPECT_COMPOUND(<<, bitwise_left_shift);
  EXPECT_COMPOUND(>>, bitwise_right_shift);
  EXPECT_OPERATOR(==, equal);
  EXPECT_OPERATOR(!=, not_equal);
  EXPECT_OPERATOR(<, less);
  EXPECT_OPERATOR(<=, less_equal);
  EXPECT_OPERATOR(>, greater);
  EXPECT_OPERATOR(>=, greater_equal);
  EXPECT_OPERATOR(&&, logical_and);
  EXPECT_OPERATOR(||, logical_or);
#undef EXPECT_COMPOUND
#undef EXPECT_OPERATOR
  EXPECT_TRUE(holds(+a, {3}, {-7, 0, 5}));
  EXPECT_TRUE(holds(-a, {3}, {7, 0, -5}));
  EXPECT_TRUE(holds(~a, {3}, {6, -1, -6}));
  EXPECT_TRUE(holds(!a, {3}, {0, 1, 0}));
}

TEST(Tensors, ACopyIsACopy) {
  Tensor<int> a({2}, {1, 2});
  const Tensor<int> constructed = a;
  const Tensor<int> from_view = flip(a);
  Tensor<int> assigned;
  assigned = a;
  a = 9;
  EXPECT_TRUE(holds(a, {2}, {9, 9}));
  EXPECT_TRUE(holds(constructed, {2}, {1, 2}));
  EXPECT_TRUE(holds(from_view, {2}, {2, 1}));
  EXPECT_TRUE(holds(assigned, {2}, {1, 2}));
}

TEST(Tensors, AMoveTakesTheStorageAndLeavesAUsableTensor) {
  Tensor<int> a({2}, {1, 2});
  const int* storage = a.data();
  Tensor<int> b = std::move(a);
  Tensor<int> c = zeros<int>({2});
  c = std::move(b);
  EXPECT_EQ(c.data(), storage);
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_TRUE(holds(a + 1, {0}, {}));
  b = c + 1;
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_TRUE(holds(b, {2}, {2, 3}));
}

TEST(Tensors, AssigningTheSameShapeKeepsViewsAttached) {
  Tensor<int> a({2}, {1, 2});
  const View<int> view = flip(a);
  const Expr<int> doubled = a * 2;
  a = a + 1;
  EXPECT_TRUE(holds(view, {2}, {3, 2}));
  const Tensor<int> other({2}, {5, 6});
  a = other;
  EXPECT_TRUE(holds(view, {2}, {6, 5}));
  a = Tensor<int>({2}, {7, 8});
  EXPECT_TRUE(holds(view, {2}, {8, 7}));
  EXPECT_TRUE(holds(doubled, {2}, {14, 16}));
}

TEST(Tensors, AssigningAnotherShapeLeavesViewsTheOldValues) {
  Tensor<int> a({2, 2}, {1, 2, 3, 4});
  const View<int> old = a;
  a = a(1, Slice()) * 10;
  EXPECT_TRUE(holds(a, {2}, {30, 40}));
  EXPECT_TRUE(holds(old, {2, 2}, {1, 2, 3, 4}));
  a = a.reshape({2, 1}) + a;
  EXPECT_TRUE(holds(a, {2, 2}, {60, 70, 70, 80}));
}

TEST(Tensors, MayBeAssignedToThemselves) {
  Tensor<int> a({2}, {1, 2});
  Tensor<int>& again = a;
  a = again;
  a = std::move(again);
  EXPECT_TRUE(holds(a, {2}, {1, 2}));
}

TEST(Tensors, SwapTheirValuesEvenWhileViewed) {
  Tensor<int> a({2}, {1, 2});
  Tensor<int> b({2}, {3, 4});
  const View<int> view = a;
  std::swap(a, b);
  EXPECT_TRUE(holds(a, {2}, {3, 4}));
  EXPECT_TRUE(holds(b, {2}, {1, 2}));
  assign(std::tie(a, b), b, a);
  EXPECT_TRUE(holds(a, {2}, {1, 2}));
  EXPECT_TRUE(holds(b, {2}, {3, 4}));
}

TEST(Tensors, WorkInContainers) {
  std::vector<Tensor<int>> list;
  for (int i = 0; i < 20; ++i) list.insert(list.begin(), full({i % 3 + 1}, i));
  std::ranges::sort(list, {}, [](const Tensor<int>& t) { return t(0); });
  list.erase(list.begin());
  for (int i = 1; i < 20; ++i) EXPECT_TRUE(same(list[i - 1], full({i % 3 + 1}, i)));
}

TEST(Tensors, SeveralResultsMayEachGetNewStorage) {
  Tensor<int> a({2}, {1, 2});
  Tensor<double> b;
  Tensor<int> filled = zeros<int>({2});
  assign(std::tie(a, b, filled), a.broadcast_to({2, 2}), a * 0.5, 7);
  EXPECT_TRUE(holds(a, {2, 2}, {1, 2, 1, 2}));
  EXPECT_TRUE(holds(b, {2}, {0.5, 1}));
  EXPECT_TRUE(holds(filled, {2}, {7, 7}));
}

TEST(ViewValues, AViewKeepsItsStorageAlive) {
  const View<int> view = Tensor<int>({3}, {1, 2, 3})(Slice(1, none));
  const Tensor<int> reuses_freed_memory = full({3}, 9);
  view += 1;
  EXPECT_TRUE(holds(view, {2}, {3, 4}));
}

TEST(ViewValues, ACopyRefersAndAnAssignmentWrites) {
  Tensor<int> a({2, 2}, {1, 2, 3, 4});
  View<int> top = a(0, Slice());
  const View<int> bottom = a(1, Slice());
  const View<int> copy = top;
  copy(0) = 9;
  EXPECT_TRUE(holds(a, {2, 2}, {9, 2, 3, 4}));
  top = a(Slice(), 0);
  EXPECT_TRUE(holds(a, {2, 2}, {9, 3, 3, 4}));
  a(Slice(), 1) = top;
  EXPECT_TRUE(holds(a, {2, 2}, {9, 9, 3, 3}));
  assign(bottom, top);
  EXPECT_TRUE(holds(a, {2, 2}, {9, 9, 9, 9}));
}

TEST(ExpressionValues, TensorsAreReadLateAndScalarsEarly) {
  Tensor<double> a({2}, {1, 2});
  double scale = 10;
  const Expr<double> lazy = a * scale;
  const Tensor<double> now = eval(lazy);
  a(0) = scale = 5;
  EXPECT_TRUE(holds(lazy, {2}, {50, 20}));
  EXPECT_TRUE(holds(now, {2}, {10, 20}));
}

TEST(ExpressionValues, ExtendingOneLeavesItsCopiesAlone) {
  const Tensor<double> a({2}, {1, 2});
  Expr<double> e = a + 1;
  const Expr<double> copy = e;
  const Expr<double> built_on = e * 2;
  e = std::move(e) + 100;
  e *= e;
  EXPECT_TRUE(holds(copy, {2}, {2, 3}));
  EXPECT_TRUE(holds(built_on, {2}, {4, 6}));
  EXPECT_TRUE(holds(e, {2}, {102 * 102, 103 * 103}));
}

TEST(ExpressionValues, ASumCanStartFromNothing) {
  Expr<double> total;
  EXPECT_TRUE(holds(total, {}, {0}));
  for (int i = 1; i <= 3; ++i) total += full<float>({2}, i);
  EXPECT_TRUE(holds(total, {2}, {6, 6}));
}

TEST(ExpressionValues, ExplainNamesTheWorkWithoutDoingIt) {
  const Tensor<double> a = ones({100});
  Tensor<double> x;
  Tensor<double> y;
  EXPECT_NE(explain(exp(a) * a).find("exp"), std::string::npos);
  EXPECT_NE(explain(std::tie(x, y), tanh(a), deferred::sum(a)).find("fold"), std::string::npos);
  EXPECT_EQ(x.size() + y.size(), 0);
}

}  // namespace
}  // namespace onepass::test
