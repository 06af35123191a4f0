// Arm Compute Library's protocol: validate, configure, and run any window from any thread.
#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "onepass/onepass.hpp"
#include "support/back_ends.hpp"
#include "support/checks.hpp"
#include "support/pixels.hpp"
#include "support/random.hpp"

namespace onepass::test {
namespace {

using Image = Tensor<std::uint8_t>;
constexpr PixelPolicy unit{.scale = 1.0 / 255};

static_assert(std::is_default_constructible_v<PixelMultiplyKernel>);
static_assert(std::is_nothrow_move_constructible_v<PixelMultiplyKernel>);
static_assert(std::is_nothrow_move_assignable_v<PixelMultiplyKernel>);
static_assert(!std::is_copy_constructible_v<PixelMultiplyKernel>);

Image noise(Random& random, const Shape& shape) {
  return Image(to_array(random.uniform(DType::uint8, shape, 0, 255)));
}

Values exact(const Image& a, const Image& b) {
  return exact_pixels(read(a.untyped()), read(b.untyped()), DType::uint8, unit);
}

TEST(PixelKernel, DescribesItselfAndRunsOnlyWhenAsked) {
  const Image a({4}, {255, 128, 1, 1}), b({4}, {255, 255, 128, 127});
  Image out = zeros<std::uint8_t>({4});
  PixelMultiplyKernel first;
  EXPECT_ERROR(first.run(), "no statement");
  first.configure(a, b, out, unit);
  const PixelMultiplyKernel kernel = std::move(first);
  EXPECT_STREQ(kernel.name(), "PixelMultiplyKernel");
  EXPECT_EQ(kernel.border_size(), 0);
  EXPECT_TRUE(kernel.is_parallelisable());
  EXPECT_EQ(kernel.window(), (Window{{0}, {4}}));
  EXPECT_TRUE(holds(out, {4}, {0, 0, 0, 0}));
  kernel.run();
  EXPECT_TRUE(holds(out, {4}, {255, 128, 1, 0}));
}

TEST(PixelKernel, AcceptsExactlyTheListedTypes) {
  using enum DType;
  const std::vector<std::pair<DType, std::vector<DType>>> inputs_for = {
      {uint8, {uint8}},
      {int8, {int8}},
      {uint16, {uint8, uint16}},
      {int16, {uint8, int8, int16}},
      {int32, {uint8, int8, uint16, int16, int32}},
      {DType::float16, {DType::float16}},
      {float32, {float32}}};
  const auto placeholder = [](DType type) { return core::Array::placeholder(type, {4, 5}); };
  for (const DType out : all_types) {
    const auto suits = [&](DType input) {
      return std::ranges::any_of(inputs_for, [&](const auto& row) {
        return row.first == out && std::ranges::count(row.second, input) == 1;
      });
    };
    for (const DType a : all_types) {
      for (const DType b : all_types) {
        const Status status = Kernel::validate([&] {
          PixelMultiplyKernel().configure(placeholder(a), placeholder(b), placeholder(out));
        });
        EXPECT_EQ(status.ok(), suits(a) && suits(b))
            << name_of(a) << ' ' << name_of(b) << ' ' << name_of(out);
      }
    }
  }
}

/// Expects the same verdict from `validate` on placeholders and from `configure` on data.
template <class Out>
void expect_verdict(const Shape& a, const Shape& b, const Shape& out, const PixelPolicy& policy,
                    const std::string& complaint) {
  using Words = Tensor<std::int16_t>;
  const Status status = PixelMultiplyKernel::validate(Image::placeholder(a), Words::placeholder(b),
                                                      Tensor<Out>::placeholder(out), policy);
  EXPECT_EQ(status.ok(), complaint.empty()) << status.message;
  EXPECT_NE(status.message.find(complaint), std::string::npos) << status.message;
  const Status configured = Kernel::validate(
      [&] { PixelMultiplyKernel().configure(Image(a), Words(b), Tensor<Out>(out), policy); });
  EXPECT_EQ(configured.message, status.message);
}

TEST(PixelKernel, ValidateAgreesWithConfigure) {
  expect_verdict<std::int16_t>({4, 5, 3}, {4, 5, 1}, {4, 5, 3}, unit, "");
  expect_verdict<std::int16_t>({0, 3}, {3}, {0, 3}, unit, "");
  expect_verdict<std::uint8_t>({4}, {4}, {4}, unit, "cannot give uint8");
  expect_verdict<std::int16_t>({4}, {4}, {4}, {.scale = 0.3}, "0.3");
  expect_verdict<std::int16_t>({4}, {4}, {4}, {.fraction_bits = 2}, "fraction_bits");
  expect_verdict<std::int16_t>({4}, {5}, {4}, unit, "pixel_multiply");
  expect_verdict<std::int16_t>({4}, {4}, {2, 4}, unit, "(2, 4)");
}

TEST(PixelKernel, KeepsItsConfigurationAfterAnError) {
  Image x({2}, {3, 4});
  PixelMultiplyKernel kernel;
  kernel.configure(x, x, x);
  EXPECT_ERROR(kernel.configure(x, x, x, {.scale = 3}), "scale");
  kernel.run();
  EXPECT_TRUE(holds(x, {2}, {9, 16}));
}

TEST(PixelKernel, AnySplitOnAnyThreadsEqualsTheWholeRun) {
  on_every_target([] {
    for_random_cases(40, [](Random& random) {
      const Shape shape{random.between(1, 12), random.between(1, 150), 3};
      const Image a = noise(random, shape), b = noise(random, random.part_of(shape));
      // In place, a pixel that two windows both wrote would show.
      Image out = a;
      PixelMultiplyKernel kernel;
      kernel.configure(out, b, out, unit);
      const std::int64_t parts = random.between(1, 5), pieces = random.between(1, 4);
      const std::int64_t axis = random.between(0, 2);
      std::vector<std::thread> threads(parts);
      for (int part = 0; part < parts; ++part) {
        threads[part] = std::thread([&, own = kernel.window().split(part, parts)] {
          for (int piece = 0; piece < pieces; ++piece) kernel.run(own.split(piece, pieces, axis));
        });
      }
      for (std::thread& thread : threads) thread.join();
      EXPECT_TRUE(same(read(out.untyped()), exact(a, b)));
    });
  });
}

TEST(PixelKernel, AWindowWritesOnlyItselfAndMustBeInside) {
  const Image twos = full({3, 4}, std::uint8_t{2});
  Image out = zeros<std::uint8_t>({3, 4});
  PixelMultiplyKernel kernel;
  kernel.configure(twos, twos, out);
  kernel.run({{1, 1}, {2, 3}});
  EXPECT_ERROR(kernel.run({{0, 0}, {3, 5}}), "outside", "(3, 4)");
  EXPECT_ERROR(kernel.run({{-1, 0}, {3, 4}}), "outside");
  EXPECT_ERROR(kernel.run({{0}, {3}}), "outside");
  EXPECT_TRUE(holds(out, {3, 4}, {0, 0, 0, 0, 0, 4, 4, 0, 0, 0, 0, 0}));
}

TEST(PixelKernel, IsConfiguredBeforeThereIsData) {
  Random random(base_seed());
  const Image later = Image::placeholder({6, 50, 3}), alpha = noise(random, {6, 50, 1});
  Image out(later.shape());
  PixelMultiplyKernel kernel;
  kernel.configure(later, alpha, out, unit);
  EXPECT_ERROR(kernel.run(), "placeholder");
  const Image frame = noise(random, later.shape());
  kernel.rebind({{later, frame}});
  kernel.run(kernel.window());
  EXPECT_TRUE(same(read(out.untyped()), exact(frame, alpha)));
}

}  // namespace
}  // namespace onepass::test
