// One row of weighted least squares, solved whole or a step at a time. Compiled once for each instruction
// set.
#pragma once

#include "kernels/als.hpp"
#include "kernels/lanes.hpp"

namespace driftmf::kernels::DRIFTMF_LEVEL {

/// Preconditioned conjugate gradients on one row at a time. With `Blocks` known the vectors stay in
/// registers; 0 serves any width.
template <int Blocks>
class RowSolver {
 public:
  using Index = std::int64_t;

  RowSolver(const RowProblems& problems, Index last_row)
      : problems_(problems), stop_(problems.entries + problems.start[last_row]) {
    each([&](int b) {
      diagonal_[b] = load(problems.diagonal + b * kLanes);
      inverse_[b] = 1 / diagonal_[b];
    });
  }

  DRIFTMF_INLINE float solve(Index row) const {
    const Index entries = problems_.start[row + 1] - problems_.start[row];
    Descent descent;
    set_out(row, entries, descent);
    add_misses(row, entries, descent);
    aim(descent);
    for (Index step = 1; descent.slope > descent.negligible; ++step) {
      Vector image;
      each([&](int b) { image[b] = diagonal_[b] * descent.direction[b]; });
      add_image(row, descent.direction, image);
      if (!take_step(step, entries, image, descent)) break;
    }
    write(descent.x, problems_.solved + row * width());
    return descent.value;
  }

  DRIFTMF_INLINE void sum_split(const SplitRows& split, int step, Index row) const {
    const Index entries = split.start[row + 1] - split.start[row];
    const Index at = (row - split.first) * width();
    Descent descent;
    if (step == 0) set_out(row, entries, descent);
    each([&](int b) { descent.residual[b] = Lanes{}; });
    if (step == 0) {
      add_misses(row, entries, descent);
    } else {
      read(split.directions + at, descent.direction);
      if (dot(descent.direction, descent.direction) > 0) add_image(row, descent.direction, descent.residual);
    }
    write(descent.residual, split.sums + at);
  }

  DRIFTMF_INLINE void advance_split(const SplitRows& split, int step, Index row) const {
    const Index entries = split.start[row + 1] - split.start[row];
    const Index at = (row - split.first) * width();
    float* const solved = problems_.solved + row * width();
    float* const residual = split.memory + (row - split.first) * (width() + kSplitMemory);
    float& slope = residual[width()];
    float& negligible = residual[width() + 1];
    Descent descent;
    Vector sums;
    read(split.sums + at, sums);
    bool goes_on = true;
    if (step == 0) {
      set_out(row, entries, descent);
      each([&](int b) { descent.residual[b] += sums[b]; });
      aim(descent);
      negligible = descent.negligible;
    } else {
      if (slope == 0) return;
      read(solved, descent.x);
      read(residual, descent.residual);
      read(split.directions + at, descent.direction);
      descent.slope = slope;
      each([&](int b) { sums[b] += diagonal_[b] * descent.direction[b]; });
      goes_on = take_step(step, entries, sums, descent);
    }
    slope = goes_on && descent.slope > negligible ? descent.slope : 0;
    if (slope == 0) each([&](int b) { descent.direction[b] = Lanes{}; });
    write(descent.x, solved);
    write(descent.residual, residual);
    write(descent.direction, split.directions + at);
  }

 private:
  static constexpr Index kLookAhead = 32;  // Entries; about as long as a read from main memory takes.
  using Vector = Lanes[Blocks > 0 ? Blocks : kWidestAlsRow / kLanes];

  struct Descent {
    Vector x;
    Vector residual;
    Vector direction;
    float slope = 0;
    float negligible = 0;
    float value = 0;
  };

  /// From zero, the iterates stay in the span of the row's entries, so as many steps as entries are exact.
  [[nodiscard]] DRIFTMF_INLINE bool starts_warm(Index entries) const { return entries > problems_.steps; }

