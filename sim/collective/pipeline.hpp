#pragma once

#include <array>

#include "icsim/collective/schedule.hpp"

namespace icsim {

/// A tree over the ranks that moves data in chunks, one hop a round.
class Pipeline {
 public:
  /// Each rank's parent; the root is its own.
  explicit Pipeline(Ranks parents);

  std::size_t height() const { return height_; }
  std::size_t parent(std::size_t rank) const { return parents_[rank]; }
  std::size_t depth(std::size_t rank) const { return depths_[rank]; }
  /// The root has the sum of chunk i after round height - 1 + i.
  Schedule up(Piece piece, std::size_t chunks) const { return flow(piece, chunks, true); }
  Schedule down(Piece piece, std::size_t chunks) const { return flow(piece, chunks, false); }

 private:
  Schedule flow(Piece piece, std::size_t chunks, bool rises) const;

  Ranks parents_;
  Ranks depths_;
  std::size_t height_ = 0;
};

/// Two binary trees in which the leaves of one forward in the other.
std::array<Pipeline, 2> double_tree(std::size_t ranks);

}  // namespace icsim
