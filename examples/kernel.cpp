// Heat spreading over a plate: a statement that is prepared once and run many times.
#include <iostream>
#include <onepass/onepass.hpp>
#include <thread>
#include <vector>

using namespace onepass;

int main() {
  Tensor<double> now = zeros({65, 65});
  now(32, 32) = 1;
  Tensor<double> next = now;

  // The shapes are checked, and the pass planned and compiled, here.
  const Slice inner(1, -1), before(none, -2), after(2, none);
  const auto neighbours =
      now(before, inner) + now(after, inner) + now(inner, before) + now(inner, after);
  Kernel step(next(inner, inner), 0.2 * (now(inner, inner) + neighbours));

  // Run it on Onepass's threads, then exchange the two buffers.
  step.run();
  step.rebind({{now, next}, {next, now}});

  // Or run it in parts, on threads of your own.
  constexpr int parts = 4;
  std::vector<std::thread> threads;
  threads.reserve(parts);
  for (int part = 0; part < parts; ++part) {
    threads.emplace_back([&step, part] { step.run(step.window().split(part, parts)); });
  }
  for (std::thread& thread : threads) thread.join();

  std::cout << now(Slice(30, 35), Slice(30, 35)) << '\n' << step.explain() << '\n';

  // Placeholders check a statement before there is any data.
  const auto row = Tensor<double>::placeholder({64});
  const Status status = Kernel::validate([&] { return Kernel(next, now * row); });
  std::cout << status.message << '\n';

  const bool conserved = abs(sum(now) - 1).item() < 1e-12 && now(30, 32) > 0;
  return conserved && !status ? 0 : 1;
}
