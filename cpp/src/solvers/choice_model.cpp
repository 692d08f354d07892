#include "solvers/choice_model.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "kernels/als.hpp"

namespace driftmf {
namespace {

using Vector = Eigen::Matrix<double, kChoiceSignals, 1>;
using Square = Eigen::Matrix<double, kChoiceSignals, kChoiceSignals>;
using Signals = Eigen::Matrix<float, kChoiceSignals, 1>;

constexpr int kMostEvaluations = 30;
constexpr double kSmallestGain = 0.02;

/// The loss to second order. Only the lower triangle of the Hessian is whole.
struct Expansion {
  double loss = 0;
  Vector gradient = Vector::Zero();
  Square hessian = Square::Zero();

  friend Expansion operator+(const Expansion& left, const Expansion& right) {
    return {left.loss + right.loss, left.gradient + right.gradient, left.hessian + right.hessian};
  }
};

void add_occasion(const Occasion& occasion, const Signals& weights, std::vector<ChoiceSignals>& scratch,
                  Expansion& sum) {
  const auto option = [&](std::int64_t at) { return Signals::Map(occasion.options[at].data()); };
  const std::int64_t options = std::ssize(occasion.options);
  Eigen::ArrayXf score(options);
  for (std::int64_t at = 0; at < options; ++at) score[at] = weights.dot(option(at));
  score -= score.maxCoeff();
  const Eigen::ArrayXf odds = score.exp();
  const float total = odds.sum();
  Signals mean = Signals::Zero();
  for (std::int64_t at = 0; at < options; ++at) mean += odds[at] / total * option(at);
  for (const std::int32_t at : occasion.chosen) {
    sum.loss += occasion.worth * (std::log(total) - score[at]);
    sum.gradient += occasion.worth * (mean - option(at)).cast<double>();
  }
  // The Hessian is the covariance of the signals under the model, once for each choice.
  const auto choices = static_cast<float>(occasion.worth * static_cast<double>(occasion.chosen.size()));
  scratch.resize(options);
  for (std::int64_t at = 0; at < options; ++at) {
    Signals::Map(scratch[at].data()) = std::sqrt(choices * odds[at] / total) * (option(at) - mean);
  }
  kernels::als().add_gram(scratch.front().data(), options, kChoiceSignals, sum.hessian.data());
}

Expansion expand(std::span<const Occasion> occasions, const ChoicePrior& prior, const Vector& weights,
                 const Context& context) {
  constexpr std::int64_t kGrain = 32;
  std::vector<Expansion> parts((occasions.size() + kGrain - 1) / kGrain);
  const Signals rounded = weights.cast<float>();
  parallel_chunks(context, std::ssize(occasions), kGrain,
                  [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
                    std::vector<ChoiceSignals> scratch;
                    for (std::int64_t at = begin; at < end; ++at)
                      add_occasion(occasions[at], rounded, scratch, parts[begin / kGrain]);
                  });
  Expansion sum = context.shards().total(std::accumulate(parts.begin(), parts.end(), Expansion()));
  for (int k = 0; k < kChoiceSignals; ++k) {
    if (std::isinf(prior.precision[k])) {
      sum.gradient[k] = 0;
      sum.hessian.row(k).setZero();
      sum.hessian.col(k).setZero();
      sum.hessian(k, k) = 1;
      continue;
    }
    const double offset = weights[k] - prior.mean[k];
    sum.loss += prior.precision[k] * offset * offset / 2;
    sum.gradient[k] += prior.precision[k] * offset;
    sum.hessian(k, k) += prior.precision[k];
  }
  return sum;
}

}  // namespace

ChoiceFit fit_choices(std::span<const Occasion> occasions, const ChoicePrior& prior,
                      const ChoiceWeights& start, const Context& context) {
  Vector weights;
  for (int k = 0; k < kChoiceSignals; ++k)
    weights[k] = std::isinf(prior.precision[k]) ? prior.mean[k] : start[k];
  Expansion here = expand(occasions, prior, weights, context);
  double stride = 1;
  for (int evaluation = 0; evaluation < kMostEvaluations; ++evaluation) {
    const Vector step = stride * here.hessian.llt().solve(here.gradient);
    if (step.dot(here.gradient) / 2 < kSmallestGain) break;
    const Expansion there = expand(occasions, prior, weights - step, context);
    if (there.loss < here.loss) {
      weights -= step;
      here = there;
      stride = 1;
    } else {
      stride /= 2;
    }
  }
  ChoiceFit fit{.loss = here.loss};
  Vector::Map(fit.weights.data()) = weights;
  return fit;
}

}  // namespace driftmf
