#include <bit>

#include "icsim/collective/pipeline.hpp"
#include "icsim/collective/request.hpp"

namespace icsim {
namespace {

/// Hangs the ranks after `before` and below `end` under `parent`, so that odd ranks are leaves.
void grow(Ranks& parents, std::size_t parent, std::size_t before, std::size_t end) {
  if (end - before < 2) return;
  const std::size_t top = before + std::bit_floor(end - before - 1);
  parents[top] = parent;
  grow(parents, top, before, top);
  grow(parents, top, top, end);
}

}  // namespace

std::array<Pipeline, 2> double_tree(std::size_t ranks) {
  Ranks first(ranks);
  grow(first, 0, 0, ranks);
  const auto counterpart = [ranks](std::size_t rank) {
    return ranks % 2 == 0 ? ranks - 1 - rank : (rank + 1) % ranks;
  };
  Ranks second(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) second[counterpart(rank)] = counterpart(first[rank]);

  return {Pipeline(first), Pipeline(second)};
}

/// Each tree carries half the data. A chunk starts down as soon as the root has its sum.
Schedule plan_double_tree(const Request& request) {
  const std::array<Pipeline, 2> trees = double_tree(request.ranks());
  std::vector<Schedule> flows;
  for (const std::size_t half : {0, 1}) {
    const Pipeline& tree = trees.at(half);
    const Piece piece = request.whole().part(half, 2);
    // A rank sends up to four chunks in a round: one in each tree upwards, and two down.
    const std::size_t chunks = request.chunks(piece.size * 4, 2 * tree.height());
    flows.push_back(tree.up(piece, chunks));
    flows.push_back(delayed(tree.down(piece, chunks), tree.height()));
  }
  return at_once(std::move(flows));
}

}  // namespace icsim
