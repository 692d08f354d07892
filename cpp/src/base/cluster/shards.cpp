#include "base/cluster/shards.hpp"

#include "base/machine.hpp"
#include "base/text.hpp"
#include "driftmf/error.hpp"

namespace driftmf {

Shards::Shards(Cluster cluster) : cluster_(std::move(cluster)) {
  if (own() < 0 || own() >= count())
    throw OptionError(concat("a cluster of ", count(), " has no process ", own()));
  if (!alone() && !cluster_.exchange) throw OptionError("a cluster of several processes needs an exchange");
  if (cluster_.sharing_memory < 1 || cluster_.sharing_cores < 1)
    throw OptionError("sharing_memory and sharing_cores count this process too, so they are at least 1");
}

std::int64_t Shards::before(std::int64_t value) const {
  const std::vector<std::int64_t> all = collect(value);
  return std::accumulate(all.begin(), all.begin() + own(), std::int64_t{0});
}

std::vector<std::int64_t> Shards::arrivals(std::span<const std::int64_t> sent) const {
  std::vector<std::int64_t> start(count() + 1);
  start[own()] = sent[own()];
  exchange([&](int process) { return sent.subspan(process, 1); },
           [&](int process) { return std::span(&start[process], 1); });
  counts_to_offsets(start);
  return start;
}

void Shards::require_same(std::string_view bytes, std::string_view complaint) const {
  if (alone()) return;
  const std::vector<std::size_t> hashes = collect(std::hash<std::string_view>()(bytes));
  if (std::ranges::count(hashes, hashes.front()) != count()) throw OptionError(std::string(complaint));
}

void Shards::require_memory(double bytes, std::string_view job, std::string_view remedy) const {
  const int sharing = cluster_.sharing_memory;
  driftmf::require_memory(
      bytes * sharing, sharing == 1 ? concat(job) : concat(job, " in ", sharing, " processes on one machine"),
      remedy);
  wait_for_all();  // Or one would count what another has begun to take.
}

}  // namespace driftmf