  DRIFTMF_INLINE void set_out(Index row, Index entries, Descent& descent) const {
    each([&](int b) {
      descent.x[b] = starts_warm(entries) ? load(problems_.solved + row * width() + b * kLanes) : Lanes{};
      descent.residual[b] = -diagonal_[b] * descent.x[b];
    });
    descent.value = -dot(descent.x, descent.residual);
  }

  DRIFTMF_INLINE void add_misses(Index row, Index entries, Descent& descent) const {
    const bool warm = starts_warm(entries);
    const Entry* end = problems_.entries + problems_.start[row + 1];
    for (const Entry* entry = problems_.entries + problems_.start[row]; entry < end; ++entry) {
      if (stop_ - entry > kLookAhead) prefetch(fixed(entry[kLookAhead]), width());
      const float* y = fixed(*entry);
      const float miss = warm ? 1 - dot(descent.x, y) : 1;
      descent.value += entry->weight * miss * miss;
      add(entry->weight * miss, y, descent.residual);
    }
  }

  DRIFTMF_INLINE void aim(Descent& descent) const {
    each([&](int b) { descent.direction[b] = inverse_[b] * descent.residual[b]; });
    descent.slope = dot(descent.direction, descent.residual);
    descent.negligible = 1e-10F * descent.slope + 1e-25F;
  }

  DRIFTMF_INLINE void add_image(Index row, const Vector& direction, Vector& image) const {
    const Entry* end = problems_.entries + problems_.start[row + 1];
    for (const Entry* entry = problems_.entries + problems_.start[row]; entry < end; ++entry) {
      if (stop_ - entry > kLookAhead) prefetch(fixed(entry[kLookAhead]), width());
      add(entry->weight * dot(direction, fixed(*entry)), fixed(*entry), image);
    }
  }

  /// Uses up `image`. Returns whether another step may follow.
  DRIFTMF_INLINE bool take_step(Index step, Index entries, Vector& image, Descent& descent) const {
    const float length = descent.slope / dot(descent.direction, image);
    each([&](int b) { descent.x[b] += length * descent.direction[b]; });
    descent.value -= length * descent.slope;
    if (step == problems_.steps || step == entries) return false;
    each([&](int b) {
      descent.residual[b] -= length * image[b];
      image[b] = inverse_[b] * descent.residual[b];
    });
    const float slope = dot(image, descent.residual);
    each([&](int b) { descent.direction[b] = image[b] + slope / descent.slope * descent.direction[b]; });
    descent.slope = slope;
    return true;
  }

  DRIFTMF_INLINE void read(const float* from, Vector& to) const {
    each([&](int b) { to[b] = load(from + b * kLanes); });
  }

  DRIFTMF_INLINE void write(const Vector& from, float* to) const {
    each([&](int b) { store(to + b * kLanes, from[b]); });
  }

  [[nodiscard]] DRIFTMF_INLINE Index width() const {
    return Blocks > 0 ? Index{Blocks} * kLanes : problems_.width;
  }
  [[nodiscard]] DRIFTMF_INLINE const float* fixed(const Entry& entry) const {
    return problems_.fixed + entry.index * width();
  }

  template <class Body>
  DRIFTMF_INLINE void each(const Body& body) const {
    for (int b = 0; b < width() / kLanes; ++b) body(b);
  }

  DRIFTMF_INLINE float dot(const Vector& left, const Vector& right) const {
    Lanes products{};
    each([&](int b) { products += left[b] * right[b]; });
    return sum(products);
  }

  DRIFTMF_INLINE float dot(const Vector& left, const float* right) const {
    Lanes products{};
    each([&](int b) { products += left[b] * load(right + b * kLanes); });
    return sum(products);
  }

  DRIFTMF_INLINE void add(float factor, const float* row, Vector& to) const {
    each([&](int b) { to[b] += factor * load(row + b * kLanes); });
  }

  RowProblems problems_;
  const Entry* stop_;
  Vector diagonal_;
  Vector inverse_;
};

}  // namespace driftmf::kernels::DRIFTMF_LEVEL
