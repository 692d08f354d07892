// The conditional logit: among the options of one occasion, each is chosen in proportion to
// exp(weights.signals).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/parallel.hpp"

namespace driftmf {

inline constexpr int kChoiceSignals = 16;
using ChoiceSignals = std::array<float, kChoiceSignals>;
using ChoiceWeights = std::array<double, kChoiceSignals>;

struct Occasion {
  std::span<const ChoiceSignals> options;
  std::span<const std::int32_t> chosen;  ///< Positions in `options`.
  double worth = 1;                      ///< Of each choice, in observations.
};

/// Independent normal beliefs about the weights. An infinite precision holds a weight at its mean.
struct ChoicePrior {
  ChoiceWeights mean{};
  ChoiceWeights precision{};
};

struct ChoiceFit {
  ChoiceWeights weights{};
  double loss = 0;  ///< The negative log posterior, up to a constant.
};

/// The most probable weights, by Newton's method from `start`. Each process brings some of the occasions.
ChoiceFit fit_choices(std::span<const Occasion> occasions, const ChoicePrior& prior,
                      const ChoiceWeights& start, const Context& context);

}  // namespace driftmf
