#pragma once

#include "data/data.hpp"

namespace driftmf {

/// Each event as a rating of 1, and beside it a random item that the user never chose as a 0.
Data with_sampled_zeros(const Data& events, std::uint64_t seed, const Context& context);

}  // namespace driftmf
