// Storage for long arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace driftmf {

/// Aligned to a cache line, and on huge pages when large, since rows are visited at random.
void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { free_aligned(memory, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// A vector that leaves new numbers uninitialized unless given a value: Buffer<float>(n, 0.0F).
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

/// The floats in a row for the kernels: its entries, and zeros up to a whole number of vector lanes.
constexpr std::int64_t padded_width(int entries) { return (entries + std::int64_t{7}) / 8 * 8; }

/// Row-major floats.
struct Matrix {
  Matrix() = default;
  Matrix(std::int64_t row_count, std::int64_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count, 0.0F) {}

  static Matrix uninitialized(std::int64_t rows, std::int64_t columns) {
    Matrix matrix;
    matrix.rows = rows;
    matrix.columns = columns;
    matrix.values.resize(rows * columns);
    return matrix;
  }

  /// Any numbers, row by row.
  template <class Values>
  static Matrix of(const Values& values, std::int64_t columns) {
    Matrix matrix = uninitialized(std::ssize(values) / columns, columns);
    std::ranges::transform(values, matrix.values.begin(),
                           [](auto value) { return static_cast<float>(value); });
    return matrix;
  }

  [[nodiscard]] bool empty() const { return rows == 0; }
  [[nodiscard]] float* row(std::int64_t index) { return values.data() + index * columns; }
  [[nodiscard]] const float* row(std::int64_t index) const { return values.data() + index * columns; }

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Buffer<float> values;
};

/// For the odd product outside the kernels.
inline double dot(const float* left, const float* right, std::int64_t length) {
  double sum = 0;
  for (std::int64_t k = 0; k < length; ++k) sum += static_cast<double>(left[k]) * right[k];
  return sum;
}

/// Turns counts, with one spare entry at the end, into CSR offsets.
inline void counts_to_offsets(std::span<std::int64_t> counts) {
  std::int64_t total = 0;
  for (std::int64_t& entry : counts) total += std::exchange(entry, total);
}

/// The CSR offsets of rows with these lengths, and back.
inline Buffer<std::int64_t> offsets_of(Buffer<std::int64_t> lengths) {
  lengths.push_back(0);
  counts_to_offsets(lengths);
  return lengths;
}
inline Buffer<std::int64_t> lengths_of(std::span<const std::int64_t> start) {
  Buffer<std::int64_t> lengths(start.size() - 1);
  std::transform(start.begin() + 1, start.end(), start.begin(), lengths.begin(), std::minus{});
  return lengths;
}

}  // namespace driftmf
