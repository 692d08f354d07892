#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace driftmf {

/// Moves each id's rows to where an update put that id. New ids get zeros.
class RowMover {
 public:
  /// `new_index` is as in a Change, and there are now `ids` in all.
  RowMover(std::span<const std::int32_t> new_index, std::int64_t ids, const Context& context);

  /// An id had `old_rows`, and now has `rows`, of which the later ones are zero.
  [[nodiscard]] Matrix operator()(const Matrix& old, std::int64_t old_rows = 1, std::int64_t rows = 1) const;

 private:
  Buffer<std::int32_t> old_index_;
  const Context& context_;
};

}  // namespace driftmf
