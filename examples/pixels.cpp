// Exact arithmetic on an RGB image: as one fused expression, and as a prepared kernel.
#include <cstdint>
#include <iostream>
#include <onepass/onepass.hpp>

using namespace onepass;
using Image = Tensor<std::uint8_t>;

int main() {
  const Image image({1, 2, 3}, {255, 128, 0, 10, 200, 90});
  const Image alpha({1, 2, 1}, {255, 64});
  const Image gains({3}, {160, 128, 96});

  // One pass: the gains are in 128ths, and the result is laid over white.
  const auto warmer = pixel_multiply(image, gains, {.scale = 1.0 / 128});
  const Image composed = blend(warmer, 255, alpha);
  std::cout << composed << '\n';

  // Arm Compute Library's protocol. Placeholders have a shape and a type, but no data.
  const PixelPolicy policy{.scale = 1.0 / 255, .rounding = Rounding::nearest_even};
  const Image frame = Image::placeholder({1080, 1920, 3});
  const Status status = PixelMultiplyKernel::validate(frame, frame, frame, {.scale = 0.3});
  std::cout << status.message << '\n';

  Image premultiplied(image.shape());
  PixelMultiplyKernel kernel;
  kernel.configure(image, alpha, premultiplied, policy);
  for (int part = 0; part < 2; ++part) kernel.run(kernel.window().split(part, 2));
  std::cout << premultiplied << '\n';

  return !status && composed(0, 1, 0) == 194 && premultiplied(0, 1, 1) == 50 ? 0 : 1;
}
