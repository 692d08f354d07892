#include "models/fit.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "data/sampled_zeros.hpp"
#include "driftmf/error.hpp"

namespace driftmf {
namespace {

using Clock = std::chrono::steady_clock;

void check_finite(const Matrix& matrix, const Context& context) {
  parallel_chunks(
      context, std::ssize(matrix.values), 1 << 18, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
        constexpr float kLargest = 1e15F;  // Products of such numbers still fit in a float.
        int sound = 1;
        for (std::int64_t at = begin; at < end; ++at) sound &= std::abs(matrix.values[at]) < kLargest ? 1 : 0;
        if (sound == 0)
          throw DivergenceError(
              "the fit diverged in its last epoch; lower the learning rate, or raise the regularization");
      });
}

/// Runs `learn` on the data if it passes the checks, and wraps what that returns.
template <class Learn>
std::shared_ptr<const Fitted> run(const Method& method, std::shared_ptr<const Data> data,
                                  const Options& options, Clock::time_point started, const Context& context,
                                  const Learn& learn) {
  if (!context.shards().any(data->ratings.size() > 0)) throw DataError("there are no ratings to fit");
  const CommonOptions common = common_options(options);
  const RatingStatistics& statistics = data->statistics;
  auto fitted = std::make_shared<Fitted>();
  fitted->min_rating = common.min_rating.value_or(statistics.lowest);
  fitted->max_rating = common.max_rating.value_or(statistics.highest);
  if (data->has_ratings && (static_cast<float>(fitted->min_rating) > statistics.lowest ||
                            static_cast<float>(fitted->max_rating) < statistics.highest)) {
    throw DataError(concat("the ratings range from ", statistics.lowest, " to ", statistics.highest,
                           ", outside the given scale of ", fitted->min_rating, " to ", fitted->max_rating));
  }
  fitted->max_rating = std::max(fitted->min_rating, fitted->max_rating);
  const auto check_memory = [&](const Data& rows) {
    context.shards().require_memory(method.memory(rows, options), concat("fitting '", method.name, "'"),
                                    "lower the rank, or use longer periods or fewer rows");
  };
  check_memory(*data);

  Estimate& estimate = *fitted;
  if (!data->has_ratings && method.needs_ratings) {
    const Data rated = with_sampled_zeros(*data, common.seed, context);
    check_memory(rated);
    estimate = method.fit(rated, options, context);
  } else {
    estimate = learn(*data);
  }
  if (!data->has_ratings) estimate.rating = nullptr;
  for (const Scorer* scorer :
       {estimate.ranking.get(), estimate.rating == estimate.ranking ? nullptr : estimate.rating.get()}) {
    if (scorer == nullptr) continue;
    for (const Track* track : {&scorer->users, &scorer->items}) {
      check_finite(track->next, context);
      check_finite(track->knots, context);
    }
  }
  estimate.summary.seconds = std::chrono::duration<double>(Clock::now() - started).count();
  fitted->method = method.name;
  fitted->options = options;
  fitted->data = std::move(data);
  return fitted;
}

}  // namespace

std::shared_ptr<const Fitted> fit(const Method& method, std::shared_ptr<const Data> data,
                                  const Options& options, const Context& context) {
  return run(method, std::move(data), options, Clock::now(), context,
             [&](const Data& rows) { return method.fit(rows, options, context); });
}

std::shared_ptr<const Fitted> update(const Fitted& old, const Tables& tables, const Context& context) {
  if (old.serving_only) {
    throw OptionError(
        "this model was saved with serving_only, so it has no training data and cannot be updated; load a "
        "full file, or fit again");
  }
  const auto started = Clock::now();
  const Method& method = find_method(old.method);
  const Change change = describe_change(tables, *old.data, context);
  return run(method, std::make_shared<const Data>(merge(*old.data, change, context)), old.options, started,
             context, [&](const Data& merged) {
               return method.update ? method.update(old, merged, change, context)
                                    : method.fit(merged, old.options, context);
             });
}

}  // namespace driftmf
