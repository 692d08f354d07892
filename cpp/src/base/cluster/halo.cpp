#include "base/cluster/halo.hpp"

namespace driftmf {
namespace {

template <class T>
std::span<T> part_of(T* values, std::span<const std::int64_t> start, int process, std::int64_t width = 1) {
  return {values + start[process] * width, values + start[process + 1] * width};
}

}  // namespace

template <class Wanted, class User>
void Halo::invite(std::span<const Wanted> wanted, const User& user_of, const Partition& partition) {
  const Shards& shards = *shards_;
  own_users_ = partition.start[shards.own() + 1] - partition.first;
  place_.assign(partition.start.back(), 0);
  for (const Wanted& entry : wanted) place_[user_of(entry)] = 1;

  Buffer<std::int32_t> guests;  // Each as its own process knows it.
  for (int process = 0; process < shards.count(); ++process) {
    const std::size_t before = guests.size();
    for (std::int64_t user = partition.start[process]; user < partition.start[process + 1]; ++user) {
      const auto at_home = static_cast<std::int32_t>(user - partition.start[process]);
      if (process == shards.own()) {
        place_[user] = at_home;
      } else if (place_[user] != 0) {
        place_[user] = static_cast<std::int32_t>(own_users_ + std::ssize(guests));
        guests.push_back(at_home);
      }
    }
    guest_start_.push_back(static_cast<std::int64_t>(guests.size() - before));
  }
  lent_start_ = shards.arrivals(guest_start_);
  guest_start_.push_back(0);
  counts_to_offsets(guest_start_);
  lent_ =
      shards.deal<std::int32_t>([&](int process) { return part_of(guests.data(), guest_start_, process); });
}

Halo::Halo(std::span<const std::int32_t> wanted, const Partition& partition, const Shards& shards)
    : shards_(shards.alone() ? nullptr : &shards) {
  if (shards_ != nullptr) invite(wanted, std::identity(), partition);
}

Halo::Halo(std::span<const Entry> wanted, const Partition& partition, const Shards& shards)
    : shards_(shards.alone() ? nullptr : &shards) {
  if (shards_ != nullptr) invite(wanted, std::mem_fn(&Entry::index), partition);
}

void Halo::fetch(const float* rows, std::int64_t stride, std::int64_t width, float* into) const {
  constexpr std::int64_t kAhead = 16;
  if (shards_ == nullptr) return;
  const std::int64_t lent = std::ssize(lent_);
  packed_.resize(lent * width);
  for (std::int64_t at = 0; at < lent; ++at) {
    const float* later = rows + lent_[std::min(at + kAhead, lent - 1)] * stride;
    __builtin_prefetch(later);
    __builtin_prefetch(later + width - 1);
    std::copy_n(rows + lent_[at] * stride, width, &packed_[at * width]);
  }
  shards_->exchange([&](int process) { return part_of(packed_.data(), lent_start_, process, width); },
                    [&](int process) { return part_of(into, guest_start_, process, width); });
}

void Halo::extend(SparseRows& rows) const {
  if (shards_ == nullptr) return;
  Buffer<std::int64_t> lengths;
  Buffer<Entry> entries;
  std::vector<std::int64_t> entry_start{0};
  for (int process = 0; process < shards_->count(); ++process) {
    for (const std::int32_t user : part_of(lent_.data(), lent_start_, process)) {
      lengths.push_back(std::ssize(rows.row(user)));
      entries.insert(entries.end(), rows.row(user).begin(), rows.row(user).end());
    }
    entry_start.push_back(std::ssize(entries));
  }
  lengths = shards_->deal<std::int64_t>([&](int to) { return part_of(lengths.data(), lent_start_, to); });
  entries = shards_->deal<Entry>([&](int to) { return part_of(entries.data(), entry_start, to); });

  rows.start.resize(own_users_ + 1);
  rows.entries.resize(rows.start.back());
  for (const std::int64_t length : lengths) rows.start.push_back(rows.start.back() + length);
  rows.entries.insert(rows.entries.end(), entries.begin(), entries.end());
}

}  // namespace driftmf
