// A loop that can be resumed. A resumed fit runs again from its beginning, and each stage jumps to where it
// was last written; all work is repeatable, so the result is the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace driftmf {

/// Gives a variable's memory. Asked for a size in bytes that is not negative, a vector first takes that size.
using Field = std::function<std::span<std::byte>(std::int64_t)>;

/// The variables that one round of a loop hands to the next: plain values, vectors of those, matrices, whose
/// shape must not change, and other Fields.
class Fields {
 public:
  template <class... Variables>
  static Fields of(Variables&&... variables) {  // NOLINT(*-missing-std-forward)
    Fields fields;
    (fields.add(variables), ...);
    return fields;
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void add(T& value) {
    all.emplace_back(
        [&value](std::int64_t /*size*/) { return std::as_writable_bytes(std::span(&value, 1)); });
  }
  template <class T, class Allocator>
  void add(std::vector<T, Allocator>& values) {
    static_assert(std::is_trivially_copyable_v<T>);
    all.emplace_back([&values](std::int64_t size) {
      if (size >= 0) values.resize(size / sizeof(T));
      return std::as_writable_bytes(std::span(values));
    });
  }
  void add(Matrix& matrix) {
    all.emplace_back(
        [&matrix](std::int64_t /*size*/) { return std::as_writable_bytes(std::span(matrix.values)); });
  }
  void add(const Fields& more) { all.insert(all.end(), more.all.begin(), more.all.end()); }

  std::vector<Field> all;
};

/// Where the stages of one fit are kept.
class StageStore {
 public:
  StageStore() = default;
  StageStore(const StageStore&) = delete;
  StageStore& operator=(const StageStore&) = delete;
  virtual ~StageStore() = default;

  /// Leaves the fields as they are if the stage was never written.
  virtual void restore(const std::string& stage, const Fields& fields) = 0;
  virtual void write_if_due(const std::string& stage, const Fields& fields) = 0;
};

class Stage {
 public:
  /// Restores the fields. No two stages of a fit have the same name; one with no name is never kept.
  Stage(const Context& context, std::string_view name, Fields fields)
      : store_(name.empty() ? nullptr : context.stages()), name_(name), fields_(std::move(fields)) {
    if (store_ != nullptr) store_->restore(name_, fields_);
  }

  /// Call it at the top of each round.
  void reached() const {
    if (store_ != nullptr) store_->write_if_due(name_, fields_);
  }

 private:
  StageStore* store_;
  std::string name_;
  Fields fields_;
};

}  // namespace driftmf
