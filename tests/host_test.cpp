// Being a good guest: floating-point state, threads, fork and memory that is not ours.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <barrier>
#include <cfenv>
#include <cmath>
#include <thread>

#include "onepass/onepass.hpp"
#include "support/back_ends.hpp"
#include "support/checks.hpp"
#include "support/programs.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace onepass::test {
namespace {

using core::Array;
using core::Op;

#ifdef __x86_64__
constexpr std::uint64_t flush_to_zero = 0x8040;
std::uint64_t control_word() { return _mm_getcsr(); }
void set_control_word(std::uint64_t word) { _mm_setcsr(static_cast<unsigned>(word)); }
#else
constexpr std::uint64_t flush_to_zero = 1 << 24;
std::uint64_t control_word() {
  std::uint64_t word = 0;
  asm volatile("mrs %0, fpcr" : "=r"(word));
  return word;
}
void set_control_word(std::uint64_t word) { asm volatile("msr fpcr, %0" : : "r"(word)); }
#endif

/// Runs `action` with every trap on, rounding upward and subnormals flushed, and expects that mode
/// and clear flags afterwards.
void in_hostile_mode(const std::function<void()>& action) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
  set_control_word(control_word() | flush_to_zero);
  const std::uint64_t before = control_word();
  action();
  const std::uint64_t after = control_word();
  const int flags = std::fetestexcept(FE_ALL_EXCEPT);
  std::fesetenv(&saved);
  EXPECT_EQ(after, before);
  EXPECT_EQ(flags, 0);
}

TEST(FloatMode, NothingTraps) {
  const Tensor<double> nine = ones({9});
  const Tensor<double> d({3}, {2, 0, 4});
  on_every_back_end([&] {
    Tensor<double> logs;
    Tensor<double> guarded;
    in_hostile_mode([&] {
      logs = log(nine);
      guarded = where(d > 0, 1 / d, 9);
    });
    EXPECT_TRUE(same(logs, zeros({9})));
    EXPECT_TRUE(holds(guarded, {3}, {0.5, 9, 0.25}));
  });
}

TEST(FloatMode, TheCallersModeChangesNoOperation) {
  Random random(base_seed());
  on_every_target([&] {
    for (const Op op : public_operations()) {
      for (const DType type : {DType::float16, DType::float32, DType::float64}) {
        std::vector<Input> inputs(core::info(op).arity);
        std::vector<Array> arrays;
        arrays.reserve(inputs.size());
        for (Input& input : inputs) {
          arrays.push_back(to_array(input.values = random.values(type, {500}, 0.4)));
        }
        if (!computed_type(op, inputs)) continue;
        SCOPED_TRACE(std::string(core::info(op).name) + " of " + name_of(type));
        const core::Expression value =
            operate(op, std::vector<core::Argument>(arrays.begin(), arrays.end()));
        Array result(value.dtype());
        in_hostile_mode([&] { result = core::evaluate(value); });
        EXPECT_TRUE(same(read(result), read(value)));
      }
    }
  });
}

TEST(FloatMode, TheCallersModeChangesNoRandomExpression) {
  on_every_back_end([] {
    for_random_cases(200, [](Random& random) {
      const Term term = Programs(random).term(random.shape(100), 2);
      Array result(term.values.type);
      in_hostile_mode([&] { result = core::evaluate(term.expression); });
      EXPECT_TRUE(same(read(result), term.values)) << term.text;
    });
  });
}

TEST(FloatMode, TheCallersModeChangesNoOtherCall) {
  const Tensor<double> x({6}, {0.1, 5e-324, 0.7, 1e308, 1e308, -inf});
  const Tensor<float> single({2}, {1, 3});
  const Tensor<int> index({6}, {0, 1, 0, 2, 2, 2});
  Tensor<double> out({6});
  const std::vector<std::function<Tensor<double>()>> calls{
      [&] { return Tensor<double>(single * 0.7 + 1e-40); },
      [&] { return Tensor<double>(single * 1e300); },
      [&] { return Tensor<double>(pow(single, nan) + 16'777'217); },
      [&] { return Tensor<double>(full<float>({1}, 0.7)); },
      [&] { return linspace(0.1, 0.7, 12); },
      [&] { return arange(0.1, 0.75, 0.1); },
      [&] { return sum(x.reshape({3, 2}), {1}); },
      [&] { return var(x(Slice(0, 3)), {0}, {.correction = 0.1}); },
      [&] { return mean(zeros({0})); },
      [&] { return Tensor<double>(softmax(x)); },
      [&] { return cumulative_sum(x); },
      [&] { return recurrence(x, x); },
      [&] { return masked_select(x, x > 0); },
      [&] { return Tensor<double>(nonzero(x)[0]); },
      [&] { return Tensor<double>(pad(single, {{1, 1}}, 0.7)); },
      [&] { return scatter_add(out = 0, index, x), out; },
      [&] { return Kernel(out, x / 3).run(), out; },
      [&] { return Kernel(out = 0, x / 3).run({{0}, {3}}), out; },
      [&] { return Tensor<double>::scalar((x(Slice(1, 2)) * 3).item()); },
  };
  for (std::size_t k = 0; k < calls.size(); ++k) {
    SCOPED_TRACE("call " + std::to_string(k));
    Tensor<double> result;
    in_hostile_mode([&] { result = calls[k](); });
    EXPECT_TRUE(same(result, calls[k]()));
  }
}

