// Fusing never multiplies the work, and the size of an expression is no limit.
#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <ctime>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

#include "onepass/onepass.hpp"
#include "support/back_ends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace onepass::test {
namespace {

/// Its terms count the elements that are computed.
class Work : public testing::Test {
 protected:
  Expr<double> counted(const Shape& shape) {
    return apply(arange<double>(shape.product()).reshape(shape),
                 [this](double value) { return ++calls_, value; });
  }

  std::int64_t calls_for(const Expr<double>& value) {
    calls_ = 0;
    eval(value);
    return calls_;
  }

  std::int64_t calls_ = 0;
};

TEST_F(Work, ARepeatedTermIsComputedOnce) {
  const Expr<double> term = counted({3000});
  EXPECT_EQ(calls_for(term * term + sin(term)), 3000);

  Tensor<double> x;
  Tensor<double> y;
  calls_ = 0;
  assign(std::tie(x, y), term * 2, term + 1);
  EXPECT_EQ(calls_, 3000);
}

TEST_F(Work, APlanForDistinctTensorsIsNotReusedForOneGivenTwice) {
  const Tensor<double> a = ones({5000});
  const Tensor<double> b = ones({5000});
  const std::string distinct = explain(exp(a) + exp(b));
  const std::string repeated = explain(exp(a) + exp(a));
  EXPECT_NE(distinct.find("exp"), distinct.rfind("exp"));
  EXPECT_EQ(repeated.find("exp"), repeated.rfind("exp"));
}

TEST_F(Work, ACostlyBroadcastTermIsComputedAtItsOwnSize) {
  EXPECT_EQ(calls_for(counted({200}) + ones({300, 200})), 200);
  EXPECT_EQ(calls_for(counted({300, 1}) + ones({300, 200})), 300);
  EXPECT_EQ(calls_for(counted({}).broadcast_to({5000})), 1);
  EXPECT_EQ(calls_for(take(counted({4}), zeros<int>({5000}))), 4);
}

TEST_F(Work, ACostlyTermReadAtSeveralOffsetsIsComputedOnce) {
  const Expr<double> term = counted({3000});
  EXPECT_EQ(calls_for(term(Slice(2, none)) - 2 * term(Slice(1, -1)) + term(Slice(none, -2))), 3000);
  EXPECT_EQ(calls_for(diff(term, 0, 5)), 3000);
}

TEST_F(Work, AReductionInsideAnExpressionIsComputedOnce) {
  const Expr<double> total = deferred::sum(counted({3000}));
  EXPECT_EQ(calls_for(ones({500}) / total + total), 3000);
}

TEST_F(Work, OnlyTheSlicedPartOfAnExpressionIsComputed) {
  EXPECT_EQ(calls_for((counted({100, 100}) + 1)(7, Slice())), 100);
}

TEST_F(Work, AReshapedTermIsStillComputedOnce) {
  const Expr<double> term = counted({30, 100});
  EXPECT_EQ(calls_for(term + (term.reshape({100, 30}) * 2).reshape({30, 100})), 3000);
  EXPECT_EQ(calls_for(term.reshape({3000}) + ones({7, 3000})), 3000);
  EXPECT_EQ(calls_for(diff(term.reshape({3000}))), 3000);
}

TEST(Reshapes, OfATermOnDenseOperandsStoreNothing) {
  const Tensor<std::uint8_t> image = cast<std::uint8_t>(arange(24)).reshape({4, 6});
  const Expr<double> blocks = deferred::sum((image * 0.5).reshape({2, 2, 3, 2}), {1, 3});
  EXPECT_EQ(explain(blocks).find("storing"), std::string::npos) << explain(blocks);
  EXPECT_TRUE(holds(blocks, {2, 3}, {7, 11, 15, 31, 35, 39}));
}

TEST(Apply, StaysOnTheCallingThreadUnlessToldItIsSafe) {
  at_every_thread_count([] {
    const std::thread::id caller = std::this_thread::get_id();
    const auto is_caller = [&](double) { return std::this_thread::get_id() == caller; };
    EXPECT_TRUE(apply(exp(zeros({300'000})), is_caller).all_true());
  });
}

TEST(Apply, PassesOnTheCallablesException) {
  const Tensor<std::int64_t> x = arange(300'000);
  const auto picky = [](std::int64_t i) { return i == 250'000 ? throw std::range_error("") : i; };
  at_every_thread_count([&] {
    EXPECT_THROW(eval(apply(x, picky)), std::range_error);
    EXPECT_THROW(sum(apply(x, picky, thread_safe)), std::range_error);
    EXPECT_EQ(max(x + 1).item(), 300'000);
  });
}

TEST(Apply, TheCallableMayUseTheLibrary) {
  const Tensor<double> weights = ones({600});
  const auto nested = [&](double value) { return sum(weights * value + 1).item(); };
  const Tensor<double> x = arange<double>(2000);
  EXPECT_TRUE(same(apply(x + 1, nested) - x * 2, 598 * x + 1200));
  EXPECT_TRUE(same(apply(x + 1, nested, thread_safe) - x * 2, 598 * x + 1200));
}

TEST(Apply, KeepsEachCallableApartAndReleasesIt) {
  const Tensor<int> x({2}, {1, 2});
  const auto offset = std::make_shared<int>(10);
  const auto adding = [&](int extra) {
    return apply(x, [=](int i) { return i + *offset + extra; });
  };
  EXPECT_TRUE(holds(adding(0) * adding(1), {2}, {132, 156}));
  EXPECT_TRUE(holds(adding(2) * adding(3), {2}, {182, 210}));
  EXPECT_EQ(offset.use_count(), 1);
}

/// A recursion as deep as a long expression would overflow this stack.
void on_a_small_stack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_t thread;
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

using Step = std::function<void(Expr<double>&, const Tensor<double>&)>;

/// Takes 100,000 steps from `x = [0, 1, 1]`, which must cost about ten times what 10,000 do.
void check_long(const Step& step, const std::vector<Wide>& wanted) {
  on_a_small_stack([&] {
    const Tensor<double> x({3}, {0, 1, 1});
    Tensor<double> result;
    const auto time = [&](int steps) {
      const std::clock_t start = std::clock();
      Expr<double> e = x;
      for (int i = 0; i < steps; ++i) step(e, x);
      result = e;
      EXPECT_LT(core::describe(e.untyped()).size(), 10'000);
      return std::clock() - start;
    };
    const std::clock_t short_time = time(10'000);
    const std::clock_t long_time = time(100'000);
    EXPECT_TRUE(holds(result, {3}, wanted));
    EXPECT_LT(long_time, 40 * short_time + CLOCKS_PER_SEC / 4);
  });
}

TEST(LongExpressions, DeepOnTheLeft) {
  check_long([](auto& e, const auto& x) { e = e + x; }, {0, 100'001, 100'001});
}

TEST(LongExpressions, DeepOnTheRight) {
  check_long([](auto& e, const auto& x) { e = x + std::move(e); }, {0, 100'001, 100'001});
}

TEST(LongExpressions, DeepOnTheRightOfAnOperation) {
  check_long([](auto& e, const auto& x) { e = x * 2 + e; }, {0, 200'001, 200'001});
}

TEST(LongExpressions, EachStepUsesTheLastTwice) {
  check_long([](auto& e, const auto&) { e = e * e; }, {0, 1, 1});
}

TEST(LongExpressions, EachStepHasItsOwnTensor) {
  check_long([](auto& e, const auto&) { e += ones({3}); }, {100'000, 100'001, 100'001});
}

TEST(LongExpressions, EachStepIsAView) {
  check_long([](auto& e, const auto&) { e = flip(e) + 1; }, {100'000, 100'001, 100'001});
}

TEST(LongExpressions, RepeatedStencilsDoNotGrowExponentially) {
  Expr<double> e = ones({100});
  for (int i = 0; i < 60; ++i) e = e(Slice(1, none)) + e(Slice(none, -1));
  EXPECT_TRUE(same(e, full({40}, 0x1p60)));

  Expr<double> mirrored = ones({4});
  for (int i = 0; i < 60; ++i) mirrored += flip(mirrored);
  EXPECT_TRUE(same(mirrored, full({4}, 0x1p60)));
}

TEST(LongExpressions, APyramidsCodeDoesNotGrowWithItsImage) {
  const Slice even(0, none, 2);
  const Slice odd(1, none, 2);
  Expr<double> e = ones({256, 256});
  for (int i = 0; i < 8; ++i) e = (e(even, even) + e(even, odd) + e(odd, even) + e(odd, odd)) / 2;
  EXPECT_LT(explain(e).size(), 20'000);
  EXPECT_TRUE(holds(e, {1, 1}, {256}));
}

TEST(LongExpressions, ReadingEachElementOfOneIsNotQuadratic) {
  const auto check = [](const std::function<Expr<double>(const Expr<double>&)>& step) {
    constexpr int length = 2000;
    const std::clock_t start = std::clock();
    Expr<double> e = ones({length});
    for (int i = 0; i < length; ++i) e = step(e);
    Expr<double> total;
    for (int i = 0; i < length; ++i) total += e(i);
    EXPECT_EQ(total.item(), length);
    EXPECT_LT(std::clock() - start, (sanitized || emulated ? 20 : 1) * CLOCKS_PER_SEC);
  };
  check([](const Expr<double>& e) { return e * 1.0; });
  check([](const Expr<double>& e) { return flip(e); });
}

TEST(LongExpressions, ReductionsOfManyShapesArePlannedInLinearTime) {
  const auto time = [](int count) {
    const Tensor<double> x = Tensor<double>::placeholder({count + 2});
    Expr<double> e;
    for (int i = 0; i < count; ++i) e += deferred::sum(x(Slice(0, i + 2)));
    const std::clock_t start = std::clock();
    explain(e);
    return std::clock() - start;
  };
  const std::clock_t short_time = time(4000);
  EXPECT_LT(time(40'000), 25 * short_time + CLOCKS_PER_SEC / 4);
}

TEST(LongExpressions, AKernelOnManyTensorsCostsWhatAnAssignmentDoes) {
  Expr<double> e = ones({3});
  for (int i = 0; i < 100'000; ++i) e += ones({3});
  Tensor<double> out({3});
  Tensor<double> other({3});
  const std::clock_t start = std::clock();
  out = e;
  const std::clock_t assigned = std::clock();
  Kernel kernel(out, e);
  kernel.rebind(out, other);
  kernel.run();
  EXPECT_LT(std::clock() - assigned, 5 * (assigned - start) + CLOCKS_PER_SEC / 4);
  EXPECT_TRUE(same(other, out));
}

TEST(LongExpressions, NestedReductionsNeedNoStack) {
  on_a_small_stack([] {
    Expr<double> e = ones({2});
    for (int i = 0; i < 10'000; ++i) e = deferred::max(e) + ones({2});
    EXPECT_TRUE(holds(e, {2}, {10'001, 10'001}));
  });
}

}  // namespace
}  // namespace onepass::test
