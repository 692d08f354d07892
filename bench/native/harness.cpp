#include "harness.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <sstream>
#include <stdexcept>

#include "base/text.hpp"

namespace bench {
namespace {

using driftmf::concat;

constexpr std::string_view kUsage =
    "[SIZE | RATINGS.csv [--trust TRUST.csv]] [--rank N] [--threads N] [--only WORD,...] [--json]\n"
    "bench_operations takes a FOLDER of columns for its data, and [--model NAME] [--epochs N]";

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, ',');) words.push_back(word);
  return words;
}

/// A plain CSV of numbers: two integer ids, then columns named rating, weight, time, timestamp or period.
struct NumberFile {
  explicit NumberFile(const std::string& path) {
    if (path.empty()) return;
    std::ifstream file(path);
    std::string line;
    if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
    const std::vector<std::string> names = split_at_commas(line.substr(0, line.find('\r')));
    if (std::find(names.begin(), names.end(), "period") != names.end()) unit = driftmf::TimeUnit::period;
    for (std::int64_t number = 2; std::getline(file, line); ++number) {
      const char* field = line.c_str();
      for (std::size_t column = 0; column < names.size(); ++column) {
        char* end = nullptr;
        const long double parsed = std::strtold(field, &end);
        if (end == field)
          throw std::runtime_error(concat(path, ", line ", number, ": expected plain CSV with numbers only"));
        field = *end == ',' ? end + 1 : end;
        const std::string& name = names[column];
        if (column < 2) (column == 0 ? left : right).push_back(static_cast<std::int64_t>(parsed));
        if (name == "rating" || name == "weight") value.push_back(static_cast<float>(parsed));
        if (name == "period" || name.starts_with("time")) time.push_back(static_cast<std::int64_t>(parsed));
      }
    }
  }

  std::vector<std::int64_t> left, right, time;
  std::vector<float> value;
  driftmf::TimeUnit unit = driftmf::TimeUnit::automatic;
};

}  // namespace

Harness::Harness(int argc, char** argv, std::int64_t default_size) : size(default_size) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const bool valued = at + 1 < words.size();
    if (word == "--json") {
      json_ = true;
    } else if (word == "--trust" && valued) {
      trust_file = words[++at];
    } else if (word == "--only" && valued) {
      only_ = split_at_commas(words[++at]);
    } else if (word == "--model" && valued) {
      model = words[++at];
    } else if (word == "--epochs" && valued) {
      epochs = std::stoi(words[++at]);
    } else if ((word == "--rank" || word == "--threads") && valued) {
      (word == "--rank" ? rank : threads) = std::stoi(words[++at]);
    } else if (word.starts_with('-')) {
      throw std::invalid_argument(concat("usage: ", argv[0], " ", kUsage));
    } else if (word.find_first_not_of("0123456789e") == std::string::npos) {
      size = static_cast<std::int64_t>(std::stod(word));
    } else {
      ratings_file = word;
    }
  }
}

driftmf::Dataset Harness::data() const {
  if (ratings_file.empty()) {
    return driftmf::generate({{"ratings", size},
                              {"users", size / 50 + 1},
                              {"items", size / 100 + 1},
                              {"edges", size / 5},
                              {"periods", 12}});
  }
  const NumberFile ratings(ratings_file);
  const NumberFile trust(trust_file);
  return driftmf::Dataset(
      driftmf::Tables{{ratings.left, ratings.right, ratings.value, {ratings.time, ratings.unit}},
                      {trust.left, trust.right, trust.value, {trust.time, trust.unit}}});
}

bool Harness::wants(std::string_view part) const {
  return only_.empty() || std::ranges::any_of(only_, [&](const std::string& word) {
           return part.find(word) != std::string_view::npos;
         });
}

void Harness::report(const std::string& what, double value, const std::string& unit) {
  if (json_) {
    json_rows_.push_back(concat(R"({"what": ")", what, R"(", "value": )",
                                std::isfinite(value) ? concat(value) : "null", R"(, "unit": ")", unit,
                                R"("})"));
    return;
  }
  std::printf("%-60s %12.4g %s\n", what.c_str(), value, unit.c_str());
  std::fflush(stdout);
}

void Harness::finish() const {
  if (!json_) return;
  std::string rows;
  for (const std::string& row : json_rows_) rows += concat(rows.empty() ? "\n " : ",\n ", row);
  std::printf("[%s\n]\n", rows.c_str());
}

int run(int argc, char** argv, std::int64_t default_size, const std::function<void(Harness&)>& body) {
  try {
    Harness harness(argc, argv, default_size);
    body(harness);
    harness.finish();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

double seconds(const std::function<void()>& work, int repeats) {
  double shortest = std::numeric_limits<double>::infinity();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto started = std::chrono::steady_clock::now();
    work();
    shortest =
        std::min(shortest, std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
  }
  return shortest;
}

double peak_gigabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e9;
}

}  // namespace bench
