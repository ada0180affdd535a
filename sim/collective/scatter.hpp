#pragma once

#include "icsim/collective/request.hpp"

// All-reduce, reduce-scatter and all-gather are made of the same two halves, which a Scatter holds.
// Reduce-scatter runs the first half, all-gather runs the second, and all-reduce runs both. Algorithms build
// their halves with the functions here.
namespace icsim {

struct Scatter {
  /// This half leaves each rank with the sum of its own part.
  Schedule reduce;
  /// This half gives every rank every part.
  Schedule gather;
  /// This lists the pieces that each rank owns.
  std::vector<std::vector<Piece>> parts;
};

/// Scatters among `members`, whose parts are given in the same order. It leaves Scatter::parts empty.
using ScatterStep = Scatter (*)(const Ranks& members, const std::vector<Piece>& parts);
Scatter ring_step(const Ranks& members, const std::vector<Piece>& parts);

/// A level is a set of groups that each scatter what their members hold, all at once.
struct Level {
  ScatterStep step;
  std::vector<Ranks> groups;
};
/// Runs levels one after another, so that each scatters the parts that the one before left. If a group is
/// larger than the smallest of its level, its members beyond that size get no part.
Scatter nest(const std::vector<Level>& levels, Piece whole, std::size_t ranks);
/// Scatters inside the islands by `local`, and then by a ring along each rail. Only all-reduce can use
/// islands of unequal size, so for the other operations such islands count as one.
Scatter over_islands(const Request& request, ScatterStep local);

/// Runs scatters of separate data at the same time.
Scatter combine(std::vector<Scatter> scatters);
Schedule schedule_for(Op op, Scatter scatter);

}  // namespace icsim
