// What a fitted ranker keeps beside its scorer, for visitors and updates.
#pragma once

#include "models/ranker/taste_fit.hpp"
#include "models/ranker/tuning.hpp"
#include "serve/fitted.hpp"

namespace driftmf::ranker {

struct Stored {
  Tuning tuning;
  TasteSpace space;
};

void store(const Tuning& tuning, TasteFit tastes, Estimate& estimate);

/// Views the model's arrays. Throws DataError if they do not fit it, as in a file made by hand.
Stored stored_in(const Fitted& fitted);

}  // namespace driftmf::ranker
