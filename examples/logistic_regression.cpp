// Logistic regression with an effect for each group:
//
//   y ~ Bernoulli(sigmoid(x . beta + effect[group])),  beta ~ N(0, 5^2),  effect ~ N(0, 1)
//
// It checks the gradient of the log density by finite differences, then climbs it to the mode.
#include <cstdint>
#include <iostream>
#include <onepass/onepass.hpp>
#include <random>
#include <tuple>
#include <utility>

using namespace onepass;

namespace {

constexpr double beta_variance = 25;

struct Data {
  Tensor<double> x;            // (observations, features)
  Tensor<std::int32_t> group;  // (observations)
  Tensor<bool> y;              // (observations)
};

struct Parameters {
  Tensor<double> beta;
  Tensor<double> effect;
};

struct Evaluation {
  double log_density;  // up to a constant
  Parameters gradient;
};

Expr<double> log_odds(const Data& data, const Parameters& at) {
  return deferred::sum(data.x * at.beta, {1}) + take(at.effect, data.group);
}

Evaluation evaluate(const Data& data, const Parameters& at) {
  // The likelihood and its derivative by each log odds share a pass.
  const auto eta = log_odds(data, at);
  Tensor<double> likelihood, residual;
  assign(std::tie(likelihood, residual), deferred::sum(data.y * eta - logaddexp(0, eta)),
         data.y - sigmoid(eta));

  Parameters gradient{.beta = sum(data.x.T() * residual, {1}) - at.beta / beta_variance,
                      .effect = -at.effect};
  scatter_add(gradient.effect, data.group, residual);

  const auto prior = -0.5 * (sum(square(at.beta)) / beta_variance + sum(square(at.effect)));
  return {(likelihood + prior).item(), std::move(gradient)};
}

/// The largest gap between the gradient and central differences of the log density.
double gradient_error(const Data& data, Parameters at) {
  constexpr double step = 1e-5;
  const auto differences = [&](Tensor<double>& values) {
    Tensor<double> result(values.shape());
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const double centre = values(i);
      values(i) = centre + step;
      const double above = evaluate(data, at).log_density;
      values(i) = centre - step;
      const double below = evaluate(data, at).log_density;
      values(i) = centre;
      result(i) = (above - below) / (2 * step);
    }
    return result;
  };
  const Parameters gradient = evaluate(data, at).gradient;
  return maximum(max(abs(gradient.beta - differences(at.beta))),
                 max(abs(gradient.effect - differences(at.effect))))
      .item();
}

Data simulate(const Parameters& truth, int observations) {
  std::mt19937 generator(1);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  Data data{.x = empty({observations, truth.beta.size()}),
            .group = arange<std::int32_t>(observations) % truth.effect.size(),
            .y = {}};
  Tensor<double> draws = empty({observations});
  for (double& value : data.x.flat()) value = normal(generator);
  for (double& value : draws.flat()) value = uniform(generator);
  data.y = draws < sigmoid(log_odds(data, truth));
  return data;
}

/// Gradient ascent. Each step is the inverse of a bound on the curvature, which is a quarter for
/// each observation that a parameter touches.
Parameters fit(const Data& data, int groups) {
  const double step = 4.0 / static_cast<double>(data.y.size());
  Parameters at{.beta = zeros({data.x.shape()[1]}), .effect = zeros({groups})};
  for (int iteration = 0; iteration < 50; ++iteration) {
    const Parameters gradient = evaluate(data, at).gradient;
    at.beta += step * gradient.beta;
    at.effect += step * groups * gradient.effect;
  }
  return at;
}

}  // namespace

int main() {
  constexpr int groups = 5;
  const Parameters truth{.beta = Tensor<double>({3}, {1.5, -0.8, 0.3}),
                         .effect = linspace(-1, 1, groups)};
  const Data data = simulate(truth, 4000);

  const double error = gradient_error(data, truth);
  const Parameters mode = fit(data, groups);
  std::cout << "gradient error  " << error << '\n'
            << "log density     " << evaluate(data, mode).log_density << " at the mode\n"
            << "beta            " << round(100 * mode.beta) / 100 << " for " << truth.beta << '\n'
            << "effect          " << round(100 * mode.effect) / 100 << " for " << truth.effect
            << '\n';
  return error < 1e-5 && max(abs(mode.beta - truth.beta)).item() < 0.2 ? 0 : 1;
}
