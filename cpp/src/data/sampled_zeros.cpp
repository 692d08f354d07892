#include "data/sampled_zeros.hpp"

#include "base/random.hpp"

namespace driftmf {

Data with_sampled_zeros(const Data& events, std::uint64_t seed, const Context& context) {
  const Ratings& ratings = events.ratings;
  Buffer<std::int32_t> user;
  Buffer<std::int32_t> item;
  Buffer<float> value;
  Buffer<std::int64_t> time;
  const auto add = [&](std::int32_t who, std::int32_t what, float rating, std::int64_t row) {
    user.push_back(who);
    item.push_back(what);
    value.push_back(rating);
    time.push_back(ratings.time_of(row, events.periods));
  };
  std::vector<std::int32_t> chosen_by(events.items.size(), Vocabulary::kUnknown);
  for (std::int32_t who = 0; who < events.own_users(); ++who) {
    context.poll();
    for (const std::int32_t chosen : ratings.items_of(who)) chosen_by[chosen] = who;
    Random random(seed, 0, events.first_user() + who);
    for (std::int64_t row = ratings.start[who]; row < ratings.start[who + 1]; ++row) {
      add(who, ratings.item[row], 1, row);
      const auto other = static_cast<std::int32_t>(random.below(events.items.size()));
      if (chosen_by[other] != who) add(who, other, 0, row);
    }
  }
  Data data = events;
  data.has_ratings = true;
  data.ratings = build_ratings({std::move(user), std::move(item), value, TimeColumn::as_they_are(time)},
                               data.own_users(), data.periods, context);
  data.tally(context);
  return data;
}

}  // namespace driftmf
