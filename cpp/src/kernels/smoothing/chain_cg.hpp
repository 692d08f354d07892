// Each row's solve by conjugate gradients, which cost `width` for each period where elimination costs
// width^3. Compiled once for each instruction set.
//
// The Hessian is M + C, where ScalarChains solves with M, and C holds the terms that couple coordinates.
// M is never applied: its products follow from the recurrences.
#pragma once

#include "kernels/smoothing/evidence.hpp"
#include "kernels/smoothing/scalar_chains.hpp"

namespace driftmf::kernels::DRIFTMF_LEVEL {

class ChainCg {
 public:
  ChainCg(const Chains& chains, const ChainSolve& solve, Arena arena)
      : solve_(solve),
        periods_(chains.periods),
        width_(chains.width),
        entries_(periods_ * width_),
        evidence_(chains, most_terms(width_), arena),
        chains_(chains, evidence_.diagonal(), arena),
        forces_(arena.take(width_)),
        m_solution_(arena.take(entries_)),
        residual_(arena.take(entries_)),
        direction_(arena.take(entries_)),
        m_direction_(arena.take(entries_)),
        spare_(arena.take(entries_)) {}

  /// Adds the squared norm of the targets' force to `squares`. If elimination is the better way, it
  /// changes nothing and returns false.
  bool run(const RowBatch& batch, double& squares) {
    // Where ratings far outweigh the prior, a small residual can hide a large error.
    constexpr double kLeastKept = 1e-3;
    evidence_.load(batch);
    chains_.filter_covariances();
    if (!all_at_most(Quad{} + kLeastKept, chains_.least_kept())) return false;
    if (!iterate(solve_.tolerance * solve_.tolerance * start(batch))) return false;
    chains_.solve(m_solution_, [&](std::int64_t i, const Pair& smoothed) {
      direction_[i] = smoothed.p;
      spare_[i] = smoothed.v;
    });
    batch.write(direction_, solve_.position, entries_);
    batch.write(spare_, solve_.velocity, entries_);
    Quad own{};
    for (int t = 0; t < periods_ && solve_.with_targets; ++t) {
      for (std::int64_t j = 0; j < width_; ++j) {
        const Quad force = evidence_.target_force(t, j);
        own += force * force;
      }
    }
    squares += batch.sum(own);
    return true;
  }

 private:
  static bool all_at_most(const Quad& a, const Quad& b) {
    return a[0] <= b[0] && a[1] <= b[1] && a[2] <= b[2] && a[3] <= b[3];
  }
  /// A lane that has been solved exactly stays where it is.
  static Quad ratio(const Quad& a, const Quad& b) { return b > 0 ? a / b : Quad{}; }

  /// Calls visit(i, entry i of b - C x), or of -C x without targets.
  template <class Visit>
  void couple(const Quad* x, bool with_targets, const Visit& visit) const {
    for (int t = 0; t < periods_; ++t, x += width_) {
      evidence_.forces(t, x, with_targets, forces_);
      for (std::int64_t j = 0; j < width_; ++j) visit(t * width_ + j, forces_[j]);
    }
  }

  /// After x = M^-1 (force - C guess), the residual is -C (x - guess). Returns x' M x.
  [[nodiscard]] Quad start(const RowBatch& batch) const {
    batch.read(solve_.has_guess ? solve_.position : nullptr, entries_, direction_);
    batch.read(solve_.position_force, entries_, m_solution_);
    couple(direction_, solve_.with_targets,
           [&](std::int64_t i, const Quad& force) { m_solution_[i] += force; });
    Quad size{};
    chains_.solve(m_solution_, [&](std::int64_t i, const Pair& x) {
      size += x.p * m_solution_[i];
      direction_[i] = x.p - direction_[i];
      m_direction_[i] = Quad{};
    });
    couple(direction_, false, [&](std::int64_t i, const Quad& force) { residual_[i] = force; });
    return size;
  }

  /// Until r' M^-1 r is at most `goal`, or elimination would have finished.
  [[nodiscard]] bool iterate(const Quad& goal) const {
    const std::int64_t most_steps = 8 + width_ * width_ / 8;
    Quad last_size{};
    for (std::int64_t step = 0;; ++step) {
      Quad size{};
      chains_.solve(residual_, [&](std::int64_t i, const Pair& z) {
        spare_[i] = z.p;
        size += z.p * residual_[i];
      });
      if (all_at_most(size, goal)) return true;
      if (step == most_steps) return false;
      const Quad turn = ratio(size, last_size);
      for (std::int64_t i = 0; i < entries_; ++i) direction_[i] = spare_[i] + turn * direction_[i];
      Quad curvature{};
      couple(direction_, false, [&](std::int64_t i, const Quad& force) {
        m_direction_[i] = residual_[i] + turn * m_direction_[i];
        spare_[i] = m_direction_[i] - force;
        curvature += direction_[i] * spare_[i];
      });
      const Quad length = ratio(size, curvature);
      for (std::int64_t i = 0; i < entries_; ++i) {
        m_solution_[i] += length * m_direction_[i];
        residual_[i] -= length * spare_[i];
      }
      last_size = size;
    }
  }

  const ChainSolve& solve_;
  const int periods_;
  const std::int64_t width_;
  const std::int64_t entries_;
  Evidence evidence_;
  ScalarChains chains_;
  Quad* const forces_;
  Quad* const m_solution_;  ///< M x
  Quad* const residual_;
  Quad* const direction_;
  Quad* const m_direction_;
  Quad* const spare_;
};

}  // namespace driftmf::kernels::DRIFTMF_LEVEL
