// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/matching.hpp"

namespace icsim::trace {

/// A rank that has no file is taken to be like its *stand-in*: the nearest rank below it that has one, or
/// else the first that has. It computes when that one does, and its process groups run what that one's do.
class StandIns {
 public:
  /// `present` are the ranks that are replayed from their own files, in order.
  StandIns(std::vector<std::size_t> present, std::size_t world_size);

  /// Gives a present rank, and then those that it stands for.
  const std::vector<std::size_t>& ranks_like(std::size_t rank) const { return ranks_like_[place_of(rank)]; }
  /// Gives a group's ranks, and then those of each *copy* of it: a group of the same shape, with no present
  /// rank, that one of its members stands for. With rank 0 of 16, the group 0 to 7 has the copy 8 to 15.
  std::vector<std::size_t> with_copies(const std::vector<std::size_t>& group) const;
  /// Gives a message's sender and receiver, and then each pair that those two stand for.
  std::vector<std::size_t> with_like_pairs(std::size_t from, std::size_t to) const;

 private:
  std::size_t place_of(std::size_t rank) const;
  bool is_present(std::size_t rank) const { return present_[place_of(rank)] == rank; }

  std::vector<std::size_t> present_;
  std::size_t world_size_;
  std::vector<std::vector<std::size_t>> ranks_like_;
};

}  // namespace icsim::trace
