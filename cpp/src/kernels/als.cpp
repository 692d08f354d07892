#include "kernels/als.hpp"

#include "kernels/als/row_solver.hpp"

namespace driftmf::kernels::DRIFTMF_LEVEL {
namespace {

using Index = std::int64_t;

constexpr Index kGramRows = 128;  // Summed in float, from the first-level cache.
constexpr Index kLookAhead = 8;
constexpr int kTileRows = 4;

/// Adds the tile of kTileRows x (Blocks * kLanes) cells at (i, j).
template <int Blocks>
DRIFTMF_INLINE void add_gram_tile(const float* rows, Index count, Index width, Index i, Index j,
                                  double* gram) {
  Lanes tile[kTileRows][Blocks] = {};
  for (const float* row = rows; row < rows + count * width; row += width) {
    for (int b = 0; b < Blocks; ++b) {
      const Lanes right = load(row + j + b * kLanes);
      for (int a = 0; a < kTileRows; ++a) tile[a][b] += row[i + a] * right;
    }
  }
  for (int a = 0; a < kTileRows; ++a) {
    float cells[Blocks * kLanes];
    for (int b = 0; b < Blocks; ++b) store(cells + b * kLanes, tile[a][b]);
    for (int k = 0; k < Blocks * kLanes; ++k) gram[(i + a) * width + j + k] += cells[k];
  }
}

void add_gram(const float* rows, Index count, Index width, double* gram) {
  for (Index first = 0; first < count; first += kGramRows) {
    const Index some = count - first < kGramRows ? count - first : kGramRows;
    for (Index i = 0; i < width; i += kTileRows) {
      Index j = i / kLanes * kLanes;
      for (; j + 2 * kLanes <= width; j += 2 * kLanes)
        add_gram_tile<2>(rows + first * width, some, width, i, j, gram);
      if (j < width) add_gram_tile<1>(rows + first * width, some, width, i, j, gram);
    }
  }
}

template <int Rows, int Blocks>
DRIFTMF_INLINE void rotate_tile(const float* from, Index width, const float* rotation, Index j, float* to) {
  Lanes tile[Rows][Blocks] = {};
  for (Index k = 0; k < width; ++k) {
    for (int b = 0; b < Blocks; ++b) {
      const Lanes right = load(rotation + k * width + j + b * kLanes);
      for (int a = 0; a < Rows; ++a) tile[a][b] += from[a * width + k] * right;
    }
  }
  for (int a = 0; a < Rows; ++a) {
    for (int b = 0; b < Blocks; ++b) store(to + a * width + j + b * kLanes, tile[a][b]);
  }
}

template <int Rows>
DRIFTMF_INLINE void rotate_rows(float* rows, Index width, const float* rotation) {
  float copy[Rows * kWidestAlsRow];
  for (Index k = 0; k < Rows * width; k += kLanes) store(copy + k, load(rows + k));
  Index j = 0;
  for (; j + 2 * kLanes <= width; j += 2 * kLanes) rotate_tile<Rows, 2>(copy, width, rotation, j, rows);
  if (j < width) rotate_tile<Rows, 1>(copy, width, rotation, j, rows);
}

void rotate(float* rows, Index count, Index width, const float* rotation) {
  Index row = 0;
  for (; row + kTileRows <= count; row += kTileRows)
    rotate_rows<kTileRows>(rows + row * width, width, rotation);
  for (; row < count; ++row) rotate_rows<1>(rows + row * width, width, rotation);
}

template <int Blocks, class Visit>
[[gnu::flatten]] double visit_rows_as(const RowProblems& problems, Index begin, Index end,
                                      const Visit& visit) {
  const RowSolver<Blocks> solver(problems, end);
  double total = 0;
  for (Index row = begin; row < end; ++row) total += visit(solver, row);
  return total;
}

/// The sum of visit(solver, row).
template <class Visit>
double visit_rows(const RowProblems& problems, Index begin, Index end, const Visit& visit) {
  switch (problems.width / kLanes) {
    case 1: return visit_rows_as<1>(problems, begin, end, visit);
    case 2: return visit_rows_as<2>(problems, begin, end, visit);
    case 4: return visit_rows_as<4>(problems, begin, end, visit);
    case 8: return visit_rows_as<8>(problems, begin, end, visit);
    default: return visit_rows_as<0>(problems, begin, end, visit);
  }
}

double solve_rows(const RowProblems& problems, Index begin, Index end) {
  return visit_rows(problems, begin, end, [](const auto& solver, Index row) { return solver.solve(row); });
}

void sum_split(const RowProblems& problems, const SplitRows& split, int step, Index begin, Index end) {
  visit_rows(problems, begin, end, [&](const auto& solver, Index row) {
    solver.sum_split(split, step, row);
    return 0;
  });
}

void advance_split(const RowProblems& problems, const SplitRows& split, int step, Index begin, Index end) {
  visit_rows(problems, begin, end, [&](const auto& solver, Index row) {
    solver.advance_split(split, step, row);
    return 0;
  });
}

template <int Blocks>
DRIFTMF_INLINE void sum_columns(const Entry* entries, Index count, const float* rows, Index width,
                                float* total) {
  Lanes part[Blocks] = {};
  for (const Entry* entry = entries; entry < entries + count; ++entry) {
    if (entries + count - entry > 2 * kLookAhead)
      prefetch(rows + entry[2 * kLookAhead].index * width, Index{Blocks} * kLanes);
    for (int b = 0; b < Blocks; ++b)
      part[b] += entry->weight * load(rows + entry->index * width + b * kLanes);
  }
  for (int b = 0; b < Blocks; ++b) store(total + b * kLanes, part[b]);
}

void sum_rows(const Entry* entries, Index count, const float* rows, Index width, float* total) {
  Index j = 0;
  for (; j + 4 * kLanes <= width; j += 4 * kLanes) sum_columns<4>(entries, count, rows + j, width, total + j);
  for (; j < width; j += kLanes) sum_columns<1>(entries, count, rows + j, width, total + j);
}

}  // namespace

extern const AlsKernels als_table{add_gram, rotate, solve_rows, sum_split, advance_split, sum_rows};

}  // namespace driftmf::kernels::DRIFTMF_LEVEL