TEST(FloatMode, WorkersDoNotInheritTheCallersMode) {
  const Tensor<double> x = full({500'000}, 0x1p-1022);
  at_every_thread_count([&] {
    Tensor<double> y;
    in_hostile_mode([&] { y = sin(x) / 4; });
    EXPECT_TRUE((y == 0x1p-1024).all_true());
    EXPECT_GT(sum(sin(x)).item(), 0);
    const volatile double smallest_normal = 0x1p-1022;
    EXPECT_EQ(smallest_normal / 4, 0x1p-1024);
  });
}

TEST(FloatMode, RaisedFlagsStayRaised) {
  const Tensor<double> x({2}, {0, -1});
  std::feclearexcept(FE_ALL_EXCEPT);
  std::feraiseexcept(FE_OVERFLOW);
  const int before = std::fetestexcept(FE_ALL_EXCEPT);
  const Tensor<double> y = log(x) + fmod(x, 0) + lgamma(x);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), before);
  std::feclearexcept(FE_ALL_EXCEPT);
}

TEST(FloatMode, ComesBackAfterAnException) {
  const Tensor<double> x = ones({3});
  in_hostile_mode([&] { EXPECT_THROW(eval(apply(x, [](double) -> double { throw 7; })), int); });
}

TEST(Fork, AChildCarriesOnAfterThreadedWork) {
  at_every_thread_count([] {
    const Tensor<double> x = ones({1'000'000});
    EXPECT_EQ(sum(exp(x - 1)).item(), 1e6);
    EXPECT_TRUE(passes_after_fork([&] {
      EXPECT_EQ(sum(exp(x - 1)).item(), 1e6);
      EXPECT_EQ(sum(sqrt(x * 7 + 2)).item(), 3e6);
    }));
    EXPECT_EQ(sum(x).item(), 1e6);
  });
}

void on_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int k = 0; k < count; ++k) threads.emplace_back(body, k);
  for (std::thread& thread : threads) thread.join();
}

