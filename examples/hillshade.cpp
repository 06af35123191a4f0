// Shades a terrain in one fused expression, times that beside a plain loop, and tints it by height.
#include <stb_image_write.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <onepass/onepass.hpp>
#include <stdexcept>
#include <string>
#include <system_error>

using namespace onepass;

namespace {

// The cells of the default terrain, in metres. North is up, and the sun is in the north-west.
constexpr double cell_height = 92.7;
constexpr double cell_width = 74.4;
constexpr double azimuth = 315 * std::numbers::pi / 180;
constexpr double altitude = 45 * std::numbers::pi / 180;

/// The brightness of every cell that has four neighbours. Nothing is computed until it is assigned.
Expr<std::uint8_t> hillshade(const Tensor<double>& z) {
  const Slice inner(1, -1), before(none, -2), after(2, none);
  const auto fall_east = (z(inner, before) - z(inner, after)) / (2 * cell_width);
  const auto fall_north = (z(after, inner) - z(before, inner)) / (2 * cell_height);
  const auto slope = atan(sqrt(square(fall_east) + square(fall_north)));
  const auto aspect = atan2(fall_east, fall_north);
  const auto light =
      std::sin(altitude) * cos(slope) + std::cos(altitude) * sin(slope) * cos(azimuth - aspect);
  return cast<std::uint8_t>(clip(255 * light, 0, 255));
}

void hillshade_loop(const double* z, std::int64_t rows, std::int64_t columns, std::uint8_t* out) {
  for (std::int64_t i = 1; i < rows - 1; ++i) {
    for (std::int64_t j = 1; j < columns - 1; ++j) {
      const double* cell = z + i * columns + j;
      const double fall_east = (cell[-1] - cell[1]) / (2 * cell_width);
      const double fall_north = (cell[columns] - cell[-columns]) / (2 * cell_height);
      const double slope = std::atan(std::sqrt(fall_east * fall_east + fall_north * fall_north));
      const double aspect = std::atan2(fall_east, fall_north);
      const double light = std::sin(altitude) * std::cos(slope) +
                           std::cos(altitude) * std::sin(slope) * std::cos(azimuth - aspect);
      *out++ = light > 0 ? static_cast<std::uint8_t>(255 * std::min(light, 1.0)) : 0;
    }
  }
}

/// 256 colours, from valley green through ochre to snow.
Tensor<std::uint8_t> palette() {
  const Tensor<double> stops(
      {5, 3}, {96, 176, 128, 176, 216, 136, 255, 232, 152, 232, 160, 112, 255, 250, 245});
  const auto place = linspace(0, 4, 256);
  const auto below = minimum(cast<int>(place), 3);
  const auto weight = expand_dims(place - below, {1});
  return saturate_cast<std::uint8_t>((1 - weight) * take(stops, below, 0) +
                                     weight * take(stops, below + 1, 0));
}

/// Looks up each height's colour, and darkens its three channels by the shade.
Tensor<std::uint8_t> tint(const Tensor<double>& z, const Tensor<std::uint8_t>& shade) {
  const Slice inner(1, -1);
  const auto known = isfinite(z);
  const auto low = min(where(known, z, HUGE_VAL));
  const auto high = max(where(known, z, -HUGE_VAL));
  const auto level = saturate_cast<std::uint8_t>(255 * (z(inner, inner) - low) / (high - low));
  return pixel_multiply(take(palette(), level, 0), expand_dims(shade, {2}), {.scale = 1.0 / 255});
}

/// Any stored type will do. `load<double>` would refuse a 64-bit integer that it had to round.
Tensor<double> load_heights(const std::string& path) {
  Tensor<double> z = Expr<double>(core::cast(core::load(path, nullptr), DType::float64));
  if (z.rank() != 2 || z.shape()[0] < 3 || z.shape()[1] < 3) {
    throw std::runtime_error(path + " has the shape " + to_string(z.shape()) +
                             ", but heights need two axes of at least 3 cells");
  }
  return z;
}

void write_png(const std::string& path, const Tensor<std::uint8_t>& rgb) {
  const auto height = static_cast<int>(rgb.shape()[0]);
  const auto width = static_cast<int>(rgb.shape()[1]);
  // stb's own file output does not report a failed write.
  std::ofstream file(path, std::ios::binary);
  const auto append = [](void* stream, void* bytes, int count) {
    static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), count);
  };
  if (stbi_write_png_to_func(append, &file, width, height, 3, rgb.data(), 3 * width) == 0 ||
      !file.flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

template <class Work>
double median_milliseconds(const Work& work) {
  using Clock = std::chrono::steady_clock;
  std::array<double, 7> times{};
  for (double& time : times) {
    const auto start = Clock::now();
    work();
    time = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void demonstrate(const std::string& input, const std::string& output) {
  const Tensor<double> z = load_heights(input);

  Tensor<std::uint8_t> shade;
  const double fused = median_milliseconds([&] { shade = hillshade(z); });

  Tensor<std::uint8_t> expected(shade.shape());
  const double plain = median_milliseconds(
      [&] { hillshade_loop(z.data(), z.shape()[0], z.shape()[1], expected.data()); });

  // The last bit of a sine can tip a pixel into the next grey level.
  const int difference = max(abs(cast<int>(shade) - expected)).item();
  if (difference > 1) {
    throw std::runtime_error("the plain loop differs by " + std::to_string(difference) + " levels");
  }
  write_png(output, tint(z, shade));

  std::printf("heights          %s from %s\n", to_string(z.shape()).c_str(), input.c_str());
  std::printf("instruction set  %s\n", cpu_target().c_str());
  std::printf("threads          %d\n", num_threads());
  std::printf("plain loop       %.3f ms\n", plain);
  std::printf("Onepass          %.3f ms, %.1f times as fast\n", fused, plain / fused);
  std::printf("difference       %d of 255 grey levels at most\n", difference);
  std::printf("picture          %s\n", output.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 3 || (argc > 1 && argv[1][0] == '-')) {
    std::fputs("usage: hillshade [heights.npy] [out.png]\n", stderr);
    return 2;
  }
  try {
    demonstrate(argc > 1 ? argv[1] : DEFAULT_HEIGHTS, argc > 2 ? argv[2] : "hillshade.png");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hillshade: %s\n", error.what());
    return 1;
  }
}
