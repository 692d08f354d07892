#include "base/cluster/partition.hpp"

#include "base/text.hpp"
#include "driftmf/error.hpp"

namespace driftmf {

Partition Partition::balanced(std::span<const std::int64_t> weight, const Shards& shards) {
  const std::int64_t users = std::ssize(weight);
  const int processes = shards.count();
  if (users < processes)
    throw DataError(concat("there are ", users, " users for ", processes, " processes; start fewer"));
  const std::int64_t total = std::accumulate(weight.begin(), weight.end(), std::int64_t{0});
  Partition partition{{0}};
  std::int64_t user = 0;
  std::int64_t passed = 0;
  for (int process = 1; process < processes; ++process) {
    const std::int64_t wanted = shards.share(total, process).begin;
    passed += weight[user++];
    while (users - user > processes - process && passed + weight[user] / 2 < wanted) passed += weight[user++];
    partition.start.push_back(user);
  }
  partition.start.push_back(users);
  partition.first = static_cast<std::int32_t>(partition.start[shards.own()]);
  return partition;
}

Route::Route(std::span<const std::int32_t> user, const Partition& partition, const Shards& shards)
    : shards_(shards), owner_(user.size()), start_(shards.count() + 1) {
  for (std::size_t row = 0; row < user.size(); ++row) ++start_[owner_[row] = partition.owner(user[row])];
  counts_to_offsets(start_);
}

}  // namespace driftmf
