#include "data/row_mover.hpp"

#include <algorithm>

namespace driftmf {

RowMover::RowMover(std::span<const std::int32_t> new_index, std::int64_t ids, const Context& context)
    : old_index_(ids, -1), context_(context) {
  for (std::int32_t id = 0; id < std::ssize(new_index); ++id) old_index_[new_index[id]] = id;
}

Matrix RowMover::operator()(const Matrix& old, std::int64_t old_rows, std::int64_t rows) const {
  const std::int64_t kept = old_rows * old.columns;
  const std::int64_t size = rows * old.columns;
  Matrix moved = Matrix::uninitialized(std::ssize(old_index_) * rows, old.columns);
  parallel_chunks(
      context_, std::ssize(old_index_), 4096, [&](std::int64_t id, std::int64_t end, int /*thread*/) {
        for (std::int64_t run = 1; id < end; id += run) {
          const std::int64_t from = old_index_[id];
          for (run = 1; kept == size && from >= 0 && id + run < end && old_index_[id + run] == from + run;)
            ++run;
          float* to = moved.row(id * rows);
          float* const stop = to + run * size;
          if (from >= 0) to = std::copy_n(old.row(from * old_rows), run * kept, to);
          std::fill(to, stop, 0.0F);
        }
      });
  return moved;
}

}  // namespace driftmf