TEST(CallingThreads, EachGetsItsOwnResult) {
  on_threads(4, [](int k) {
    for (const int size : {7, 1000, 300'000}) {
      const Tensor<double> x = full<double>({size}, k);
      for (int run = size > 1000 ? 3 : 200; run > 0; --run) {
        ASSERT_EQ(sum(sqrt(x * x) * 2 + run).item(), size * (2.0 * k + run));
      }
    }
  });
}

TEST(CallingThreads, MayShareTensorsAndExpressions) {
  const Tensor<double> x = arange<double>(100);
  const Expr<double> shared = x * 2 + 1;
  on_threads(4, [&](int k) {
    for (int run = 0; run < scaled(500); ++run) {
      Expr<double> copy = shared;
      copy += k + x.flip({0});
      ASSERT_EQ(copy.at(0), 100 + k);
      ASSERT_EQ(sum(shared).item(), 10'000);
    }
  });
}

TEST(CallingThreads, MayPlanNewProgramsAtOnce) {
  const int count = scaled(150);
  on_threads(4, [&](int k) {
    for (int seed = 0; seed < count; ++seed) {
      Random random(2 * seed + k % 2);  // two threads race for each program
      Programs programs(random);
      std::erase(programs.operations, Op::fma);  // its reference needs a thread-safe MPFR
      const Term term = programs.term(random.shape(60), 3);
      ASSERT_TRUE(same(read(term.expression), term.values)) << term.text;
    }
  });
}

TEST(CallingThreads, ObjectsOutliveTheThreadThatMadeThem) {
  struct Objects {
    Tensor<double> tensor = arange<double>(4);
    View<double> view = arange<double>(8)(Slice(4, none));
    Expr<double> expression = tensor * view + 1;
    Kernel kernel{tensor, tensor + 1};
  };
  std::vector<Objects> made;
  std::thread([&] { made = std::vector<Objects>(100); }).join();
  std::thread([&] {
    for (Objects& objects : made) {
      objects.kernel.run();
      EXPECT_TRUE(holds(std::move(objects.expression) * 2, {4}, {10, 22, 38, 58}));
    }
    made.resize(50);
  }).join();
  EXPECT_TRUE(holds(made.back().view, {4}, {4, 5, 6, 7}));
}

TEST(CallingThreads, MayDestroyEachOthersObjectsWhileTheyWork) {
  std::array<std::vector<Expr<float>>, 2> batches;
  std::barrier meeting(2);
  on_threads(2, [&](int k) {
    for (int round = 0; round < scaled(40); ++round) {
      const Tensor<float> own = full<float>({3}, k);
      for (int i = 0; i < 50; ++i) batches[k].push_back(own + flip(own) + round);
      meeting.arrive_and_wait();
      for (; !batches[1 - k].empty(); batches[1 - k].pop_back()) {
        EXPECT_EQ((batches[1 - k].back() + own).at(1), 2 - k + round);
      }
      meeting.arrive_and_wait();
    }
  });
}

TEST(CallingThreads, MayHoldTensorsUntilTheyExit) {
  static double total = 0;
  struct Holder {
    Tensor<double> values;
    ~Holder() { total = sum(values * 2).item(); }
  };
  std::thread([] {
    // Made before the library's own per-thread state, so destroyed after it.
    thread_local Holder holder;
    holder.values = arange<double>(5) + 1;
  }).join();
  EXPECT_EQ(total, 30);
}

/// Memory between two pages that cannot be touched.
class Guarded {
 public:
  Guarded() {
    base_ = static_cast<std::byte*>(
        mmap(nullptr, bytes() + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(base_ + page_, bytes(), PROT_READ | PROT_WRITE);
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { munmap(base_, bytes() + 2 * page_); }

  /// The values, pressed against one of the two pages.
  Array place(Random& random, const Values& values) const {
    const std::int64_t size = size_of(values.type);
    const Strides strides = random.strides(values.shape);
    const Reach reach(values.shape, strides);
    const std::int64_t start =
        random.chance(0.3) ? reach.below * size : bytes() - (reach.above + 1) * size;
    Array array = Array::wrap(base_ + page_ + start, values.type, values.shape, &strides, size);
    fill(array, values);
    return array;
  }

 private:
  std::int64_t bytes() const { return 256 * page_; }

  std::int64_t page_ = sysconf(_SC_PAGESIZE);
  std::byte* base_;
};

TEST(GuardPages, NoByteOutsideAnOperandIsTouched) {
  const std::array<Guarded, 4> regions;
  on_every_back_end([&] {
    for_random_cases(700, [&](Random& random) {
      Programs programs(random);
      std::size_t used = 1;
      programs.supply = [&](const Shape& shape) -> std::optional<Array> {
        if (used == regions.size() || shape.product() > 1000) return std::nullopt;
        return regions[used++].place(random, random.values(random.pick(programs.types), shape));
      };
      const Shape shape = random.chance(0.5) ? Shape{random.between(1, 140)} : random.shape(400);
      const Term term = programs.term(shape, random.pick({0, 1, 1, 2}));
      const Array out = regions[0].place(random, random.values(term.values.type, shape));
      core::write(out, term.expression);
      ASSERT_TRUE(same(read(out), term.values)) << term.text;

      const Axes axes = random.axes(shape.size());
      using enum core::Reduction;
      const bool order_matters = axes.size() > 1 && core::is_float(out->dtype);
      const core::Reduction reduction = order_matters ? count_nonzero : sum;
      ASSERT_TRUE(same(read(core::reduce(reduction, out, &axes)),
                       read(core::reduce(reduction, to_array(term.values), &axes))));
    });
  });
}

TEST(GuardPages, PaddingBetweenRowsIsNotRead) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t pitch = 2 * page / 4;
  constexpr int rows = 20;
  void* base = mmap(nullptr, 2 * page * rows, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto* first = static_cast<float*>(base);
  for (int i = 0; i < rows; ++i) mprotect(first + i * pitch, page, PROT_READ | PROT_WRITE);
  on_every_back_end([&] {
    for (int width = 1; width <= 35; ++width) {
      const View<float> x = wrap(first + page / 4 - width, {rows, width}, {pitch, 1});
      x = 1;
      x += x * 2;
      ASSERT_EQ(sum(x).item(), 3 * rows * width);
      ASSERT_TRUE(same(x.T() + 1, full<float>({width, rows}, 4)));
      ASSERT_TRUE(same(max(x, {0}), full<float>({width}, 3)));
    }
  });
  munmap(base, 2 * page * rows);
}

TEST(ExecutableMemory, EverythingWorksWhereItIsRefused) {
  // Linux 6.3's PR_SET_MDWE and PR_GET_MDWE, which older headers lack.
  constexpr int set_refusal = 65;
  constexpr int get_refusal = 66;
  if (prctl(get_refusal, 0L, 0L, 0L, 0L) < 0) GTEST_SKIP() << "this kernel cannot refuse it";
  expect_in_new_process({}, [] {
    ASSERT_EQ(prctl(set_refusal, 1L, 0L, 0L, 0L), 0);
    const Tensor<float> x = arange<float>(3000);
    Tensor<float> y = zeros<float>({3000});
    const Kernel step(y, y + where(x < 1000, x * 2, 1));
    for (int run = 0; run < 4; ++run) step.run();
    EXPECT_EQ(sum(y * 0.25).item(), 999'000 + 2000);
  });
}

}  // namespace
}  // namespace onepass::test
