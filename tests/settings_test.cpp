// The process-wide settings, and the environment variables behind them.
#include <gtest/gtest.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "onepass/onepass.hpp"
#include "support/back_ends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace onepass::test {
namespace {

std::ptrdiff_t threads_in_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// The threads that take part in evaluating this many elements.
std::set<std::thread::id> threads_used(int size) {
  std::mutex mutex;
  std::set<std::thread::id> seen;
  const auto note = [&](double value) {
    const std::lock_guard lock(mutex);
    seen.insert(std::this_thread::get_id());
    return value;
  };
  eval(apply(ones({size}), note, thread_safe));
  return seen;
}

std::string plan_of_arithmetic() {
  Tensor<double> x = ones({10'000});
  return Kernel(x, x * x + 1).explain();
}

TEST(Settings, EveryListedTargetCanBeChosen) {
  std::vector<std::string> chosen;
  on_every_target([&] {
    chosen.push_back(cpu_target());
    EXPECT_NE(plan_of_arithmetic().find(cpu_target()), std::string::npos) << plan_of_arithmetic();
  });
  EXPECT_EQ(chosen, cpu_targets());
}

TEST(Settings, BadValuesAreRefusedAndChangeNothing) {
  const std::string target = cpu_target();
  const int threads = num_threads();
  EXPECT_ERROR(set_cpu_target("avx3"), "avx3");
  EXPECT_ERROR(set_num_threads(-2), "-2");
  EXPECT_EQ(cpu_target(), target);
  EXPECT_EQ(num_threads(), threads);
}

TEST(Threads, NoMoreTakePartThanWereAskedFor) {
  const int before = num_threads();
  at_every_thread_count([] { EXPECT_LE(std::ssize(threads_used(300'000)), num_threads()); });
  EXPECT_EQ(num_threads(), before);
}

TEST(Threads, NoneStartsForLoadingOrForSmallWork) {
  expect_in_new_process({"ONEPASS_NUM_THREADS=4"}, [] {
    const std::ptrdiff_t before = threads_in_process();
    EXPECT_TRUE(sanitized || before == 1);
    EXPECT_EQ(sum(exp(zeros({100}))).item(), 100);
    EXPECT_EQ(threads_used(100), std::set{std::this_thread::get_id()});
    EXPECT_EQ(threads_in_process(), before);
  });
}

TEST(Threads, LargeWorkIsShared) {
  if (num_threads() < 2) GTEST_SKIP();
  // A busy machine may leave the caller to finish alone, but not every time.
  std::size_t most = 0;
  for (int run = 0; run < 200 && most < 2; ++run) most = threads_used(500'000).size();
  EXPECT_GE(most, 2);
}

TEST(Threads, AskingForMoreThanThereAreCoresPrintsNothing) {
  expect_in_new_process({"ONEPASS_NUM_THREADS=200"},
                        [] { EXPECT_EQ(sum(exp(zeros({1'000'000}))).item(), 1e6); });
}

TEST(Threads, WorkersSleepWhenIdle) {
  EXPECT_EQ(sum(exp(zeros({1'000'000}))).item(), 1e6);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC / 25);
}

TEST(Environment, OurThreadCountComesBeforeOpenMPs) {
  expect_in_new_process({"ONEPASS_NUM_THREADS=3", "OMP_NUM_THREADS=5"}, [] {
    EXPECT_EQ(num_threads(), 3);
    set_num_threads(7);
    EXPECT_EQ(num_threads(), 7);
    set_num_threads(0);
    EXPECT_EQ(num_threads(), 3);
  });
}

TEST(Environment, OpenMPsThreadCountMayBeAList) {
  expect_in_new_process({"OMP_NUM_THREADS=5,2"}, [] { EXPECT_EQ(num_threads(), 5); });
}

TEST(Environment, AnUnreadableThreadCountIsAnError) {
  expect_in_new_process({"ONEPASS_NUM_THREADS=many", "OMP_NUM_THREADS=5"},
                        [] { EXPECT_ERROR(num_threads(), "ONEPASS_NUM_THREADS", "many"); });
}

TEST(Environment, TheAffinityMaskLimitsTheThreads) {
  expect_in_new_process({}, [] {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    ASSERT_EQ(sched_setaffinity(0, sizeof one_core, &one_core), 0);
    EXPECT_EQ(num_threads(), 1);
  });
}

TEST(Environment, TheRanksOfANodeShareItsCores) {
  expect_in_new_process({"OMPI_COMM_WORLD_LOCAL_SIZE=4096"}, [] { EXPECT_EQ(num_threads(), 1); });
}

TEST(Environment, TheBestTargetIsTheDefault) {
  expect_in_new_process({}, [] { EXPECT_EQ(cpu_target(), cpu_targets().back()); });
}

TEST(Environment, TheTargetCanBeCapped) {
  expect_in_new_process({"ONEPASS_CPU_TARGET=baseline"},
                        [] { EXPECT_EQ(cpu_target(), cpu_targets().front()); });
}

TEST(Environment, CompiledLoopsCanBeTurnedOff) {
  expect_in_new_process({"ONEPASS_JIT=0"}, [] {
    EXPECT_EQ(plan_of_arithmetic().find("compiled"), std::string::npos);
    set_jit(true);
    EXPECT_EQ(plan_of_arithmetic().find("compiled") != std::string::npos,
              cpu_target().starts_with("avx"));
  });
}

TEST(Environment, ChecksCanBeTurnedOn) {
  expect_in_new_process({"ONEPASS_CHECK=1"}, [] { EXPECT_ERROR(eval(log(zeros({2}))), "log"); });
}

TEST(ExecutableMemory, IsNeverWritable) {
  expect_in_new_process({}, [] {
    const Tensor<double> x = ones({10'000});
    Tensor<double> y = x;
    const Kernel kernel(y, x * x + 1);
    kernel.run();
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      EXPECT_EQ(line.find(" rwx"), std::string::npos) << line;
    }
  });
}

class Checking : public testing::Test {
 protected:
  void SetUp() override { set_check(true); }
  void TearDown() override { set_check(false); }
};

TEST_F(Checking, ShowsTheExpressionAndTheIndex) {
  Tensor<double> x = ones({3, 4});
  x(2, 1) = -1;
  EXPECT_ERROR(eval(sqrt(x) + 1), "sqrt", "(2, 1)");
  EXPECT_ERROR(eval(1 / cast<float16>(x.T() + 1)), "inf", "(1, 2)");
  EXPECT_ERROR(sum(log(x), {1}), "log", "(2,)");
  set_check(false);
  EXPECT_TRUE(holds(sqrt(x)(2, 1), {}, {nan}));
}

TEST_F(Checking, LeavesTheDestinationUnchanged) {
  Tensor<double> x({3}, {4, 0, 1});
  EXPECT_ERROR(x = 1 / x, "(1,)");
  EXPECT_ERROR(Kernel(x, log(x)).run(), "log");
  EXPECT_TRUE(holds(x, {3}, {4, 0, 1}));
}

TEST_F(Checking, CoversAKernelsWindowAndNoMore) {
  Tensor<double> x({2, 3}, {4, 4, 4, 2, 2, 0});
  const Kernel kernel(x, 1 / x);
  EXPECT_ERROR(kernel.run(kernel.window()), "inf", "(1, 2)");
  EXPECT_ERROR(kernel.run({{1, 1}, {2, 3}}), "inf", "(1, 2)");
  kernel.run({{0, 1}, {2, 2}});
  EXPECT_TRUE(holds(x, {2, 3}, {4, 0.25, 4, 2, 0.5, 0}));
}

TEST_F(Checking, CoversScansAndScatters) {
  Tensor<double> x = full({3}, 1e308);
  EXPECT_ERROR(cumulative_prod(x), "cumulative_prod", "inf", "(1,)");
  EXPECT_ERROR(recurrence(2, x), "recurrence", "inf", "(1,)");
  EXPECT_ERROR(scatter_add(x, full({1}, 2), 1e308), "scatter_add", "inf", "(2,)");
  EXPECT_TRUE(same(x, full({3}, 1e308)));
}

TEST_F(Checking, LooksOnlyAtResults) {
  const Tensor<double> d({3}, {2, 0, 4});
  EXPECT_TRUE(holds(where(d > 0, 1 / d, 9), {3}, {0.5, 9, 0.25}));
  EXPECT_TRUE(holds(isinf(1 / d), {3}, {0, 1, 0}));
}

}  // namespace
}  // namespace onepass::test
