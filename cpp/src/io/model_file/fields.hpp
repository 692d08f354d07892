// All that a model file holds, and the rules that keep serving and updating inside their arrays.
// docs/model-file.md describes the same list.
#pragma once

#include "io/model_file/archive.hpp"
#include "serve/fitted.hpp"

namespace driftmf::model_file {

/// Ratings, and differences of them.
inline constexpr Bounds<double> kFloats{2.0 * Bounds<float>().lowest, 2.0 * Bounds<float>().highest};

/// The part of the data that every process holds whole.
void frame_fields(Archive& file, Data& data);
void data_fields(Archive& file, Data& data, bool serving_only);

/// Saving, `serving_only` leaves out what only an update needs. Loading, it is ignored.
void model_fields(Archive& file, Fitted& fitted, bool serving_only);

/// Loads only what `recommend` reads, for an even share of the users. It is no model for any other use.
void load_list_fields(Archive& file, Fitted& fitted);

/// Whether `key(entry)` rises strictly within each row of a CSR.
template <class Key>
bool rows_rise(const Buffer<std::int64_t>& start, const Key& key, const Context& context) {
  // Counting falls everywhere, less those between rows, takes no branch on a row's length.
  const auto falls_at = [&](std::int64_t entry) { return static_cast<int>(key(entry - 1) >= key(entry)); };
  const std::int64_t entries = start.empty() ? 0 : start.back();
  const double all =
      parallel_sum(context, entries, 1 << 18, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
        int falls = 0;
        for (std::int64_t entry = std::max<std::int64_t>(begin, 1); entry < end; ++entry)
          falls += falls_at(entry);
        return falls;
      });
  std::int64_t between_rows = 0;
  for (std::size_t row = 1; row + 1 < start.size(); ++row) {
    if (start[row] > 0 && start[row] < start[row + 1]) between_rows += falls_at(start[row]);
  }
  return all == static_cast<double>(between_rows);
}

inline Bounds<std::uint16_t> any_period(const Data& data) {
  return {0, static_cast<std::uint16_t>(data.periods.count - 1)};
}

}  // namespace driftmf::model_file
