// The cut of time into periods. Inside the library a time is Unix microseconds, or a period number.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "driftmf/dataset.hpp"

namespace driftmf {

struct Periods {
  enum class Kind : std::uint8_t {
    single,   ///< No times.
    fixed,    ///< `length` ticks each, from `origin`.
    months,   ///< `length` calendar months each, from month `origin` of the Unix era.
    cutoffs,  ///< Between `cutoffs`, and open at both ends.
  };

  Kind kind = Kind::single;
  bool dated = false;  ///< Times are microseconds, not period numbers.
  std::int64_t origin = 0;
  std::int64_t length = 1;
  std::vector<std::int64_t> cutoffs;
  std::int64_t first = 0;  ///< How many periods after the rule's own period 0 the data begins.
  int count = 1;

  /// The period of a time: below 0 before the data, `count` or more after it.
  [[nodiscard]] std::int64_t locate(std::int64_t time) const;
  /// The first time in a period.
  [[nodiscard]] std::int64_t start(std::int64_t period) const;
  [[nodiscard]] std::string label(std::int64_t period) const;
  /// Such as "1y".
  [[nodiscard]] std::string length_in_words() const;
  /// Whether a period holds more than one time, so that rows must keep theirs.
  [[nodiscard]] bool needs_times() const {
    return kind != Kind::single && (dated || kind != Kind::fixed || length > 1);
  }

  /// Moves `first` and `count` to span these times, or throws DataError if that is too many periods.
  void cover(std::int64_t earliest, std::int64_t latest);
};

Periods make_periods(const PeriodRule& rule, bool dated, std::int64_t earliest, std::int64_t latest);

/// Reads the caller's times in the library's unit.
class TimeColumn {
 public:
  /// Settles the unit, or throws DataError. `table` names the times in messages.
  TimeColumn(const Times& times, bool dated, std::string_view table);

  /// For times that are in the library's unit already.
  static TimeColumn as_they_are(std::span<const std::int64_t> times) {
    return {{times, TimeUnit::period}, false, "ratings"};
  }

  /// The unit that their magnitude implied; automatic if it was given.
  [[nodiscard]] TimeUnit guessed_unit() const { return guessed_unit_; }
  [[nodiscard]] bool empty() const { return values_.empty(); }
  [[nodiscard]] std::int64_t operator[](std::int64_t row) const { return convert(values_[row]); }
  [[nodiscard]] std::int64_t earliest() const { return convert(lowest_); }
  [[nodiscard]] std::int64_t latest() const { return convert(highest_); }

 private:
  [[nodiscard]] std::int64_t convert(std::int64_t value) const {
    if (!nanoseconds_) return value * factor_;
    return value / 1000 - (value % 1000 < 0 ? 1 : 0);
  }

  std::span<const std::int64_t> values_;
  std::int64_t lowest_ = 0;
  std::int64_t highest_ = 0;
  std::int64_t factor_ = 1;
  bool nanoseconds_ = false;
  TimeUnit guessed_unit_ = TimeUnit::automatic;
};

}  // namespace driftmf
