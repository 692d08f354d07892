// The Kalman smoother of each coordinate by itself, in covariance form: it solves with M, the Hessian
// without the terms that couple coordinates. Compiled once for each instruction set.
#pragma once

#include "kernels/smoothing/row_batch.hpp"

namespace driftmf::kernels::DRIFTMF_LEVEL {

/// Entry i stands for period i / width and coordinate i % width.
class ScalarChains {
 public:
  /// The mean predicted for an entry, and its measurement's surprise.
  struct Mean {
    Quad p, v, innovation;
  };

  /// `precision` is that of each entry's measurement.
  ScalarChains(const Chains& chains, const Quad* precision, Arena& arena)
      : steps_(chains.steps),
        width_(chains.width),
        entries_(chains.periods * width_),
        precision_(precision),
        gains_(arena.take<Gain>(entries_)),
        means_(arena.take<Mean>(entries_)),
        running_(arena.take<Covariance>(width_)),
        carried_(arena.take<Pair>(width_)) {}

  /// Comes before the rest. Covariances do not depend on the means, so here the coordinates' recursions
  /// overlap.
  void filter_covariances() const {
    reset();
    for (std::int64_t first = 0; first < entries_; first += width_) {
      for (std::int64_t j = 0, i = first; j < width_; ++j, ++i) {
        const Step& step = steps_[i];
        Covariance& now = running_[j];
        const Quad precision = precision_[i];
        const Quad moved = now.pv + step.carry * now.vv;
        const Quad pp = now.pp + step.pp + step.carry * (now.pv + moved);
        const Quad pv = step.decay * moved + step.pv;
        const Quad vv = step.decay * step.decay * now.vv + step.vv;
        const Quad kept = 1.0 / (1.0 + precision * pp);
        Gain& gain = gains_[i];
        gain.pp = pp;
        gain.pv = pv;
        gain.vv = vv;
        gain.kept = kept;
        now.pp = pp * kept;
        now.pv = pv * kept;
        now.vv = vv - pv * precision * pv * kept;
      }
    }
  }

  /// The least share of its predicted variance that a measurement leaves.
  [[nodiscard]] Quad least_kept() const {
    Quad least = Quad{} + 1.0;
    for (std::int64_t i = 0; i < entries_; ++i) least = least < gains_[i].kept ? least : gains_[i].kept;
    return least;
  }

  /// Comes before smooth_variances().
  [[nodiscard]] Quad forecast_variance(std::int64_t j) const {
    const Covariance& last = running_[j];
    return predicted_variance(steps_[entries_ + j], last.pp, last.pv, last.vv);
  }

  /// The Bryson-Frazier recursion carries back the curvature of later measurements' likelihood,
  /// so that nothing is inverted.
  void smooth_variances(Quad* variance) const {
    reset();
    for (std::int64_t first = entries_ - width_; first >= 0; first -= width_) {
      for (std::int64_t j = 0, i = first; j < width_; ++j, ++i) {
        const double carry = steps_[i].carry;
        const double decay = steps_[i].decay;
        const Gain& g = gains_[i];
        const auto [pp, pv, vv] = running_[j];
        const Quad gain = precision_[i] * g.kept * g.pv;
        const Quad cross = g.kept * pv - gain * vv;
        const Quad own = g.kept * (precision_[i] + g.kept * pp - gain * pv) - gain * cross;
        const Quad moved = carry * own + decay * cross;
        variance[i] = g.kept * (g.pp - g.kept * (g.pp * (g.pp * pp + 2 * g.pv * pv) + g.pv * g.pv * vv));
        running_[j].pp = own;
        running_[j].pv = moved;
        running_[j].vv = carry * (moved + decay * cross) + decay * decay * vv;
      }
    }
  }

  /// Moves the filtered mean, which starts from zero, through entry i.
  void forward(std::int64_t i, const Quad& force, Pair& filtered, Mean& mean) const {
    const Gain& g = gains_[i];
    const Quad p = filtered.p + steps_[i].carry * filtered.v;
    const Quad v = steps_[i].decay * filtered.v;
    const Quad innovation = force - precision_[i] * p;
    filtered.p = p + g.pp * g.kept * innovation;
    filtered.v = v + g.pv * g.kept * innovation;
    mean.p = p;
    mean.v = v;
    mean.innovation = innovation;
  }

  /// Moves the slope of later measurements' likelihood, which starts from zero, back through entry i.
  /// Returns the smoothed mean.
  Pair backward(std::int64_t i, const Mean& mean, Pair& slope) const {
    const Gain& g = gains_[i];
    const Quad v = slope.v;
    const Quad p = g.kept * (mean.innovation + slope.p) - g.kept * precision_[i] * g.pv * v;
    const Pair smoothed{mean.p + g.pp * p + g.pv * v, mean.v + g.pv * p + g.vv * v};
    slope.v = steps_[i].carry * p + steps_[i].decay * v;
    slope.p = p;
    return smoothed;
  }

  /// Calls visit(i, entry i of M^-1 force), once all of `force` has been read.
  template <class Visit>
  void solve(const Quad* force, const Visit& visit) const {
    for (std::int64_t j = 0; j < width_; ++j) carried_[j].p = carried_[j].v = Quad{};
    for (std::int64_t first = 0; first < entries_; first += width_) {
      for (std::int64_t j = 0, i = first; j < width_; ++j, ++i) forward(i, force[i], carried_[j], means_[i]);
    }
    for (std::int64_t j = 0; j < width_; ++j) carried_[j].p = carried_[j].v = Quad{};
    for (std::int64_t first = entries_ - width_; first >= 0; first -= width_) {
      for (std::int64_t j = 0, i = first; j < width_; ++j, ++i) visit(i, backward(i, means_[i], carried_[j]));
    }
  }

 private:
  struct Covariance {
    Quad pp, pv, vv;
  };
  /// The covariance predicted for an entry, and kept = 1 / (1 + precision pp).
  struct Gain {
    Quad pp, pv, vv, kept;
  };

  void reset() const {
    for (std::int64_t j = 0; j < width_; ++j) running_[j].pp = running_[j].pv = running_[j].vv = Quad{};
  }

  const Step* const steps_;
  const std::int64_t width_;
  const std::int64_t entries_;
  const Quad* const precision_;
  Gain* const gains_;
  Mean* const means_;
  Covariance* const running_;
  Pair* const carried_;
};

}  // namespace driftmf::kernels::DRIFTMF_LEVEL
