#include "data/data.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace driftmf {

std::int32_t Data::own_users() const {
  if (partition.start.empty()) return users.size();
  return static_cast<std::int32_t>(partition.start[partition.owner(partition.first) + 1] - partition.first);
}

void Data::tally(const Context& context) {
  const Shards& shards = context.shards();
  item_count.assign(items.size(), 0);
  for (const std::int32_t item : ratings.item) ++item_count[item];

  shards.sum(item_count);
  statistics = {};
  const Buffer<float>& values = ratings.value;
  const auto rows = static_cast<double>(shards.total(values.size()));
  if (rows == 0) return;
  constexpr float kInfinite = std::numeric_limits<float>::infinity();
  PerThread<std::pair<float, float>> ranges(context, {kInfinite, -kInfinite});
  parallel_chunks(context, ratings.size(), 1 << 16, [&](std::int64_t begin, std::int64_t end, int thread) {
    auto [low, high] = ranges[thread];
    for (std::int64_t row = begin; row < end; ++row) {
      low = std::min(low, values[row]);
      high = std::max(high, values[row]);
    }
    ranges[thread] = {low, high};
  });
  float lowest = kInfinite;
  float highest = -kInfinite;
  for (int thread = 0; thread < context.threads(); ++thread) {
    lowest = std::min(lowest, ranges[thread].first);
    highest = std::max(highest, ranges[thread].second);
  }
  lowest = -shards.highest(-lowest);
  highest = shards.highest(highest);
  const auto mean_of = [&](const auto& term) {
    const double total = parallel_sum(context, ratings.size(), 1 << 16,
                                      [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
                                        double sum = 0;
                                        for (std::int64_t row = begin; row < end; ++row)
                                          sum += term(values[row]);
                                        return sum;
                                      });
    return shards.total(total) / rows;
  };
  const double mean = lowest + mean_of([&](double value) { return value - lowest; });
  statistics = {lowest, highest, mean,
                std::sqrt(mean_of([&](double value) { return (value - mean) * (value - mean); }))};
}

DatasetSummary summarize(const Data& data, const Shards& shards) {
  DatasetSummary summary;
  summary.users = data.users.size();
  summary.items = data.items.size();
  summary.ratings = data.ratings.size();
  summary.edges = data.graph.size();
  for (std::int32_t user = 0; user < data.own_users(); ++user)
    summary.graph_only_users += data.is_cold_user(user) ? 1 : 0;
  summary.unrated_items = std::count(data.item_count.begin(), data.item_count.end(), 0);
  summary.untimed_edges = std::count(data.graph.time.begin(), data.graph.time.end(), kAlways);
  summary.distrust_edges =
      std::count_if(data.graph.weight.begin(), data.graph.weight.end(), [](float w) { return w < 0; });
  summary.merged_ratings = data.cleaning.merged_ratings;
  summary.merged_edges = data.cleaning.merged_edges;
  summary.dropped_self_edges = data.cleaning.self_edges;
  summary.has_ratings = data.has_ratings;
  summary.dated = data.periods.dated;
  summary.min_rating = data.statistics.lowest;
  summary.max_rating = data.statistics.highest;
  summary.mean_rating = data.statistics.mean;
  summary.period_length = data.periods.length_in_words();
  std::vector<std::int64_t> ratings(data.periods.count);
  std::vector<std::int64_t> edges(data.periods.count);
  for (const std::uint16_t period : data.ratings.period) ++ratings[period];
  for (const std::uint16_t period : data.graph.period) ++edges[period];
  shards.sum(ratings);
  shards.sum(edges);
  for (int period = 0; period < data.periods.count; ++period) {
    summary.periods.push_back(
        {data.periods.label(period), data.periods.start(period), ratings[period], edges[period]});
  }
  for (std::int64_t* count : {&summary.ratings, &summary.edges, &summary.graph_only_users,
                              &summary.untimed_edges, &summary.distrust_edges})
    *count = shards.total(*count);

  for (const auto& column : data.attributes.categorical) summary.attributes.push_back(column.name);
  for (const auto& column : data.attributes.numeric) summary.attributes.push_back(column.name);
  return summary;
}

}  // namespace driftmf
