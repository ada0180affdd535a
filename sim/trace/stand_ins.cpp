#include "icsim/trace/stand_ins.hpp"

#include <algorithm>

namespace icsim::trace {

StandIns::StandIns(std::vector<std::size_t> present, std::size_t world_size)
    : present_(std::move(present)), world_size_(world_size) {
  for (const std::size_t rank : present_) ranks_like_.push_back({rank});
  for (std::size_t rank = 0; rank < world_size; ++rank) {
    if (!is_present(rank)) ranks_like_[place_of(rank)].push_back(rank);
  }
}

std::size_t StandIns::place_of(std::size_t rank) const {
  return std::max<std::ptrdiff_t>(std::ranges::upper_bound(present_, rank) - present_.begin() - 1, 0);
}

std::vector<std::size_t> StandIns::with_copies(const std::vector<std::size_t>& group) const {
  std::vector<std::size_t> all = group;
  if (present_.size() == world_size_) return all;
  const std::size_t lowest = std::ranges::min(group);
  std::vector<bool> is_taken(world_size_);
  for (std::size_t first = 0; first < world_size_; ++first) {
    if (is_taken[first]) continue;
    std::vector<std::size_t> copy;
    for (const std::size_t rank : group) {
      const std::size_t moved = copy.emplace_back(first + rank - lowest);
      // A shape that does not tile the job, such as the first and last stages of a pipeline, has no copies.
      if (moved >= world_size_ || is_taken[moved]) return group;
      is_taken[moved] = true;
    }
    const auto overlaps = [&](std::size_t rank) {
      return is_present(rank) || std::ranges::count(group, rank) > 0;
    };
    if (std::ranges::count(group, present_[place_of(first)]) > 0 && std::ranges::none_of(copy, overlaps))
      all.insert(all.end(), copy.begin(), copy.end());
  }
  return all;
}

std::vector<std::size_t> StandIns::with_like_pairs(std::size_t from, std::size_t to) const {
  const std::vector<std::size_t>& senders = ranks_like(from);
  const std::vector<std::size_t>& receivers = ranks_like(to);
  if (!is_present(from) || !is_present(to) || senders.size() != receivers.size()) return {from, to};
  std::vector<std::size_t> pairs;
  for (std::size_t i = 0; i < senders.size(); ++i) pairs.insert(pairs.end(), {senders[i], receivers[i]});
  return pairs;
}

}  // namespace icsim::trace
