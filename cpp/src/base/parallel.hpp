// The only door to OpenMP. Work is cut into tasks by its size alone, never by the number of
// threads, so that results do not depend on it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "base/cluster/shards.hpp"
#include "driftmf/monitor.hpp"

namespace driftmf {

class StageStore;

/// The threads, processes, monitor and checkpoints of one call into the library. Use it on the calling thread
/// only.
class Context {
 public:
  /// 0 threads means all that the process may use.
  explicit Context(int threads = 0, Monitor monitor = {}, Cluster cluster = {});

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const Shards& shards() const { return shards_; }
  /// Null without checkpoints.
  [[nodiscard]] StageStore* stages() const { return stages_; }

  /// Null suits trial fits, which share their stages' names with the real one.
  [[nodiscard]] Context with_stages(StageStore* stages) const;
  /// For work that each process does by itself, without checkpoints.
  [[nodiscard]] Context alone() const { return Context(threads_, monitor_); }

  /// Throws Cancelled if the caller wants a stop. Cheap, and parallel loops do it themselves.
  void poll() const;
  void report(std::string_view stage, std::int64_t done, std::int64_t total) const;

 private:
  Shards shards_;
  int threads_;
  Monitor monitor_;
  StageStore* stages_ = nullptr;
  mutable std::chrono::steady_clock::time_point last_poll_;
};

/// Scratch for each thread, on cache lines of its own.
template <class T>
class PerThread {
 public:
  explicit PerThread(const Context& context, const T& initial = {})
      : slots_(context.threads(), Slot{initial}) {}
  T& operator[](int thread) { return slots_[thread].value; }

 private:
  struct alignas(128) Slot {
    T value;
  };
  std::vector<Slot> slots_;
};

/// Runs body(task, thread) for each task in [0, tasks), with thread < context.threads() and denormals
/// flushed to zero. Tasks start in order. An exception stops the loop and is thrown again here.
/// Loops do not nest.
void parallel_for(const Context& context, std::int64_t tasks,
                  const std::function<void(std::int64_t, int)>& body);

/// Runs body(begin, end, thread) over [0, size) in chunks of `grain`.
template <class Body>
void parallel_chunks(const Context& context, std::int64_t size, std::int64_t grain, const Body& body) {
  parallel_for(context, (size + grain - 1) / grain, [&](std::int64_t chunk, int thread) {
    body(chunk * grain, std::min(size, (chunk + 1) * grain), thread);
  });
}

/// Runs body(index) for each index in [0, size).
template <class Body>
void parallel_each(const Context& context, std::int64_t size, std::int64_t grain, const Body& body) {
  parallel_chunks(context, size, grain, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
    for (std::int64_t index = begin; index < end; ++index) body(index);
  });
}

/// The sum of body(begin, end, thread) over the chunks, added in their order.
template <class Body>
double parallel_sum(const Context& context, std::int64_t size, std::int64_t grain, const Body& body) {
  std::vector<double> sums((size + grain - 1) / grain);
  parallel_chunks(context, size, grain, [&](std::int64_t begin, std::int64_t end, int thread) {
    sums[begin / grain] = body(begin, end, thread);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Runs body(begin, end, sums) over chunks of [0, size), each adding to `count` zeros of its own,
/// and adds those up in order.
template <class Body>
std::vector<double> parallel_sums(const Context& context, std::int64_t size, std::int64_t grain,
                                  std::int64_t count, const Body& body) {
  std::vector<std::vector<double>> parts((size + grain - 1) / grain);
  parallel_chunks(context, size, grain, [&](std::int64_t begin, std::int64_t end, int /*thread*/) {
    std::vector<double>& part = parts[begin / grain];
    part.resize(count);
    body(begin, end, part.data());
  });
  std::vector<double> sums(count);
  for (const std::vector<double>& part : parts) {
    for (std::int64_t k = 0; k < count; ++k) sums[k] += part[k];
  }
  return sums;
}

/// Cuts [0, start.size() - 1) into runs of about `rows` rows each, for parallel loops over skewed CSR rows.
std::vector<std::int64_t> balanced_runs(std::span<const std::int64_t> start, std::int64_t rows);

/// Runs body(begin, end, thread) over the owners of a CSR in runs of about equal work, and sums what it
/// returns.
template <class Body>
double sum_over_runs(const Context& context, std::span<const std::int64_t> start, const Body& body) {
  const std::vector<std::int64_t> runs = balanced_runs(start, 1 << 13);
  return parallel_sum(context, std::ssize(runs) - 1, 1,
                      [&](std::int64_t run, std::int64_t /*end*/, int thread) {
                        return body(runs[run], runs[run + 1], thread);
                      });
}

/// Runs body(owner, thread) for each owner of a CSR, in tasks of about equal work.
template <class Body>
void parallel_owners(const Context& context, std::span<const std::int64_t> start, const Body& body) {
  const std::vector<std::int64_t> runs = balanced_runs(start, 1 << 14);
  parallel_for(context, std::ssize(runs) - 1, [&](std::int64_t run, int thread) {
    for (std::int64_t owner = runs[run]; owner < runs[run + 1]; ++owner) body(owner, thread);
  });
}

}  // namespace driftmf
