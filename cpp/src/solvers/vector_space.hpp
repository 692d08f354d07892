// What the iterative solvers need of long vectors, of which this process may hold only a part.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace driftmf {

class VectorSpace {
 public:
  VectorSpace(std::int64_t size, const Context& context) : size_(size), context_(context) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const Context& context() const { return context_; }

  /// Runs body(i) for each entry.
  template <class Body>
  void each(const Body& body) const {
    parallel_each(context_, size_, kGrain, body);
  }

  /// The sum of term(i) over the entries of all processes.
  template <class Term>
  [[nodiscard]] double sum(const Term& term) const {
    return context_.shards().total(
        parallel_sum(context_, size_, kGrain, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
          // Several running sums, as one would wait on each addition.
          constexpr int kSums = 8;
          double sums[kSums] = {};  // NOLINT(*-avoid-c-arrays)
          std::int64_t i = begin;
          for (; i + kSums <= end; i += kSums) {
            for (int k = 0; k < kSums; ++k) sums[k] += term(i + k);
          }
          for (; i < end; ++i) sums[0] += term(i);
          for (int k = 1; k < kSums; ++k) sums[0] += sums[k];
          return sums[0];
        }));
  }

  [[nodiscard]] double dot(const Buffer<float>& left, const Buffer<float>& right) const {
    return sum(
        [a = left.data(), b = right.data()](std::int64_t i) { return static_cast<double>(a[i]) * b[i]; });
  }

  /// y = keep y + scale x
  void blend(Buffer<float>& y, double keep, double scale, const Buffer<float>& x) const {
    each([to = y.data(), from = x.data(), a = static_cast<float>(keep),
          b = static_cast<float>(scale)](std::int64_t i) { to[i] = a * to[i] + b * from[i]; });
  }

  [[nodiscard]] Buffer<float> zeros() const {
    Buffer<float> vector(size_);
    each([to = vector.data()](std::int64_t i) { to[i] = 0; });
    return vector;
  }

 private:
  static constexpr std::int64_t kGrain = 1 << 16;

  std::int64_t size_;
  const Context& context_;
};

struct StoppingRule {
  double tol = 0;    ///< On the relative residual.
  double scale = 1;  ///< What the residual is relative to.
  int iterations = 0;
  std::string_view stage{};  ///< The name under which the solve is kept in checkpoints, if it is.
};

struct SolveReport {
  int iterations = 0;
  double residual = 0;  ///< Relative.
  bool converged = false;
};

}  // namespace driftmf
