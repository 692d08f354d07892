#include "kernels/sparse_rows.hpp"

#include "kernels/lanes.hpp"

namespace driftmf::kernels::DRIFTMF_LEVEL {
namespace {

DRIFTMF_INLINE const float* visit(const TermList& list, std::int64_t at) {
  constexpr std::int64_t kLookAhead = 8;
  if (at + kLookAhead < list.readable)
    prefetch(list.rows + list.terms[at + kLookAhead].index * list.width, list.width);
  return list.rows + list.terms[at].index * list.width;
}

DRIFTMF_INLINE float inner(const float* x, const float* y, std::int64_t width) {
  Lanes products{};
  for (std::int64_t k = 0; k < width; k += kLanes) products += load(x + k) * load(y + k);
  return sum(products);
}

DRIFTMF_INLINE void add_scaled(float scale, const float* y, std::int64_t width, float* to) {
  for (std::int64_t k = 0; k < width; k += kLanes) store(to + k, load(to + k) + scale * load(y + k));
}

DRIFTMF_INLINE void clear(float* row, std::int64_t width) {
  for (std::int64_t k = 0; k < width; k += kLanes) store(row + k, Lanes{});
}

double squared_error(const TermList& list, const float* x) {
  double loss = 0;
  for (std::int64_t at = 0; at < list.count; ++at) {
    const float error = list.terms[at].weight - inner(x, visit(list, at), list.width);
    loss += error * error;
  }
  return loss;
}

void add_normal_equations(const TermList& shared, int rank, float weight, float* system) {
  const TermList list = shared;
  for (std::int64_t at = 0; at < list.count; ++at) {
    const float* y = visit(list, at);
    for (int k = 0; k < rank; k += kLanes) {
      const Lanes weighted = weight * load(y + k);
      float* cell = system + k * list.width + k;
      for (int row = k; row < rank; ++row, cell += list.width) store(cell, load(cell) + y[row] * weighted);
      store(cell, load(cell) + list.terms[at].weight * weighted);
    }
  }
}

double split_squared(const TermList& shared, const float* x, float* up, float* down) {
  const TermList list = shared;
  clear(up, list.width);
  clear(down, list.width);
  double loss = 0;
  for (std::int64_t at = 0; at < list.count; ++at) {
    const float* y = visit(list, at);
    const float value = list.terms[at].weight;
    const float fitted = inner(x, y, list.width);
    loss += (value - fitted) * (value - fitted);
    add_scaled(value, y, list.width, up);
    add_scaled(fitted, y, list.width, down);
  }
  return loss / 2;
}

double split_poisson(const TermList& shared, const float* x, float* up) {
  constexpr float kLeastRate = 1e-20F;
  const TermList list = shared;
  clear(up, list.width);
  double loss = 0;
  for (std::int64_t at = 0; at < list.count; ++at) {
    const float* y = visit(list, at);
    const float ratio = list.terms[at].weight / (inner(x, y, list.width) + kLeastRate);
    loss += list.terms[at].weight * (__builtin_logf(ratio) - 1);
    add_scaled(ratio, y, list.width, up);
  }
  return loss;
}

/// Columns [first, first + kVectors kLanes) of the product.
template <int kVectors>
DRIFTMF_INLINE void multiply_strip(const float* x, const float* matrix, int rows, std::int64_t width,
                                   std::int64_t first, float* product) {
  Lanes sums[kVectors] = {};
  for (int row = 0; row < rows; ++row) {
    for (int v = 0; v < kVectors; ++v) sums[v] += x[row] * load(matrix + row * width + first + v * kLanes);
  }
  for (int v = 0; v < kVectors; ++v) store(product + first + v * kLanes, sums[v]);
}

void multiply(const float* x, const float* matrix, int rows, std::int64_t width, float* product) {
  std::int64_t k = 0;
  for (; k + 6 * kLanes <= width; k += 6 * kLanes) multiply_strip<6>(x, matrix, rows, width, k, product);
  for (; k + 2 * kLanes <= width; k += 2 * kLanes) multiply_strip<2>(x, matrix, rows, width, k, product);
  if (k < width) multiply_strip<1>(x, matrix, rows, width, k, product);
}

void add_outer(const float* left, const float* right, int rows, std::int64_t width, float* matrix) {
  for (int row = 0; row < rows; ++row) add_scaled(left[row], right, width, matrix + row * width);
}

}  // namespace

const SparseRowKernels sparse_rows_table{
    squared_error, add_normal_equations, split_squared, split_poisson, multiply, add_outer};

}  // namespace driftmf::kernels::DRIFTMF_LEVEL
