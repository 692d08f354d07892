// From the caller's tables to Data.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "data/data.hpp"
#include "data/encode.hpp"
#include "data/sharding.hpp"
#include "data/vocabulary.hpp"
#include "driftmf/error.hpp"

namespace driftmf {
namespace {

void check_length(std::string_view table, std::string_view column, std::int64_t length, std::int64_t rows) {
  if (length != rows)
    throw DataError(concat(table, ": column '", column, "' has ", length, " rows, not ", rows));
}

void check_numbers(std::string_view table, std::string_view column, std::span<const float> values) {
  const auto bad =
      std::find_if(values.begin(), values.end(), [](float value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  throw DataError(concat(table, ": the ", column, " in row ", bad - values.begin() + 1,
                         std::isnan(*bad) ? " is missing or NaN" : " is infinite"));
}

void check_tables(const Tables& tables, const Shards& shards) {
  const RatingRows& ratings = tables.ratings;
  const std::int64_t rows = ratings.user.size();
  check_length("ratings", "item", ratings.item.size(), rows);
  if (!ratings.rating.empty()) check_length("ratings", "rating", std::ssize(ratings.rating), rows);
  if (!ratings.time.values.empty()) check_length("ratings", "time", std::ssize(ratings.time.values), rows);
  check_numbers("ratings", "rating", ratings.rating);

  const TrustRows& trust = tables.trust;
  const std::int64_t edges = trust.truster.size();
  check_length("trust", "trustee", trust.trustee.size(), edges);
  if (!trust.weight.empty()) check_length("trust", "weight", std::ssize(trust.weight), edges);
  if (!trust.time.values.empty()) check_length("trust", "time", std::ssize(trust.time.values), edges);
  check_numbers("trust", "weight", trust.weight);

  shards.require_memory(loading_bytes(rows, edges, !shards.alone()), "loading", "load fewer rows");
}

void add_graph(Data& data, const TrustRows& rows, const EncodedIds& truster, const EncodedIds& trustee,
               const Context& context) {
  // Without times on the ratings there is one period, and every edge holds in it.
  const TimeColumn times(data.periods.kind == Periods::Kind::single ? Times{} : rows.time, data.periods.dated,
                         "trust");
  const Shards& shards = context.shards();
  check_same_unit(times, "trust", shards);
  Buffer<Edge> edges;
  edges.reserve(truster.index.size());
  for (std::int64_t row = 0; row < std::ssize(truster.index); ++row) {
    if (truster.index[row] == trustee.index[row]) continue;
    edges.push_back({truster.index[row], trustee.index[row], times.empty() ? kAlways : times[row],
                     rows.weight.empty() ? 1 : rows.weight[row]});
  }
  const std::int64_t proper = shards.total(std::ssize(edges));
  route_edges(edges, data.partition, shards);
  data.graph = build_graph(std::move(edges), data.own_users(), data.periods, context);
  for (Edge& revision : data.graph.revisions) revision.truster += data.first_user();
  data.cleaning.self_edges = shards.total(std::ssize(truster.index)) - proper;
  data.cleaning.merged_edges = proper - shards.total(data.graph.size());
}

/// Fills `data`, whose periods are set and whose vocabularies hold the ids known so far.
void add_tables(Data& data, const Tables& tables, const TimeColumn& times, const Context& context) {
  const Shards& shards = context.shards();
  EncodedIds user = encode(tables.ratings.user, context);
  EncodedIds truster = encode(tables.trust.truster, context);
  EncodedIds trustee = encode(tables.trust.trustee, context);
  for (const EncodedIds* column : {&user, &truster, &trustee})
    data.users = unite(data.users, unite_shards(column->vocabulary, shards));
  for (EncodedIds* column : {&user, &truster, &trustee}) column->move_to(data.users, context);

  EncodedIds item = encode(tables.ratings.item, context);
  EncodedIds described = encode(tables.items.item, context);
  data.items = unite(unite(data.items, unite_shards(item.vocabulary, shards)), described.vocabulary);
  for (EncodedIds* column : {&item, &described}) column->move_to(data.items, context);

  data.attributes = build_attributes(tables.items, described.index, data.items);
  check_same_frame(data, shards);

  data.partition = partition_users(data, user.index, truster.index, shards);
  add_graph(data, tables.trust, truster, trustee, context);
  truster = trustee = {};
  data.ratings = build_own_ratings(
      {std::move(user.index), std::move(item.index), tables.ratings.rating, times}, data, context);
  data.cleaning.merged_ratings = shards.total(tables.ratings.user.size() - data.ratings.size());
  data.tally(context);
}

void check_graph_meets(const Data& data, const Shards& shards) {
  enum Mark : std::uint8_t { kRates = 1, kLinked = 2 };
  std::vector<std::uint8_t> marks(data.users.size());
  for (std::int32_t user = 0; user < data.own_users(); ++user) {
    marks[data.first_user() + user] =
        (data.is_cold_user(user) ? 0 : kRates) | (data.graph.trustees_of(user).empty() ? 0 : kLinked);
  }
  for (const std::int32_t trustee : data.graph.trustee) marks[trustee] |= kLinked;
  shards.sum(marks, std::bit_or{});
  const auto first_with = [&](int mark) {
    return static_cast<std::int32_t>(std::ranges::find(marks, mark) - marks.begin());
  };
  if (first_with(kRates | kLinked) < data.users.size() || first_with(kLinked) == data.users.size()) return;
  throw DataError(concat("trust: none of its ids, such as '", data.users.label(first_with(kLinked)),
                         "', matches a user of the ratings, such as '", data.users.label(first_with(kRates)),
                         "'"));
}

void check_items_meet(const Data& data) {
  std::int32_t described = Vocabulary::kUnknown;
  for (std::int32_t item = 0; item < data.items.size() && !data.attributes.empty(); ++item) {
    if (!data.attributes.describes(item)) continue;
    if (!data.is_cold_item(item)) return;
    described = item;
  }
  if (described != Vocabulary::kUnknown) {
    std::int32_t rated = 0;
    while (data.is_cold_item(rated)) ++rated;
    throw DataError(concat("items: none of its ids, such as '", data.items.label(described),
                           "', matches an item of the ratings, such as '", data.items.label(rated), "'"));
  }
}

void check_same_form(const RatingRows& rows, const Data& known) {
  if (rows.user.size() == 0) return;
  if (rows.rating.empty() == known.has_ratings) {
    throw DataError(known.has_ratings
                        ? "the new rows have no rating column, but the model was fitted on ratings"
                        : "the new rows have ratings, but the model was fitted on events without them");
  }
  if (rows.time.values.empty() != (known.periods.kind == Periods::Kind::single)) {
    throw DataError(rows.time.values.empty()
                        ? "the new rows have no time or period column, but the model's rows had one"
                        : "the new rows have times, but the model was fitted without them");
  }
}

void check_same_kind(const Vocabulary& known, const Vocabulary& grown, std::string_view what) {
  if (known.is_text() == grown.is_text()) return;
  throw DataError(concat("the model's ", what,
                         " ids are integers, but the new rows have ids that are text, such as '",
                         grown.label(grown.size() - 1), "'; fit with string ids to mix them"));
}

}  // namespace

double loading_bytes(std::int64_t ratings, std::int64_t edges, bool sharded) {
  const double per_rating = sharded ? 52 : 36;  // Rows that travel are held twice.
  return per_rating * static_cast<double>(ratings) + 56.0 * static_cast<double>(edges);
}

Data build_data(const Tables& tables, const PeriodRule& rule, const Context& context) {
  const Shards& shards = context.shards();
  check_tables(tables, shards);
  const TimeColumn times(tables.ratings.time, tables.ratings.time.unit != TimeUnit::period, "ratings");
  check_same_unit(times, "ratings", shards);
  const RatingForm form = common_form(tables.ratings, times, shards);
  if (form.rows == 0) throw DataError("ratings: there are no rows");

  Data data;
  data.has_ratings = form.valued;
  if (form.timed) {
    data.periods = make_periods(rule, form.dated, form.earliest, form.latest);
  } else if (!rule.length.empty() || !rule.cutoffs.values.empty()) {
    throw DataError("a period was given, but the ratings have no time or period column");
  }
  add_tables(data, tables, times, context);
  // A side table that shares no id with the ratings would be ignored in silence.
  check_graph_meets(data, shards);
  check_items_meet(data);
  return data;
}

Data build_additions(const Tables& tables, const Data& known, const Context& context) {
  check_tables(tables, context.shards());
  check_same_form(tables.ratings, known);
  Data data;
  data.has_ratings = known.has_ratings;
  data.users = known.users;
  data.items = known.items;
  data.periods = known.periods;
  const TimeColumn times(tables.ratings.time, known.periods.dated, "ratings");
  if (!times.empty()) {
    data.periods.cover(std::min(times.earliest(), known.periods.start(0)),
                       std::max(times.latest(), known.periods.start(known.periods.count - 1)));
  }
  add_tables(data, tables, times, context);
  check_same_kind(known.users, data.users, "user");
  check_same_kind(known.items, data.items, "item");
  return data;
}

}  // namespace driftmf
