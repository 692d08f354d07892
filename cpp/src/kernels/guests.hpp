// The Laplacian's links to users who are held by other processes, for one period.
#pragma once

#include "kernels/smoothing.hpp"

namespace driftmf::kernels {

/// Floats that may be read past the last guest's row.
inline constexpr int kGuestPadding = 8;

struct GuestTerms {
  Links links;  ///< Their neighbours are rows of `guests`.
  std::int64_t link_count;
  int period;
  const float* guests;
  const float* scale;
  std::int64_t width;
  float* out;  ///< Row r's entries for the period begin at r * stride.
  std::int64_t stride;
};

struct GuestKernels {
  /// out[row, j] += scale[j] * sum of weight * guests[neighbour, j] over the links that hold.
  void (*add)(const GuestTerms& terms, const std::int32_t* rows, std::int64_t count);
};

DRIFTMF_KERNEL_TABLE(GuestKernels, guests)

}  // namespace driftmf::kernels
