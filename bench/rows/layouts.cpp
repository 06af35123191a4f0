// Operands that are not one contiguous run, and work along an axis.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "rows/buffer.hpp"

namespace bench {
namespace {

const std::vector<Extents> squares = {{32, 32}, {320, 320}, {3000, 3000}};
const std::vector<Extents> sections = {{1, 16, 72}, {100, 16, 72}, {4000, 16, 72}};
const std::vector<Extents> images = {{18, 20, 3}, {180, 192, 3}, {1080, 1920, 3}};

BENCH_ROW(stencil, "layouts", squares, "f64 five-point Laplacian on slices") {
  const Index m = extents[0], n = extents[1];
  Buffer<double> u(m * n), r(m * n);
  randomise(u);
  const auto loop = [=] {
    for (Index i = 1; i < m - 1; ++i) {
      for (Index k = i * n + 1; k < i * n + n - 1; ++k) {
        r[k] = u[k - n] + u[k + n] + u[k - 1] + u[k + 1] - 4 * u[k];
      }
    }
  };
  run.time(loop, r);
}

BENCH_ROW(transposed, "layouts", squares, "f64 `a + b.T`") {
  const Index n = extents[0];
  Buffer<double> a(n * n), b(n * n), r(n * n);
  randomise(a, b);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) r[i * n + j] = a[i * n + j] + b[j * n + i];
    }
  };
  run.time(loop, r);
}

BENCH_ROW(section, "layouts", sections, "f64 `a*b + c` on 16 x 72 sections of 20 x 80 blocks") {
  const Index blocks = extents[0], m = extents[1], n = extents[2];
  const Index height = m + 4, width = n + 8, size = blocks * height * width;
  Buffer<double> a(size), b(size), c(size), r(size);
  randomise(a, b, c);
  const auto loop = [=] {
    for (Index block = 0; block < blocks; ++block) {
      for (Index i = 0; i < m; ++i) {
        const Index start = (block * height + i) * width;
        for (Index k = start; k < start + n; ++k) r[k] = a[k] * b[k] + c[k];
      }
    }
  };
  run.time(loop, r);
}

BENCH_ROW(normalise, "layouts", images, "u8 to f32 `(image - mean)*scale`, for each channel") {
  const Index pixels = extents[0] * extents[1];
  Buffer<std::uint8_t> image(pixels * 3);
  Buffer<float> mean(3), scale(3), r(pixels * 3);
  randomise(image, mean, scale);
  const auto loop = [=] {
    const float means[] = {mean[0], mean[1], mean[2]};
    const float scales[] = {scale[0], scale[1], scale[2]};
    for (Index i = 0; i < pixels; ++i) {
      for (Index c = 0; c < 3; ++c) {
        r[3 * i + c] = (static_cast<float>(image[3 * i + c]) - means[c]) * scales[c];
      }
    }
  };
  run.time(loop, r);
}

BENCH_ROW(planar, "layouts", images, "u8 (H, W, 3) to (3, H, W)") {
  const Index pixels = extents[0] * extents[1];
  Buffer<std::uint8_t> image(pixels * 3), r(pixels * 3);
  randomise(image);
  const auto loop = [=] {
    for (Index i = 0; i < pixels; ++i) {
      for (Index c = 0; c < 3; ++c) r[c * pixels + i] = image[3 * i + c];
    }
  };
  run.time(loop, r);
}

BENCH_ROW(softmax, "layouts", squares, "f32 softmax of each row") {
  const Index m = extents[0], n = extents[1];
  Buffer<float> a(m * n), r(m * n);
  randomise(a);
  const auto loop = [=] {
    for (Index i = 0; i < m; ++i) {
      const float* in = &a[i * n];
      float* out = &r[i * n];
      const float largest = *std::max_element(in, in + n);
      float total = 0;
      for (Index j = 0; j < n; ++j) total += out[j] = std::exp(in[j] - largest);
      const float scale = 1 / total;
      for (Index j = 0; j < n; ++j) out[j] *= scale;
    }
  };
  run.time(loop, r);
}

BENCH_ROW(sum_axis_0, "layouts", squares, "f64 sum of each column") {
  const Index m = extents[0], n = extents[1];
  Buffer<double> a(m * n), r(n);
  randomise(a);
  const auto loop = [=] {
    std::ranges::fill(r, 0.0);
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < n; ++j) r[j] += a[i * n + j];
    }
  };
  run.time(loop, r);
}

BENCH_ROW(sum_axis_1, "layouts", squares, "f64 sum of each row") {
  const Index m = extents[0], n = extents[1];
  Buffer<double> a(m * n), r(m);
  randomise(a);
  const auto loop = [=] {
    for (Index i = 0; i < m; ++i) {
      double total = 0;
      for (Index j = 0; j < n; ++j) total += a[i * n + j];
      r[i] = total;
    }
  };
  run.time(loop, r);
}

}  // namespace
}  // namespace bench
