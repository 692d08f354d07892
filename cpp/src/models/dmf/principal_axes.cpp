#include "models/dmf/principal_axes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace driftmf::dmf {
namespace {

/// The eigenvectors of a symmetric matrix, as rows, by Jacobi's rotations.
Matrix eigenvectors(std::vector<double> matrix, std::int64_t size) {
  constexpr int kSweeps = 8;  // Convergence is quadratic, and any rotation is harmless.
  std::vector<double> axes(size * size);
  for (std::int64_t j = 0; j < size; ++j) axes[j * size + j] = 1;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::int64_t p = 0; p < size; ++p) {
      for (std::int64_t q = p + 1; q < size; ++q) {
        const double angle =
            std::atan2(2 * matrix[p * size + q], matrix[p * size + p] - matrix[q * size + q]) / 2;
        const auto turn = [cosine = std::cos(angle), sine = std::sin(angle)](double& first, double& second) {
          const double before = first;
          first = cosine * before + sine * second;
          second = cosine * second - sine * before;
        };
        for (std::int64_t k = 0; k < size; ++k) turn(matrix[p * size + k], matrix[q * size + k]);
        for (std::int64_t k = 0; k < size; ++k) {
          turn(matrix[k * size + p], matrix[k * size + q]);
          turn(axes[p * size + k], axes[q * size + k]);
        }
      }
    }
  }
  Matrix narrow(size, size);
  std::copy(axes.begin(), axes.end(), narrow.values.begin());
  return narrow;
}

/// Multiplies the factors in each row by the transpose of `by`.
void multiply(Matrix& rows, const Matrix& by, const Context& context) {
  constexpr std::int64_t kBlock = 12;  // Sums that stay in registers together.
  const std::int64_t rank = by.rows;
  Matrix columns(rank, rank + kBlock);
  for (std::int64_t at = 0; at < rank * rank; ++at) columns.row(at % rank)[at / rank] = by.values[at];
  parallel_chunks(context, rows.rows, 1024, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
    std::vector<float> turned(columns.columns);
    for (std::int64_t n = begin; n < end; ++n) {
      float* row = rows.row(n);
      for (std::int64_t first = 0; first < rank; first += kBlock) {
        std::array<float, kBlock> sums{};
        for (std::int64_t k = 0; k < rank; ++k) {
          const float* line = columns.row(k) + first;
#pragma GCC unroll 12
          for (std::int64_t j = 0; j < kBlock; ++j) sums[j] += row[k] * line[j];
        }
        std::ranges::copy(sums, &turned[first]);
      }
      std::copy_n(turned.begin(), rank, row);
    }
  });
}

}  // namespace

void turn_to_principal_axes(const Job& job, State& state) {
  const std::int64_t rank = state.rank();
  const std::int64_t grain = std::max<std::int64_t>(4096, state.item_design.rows / 16);
  Matrix axes = eigenvectors(parallel_sums(job.context, state.item_design.rows, grain, rank * rank,
                                           [&](std::int64_t begin, std::int64_t end, double* moments) {
                                             for (std::int64_t item = begin; item < end; ++item) {
                                               const float* design = state.item_design.row(item);
                                               for (std::int64_t i = 0; i < rank; ++i) {
                                                 for (std::int64_t j = 0; j < rank; ++j)
                                                   moments[i * rank + j] += design[i] * design[j];
                                               }
                                             }
                                           }),
                             rank);
  for (Matrix* means :
       {&state.item_design, &state.attributes.effects, &state.users.position, &state.users.velocity})
    multiply(*means, axes, job.context);
  for (float& entry : axes.values) entry *= entry;
  for (Matrix* variances : {&state.item_variance, &state.users.variance})
    multiply(*variances, axes, job.context);
}

}  // namespace driftmf::dmf
