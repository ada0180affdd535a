#pragma once

#include "icsim/collective/request.hpp"

// All-reduce, reduce-scatter and all-gather are made of the same two halves, which algorithms build from
// these.
namespace icsim {

struct Scatter {
  /// Leaves each rank with the sum of its own part.
  Schedule reduce;
  /// Gives every rank every part.
  Schedule gather;
  /// By rank.
  std::vector<std::vector<Piece>> parts;
};

/// Scatters among `members`, whose parts are given in the same order. It leaves Scatter::parts empty.
using ScatterStep = Scatter (*)(const Ranks& members, const std::vector<Piece>& parts);
Scatter ring_step(const Ranks& members, const std::vector<Piece>& parts);

/// Groups that each scatter what their members hold, all at once.
struct Level {
  ScatterStep step;
  std::vector<Ranks> groups;
};
/// Each level scatters the parts that the one before left. Of a group larger than the smallest of its level,
/// the members beyond that size get no part.
Scatter nest(const std::vector<Level>& levels, Piece whole, std::size_t ranks);
/// Inside the islands by `local`, then by a ring along each rail. Islands of unequal size serve all-reduce
/// alone, so for the other operations they count as one.
Scatter over_islands(const Request& request, ScatterStep local);

/// Scatters of separate data, at once.
Scatter combine(std::vector<Scatter> scatters);
Schedule schedule_for(Op op, Scatter scatter);

}  // namespace icsim
