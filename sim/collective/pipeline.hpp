#pragma once

#include <array>

#include "icsim/collective/schedule.hpp"

namespace icsim {

/// A pipeline models a tree over the ranks that moves data in chunks, one hop in each round. With c chunks, a
/// tree of height h takes h + c - 1 rounds. A line of 8 ranks thus moves 4 chunks in 10 rounds.
class Pipeline {
 public:
  /// `parents` gives each rank's parent. The root is its own parent.
  explicit Pipeline(Ranks parents);

  std::size_t height() const { return height_; }
  std::size_t parent(std::size_t rank) const { return parents_[rank]; }
  std::size_t depth(std::size_t rank) const { return depths_[rank]; }
  /// Sums the data towards the root, which has the sum of chunk i after round height - 1 + i.
  Schedule up(Piece piece, std::size_t chunks) const { return flow(piece, chunks, true); }
  Schedule down(Piece piece, std::size_t chunks) const { return flow(piece, chunks, false); }

 private:
  Schedule flow(Piece piece, std::size_t chunks, bool rises) const;

  Ranks parents_;
  Ranks depths_;
  std::size_t height_ = 0;
};

/// Gives two binary trees such that the ranks which are leaves in one forward data in the other.
std::array<Pipeline, 2> double_tree(std::size_t ranks);

}  // namespace icsim
