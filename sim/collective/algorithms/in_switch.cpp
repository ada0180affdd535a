#include "icsim/collective/scatter.hpp"

namespace icsim {
namespace {

/// Gives one round with a switch tree for each part, headed by the member that owns the part.
Schedule trees(Tree shape, const Ranks& members, const std::vector<Piece>& parts) {
  return one_round([shape, group = std::make_shared<const Ranks>(members), parts](Messages& messages) {
    for (std::size_t i = 0; i < parts.size() && group->size() > 1; ++i) {
      messages.push_back(
          {.from = (*group)[i], .to = (*group)[i], .piece = parts[i], .tree = shape, .group = group.get()});
    }
  });
}

Scatter switch_step(const Ranks& members, const std::vector<Piece>& parts) {
  return {trees(Tree::merge_to_head, members, parts), trees(Tree::multicast_from_head, members, parts)};
}

}  // namespace

/// With NVLS, the switch sums each part for its owner, and copies the owner's result to all. In one island
/// the two steps are a single stream. With several islands, a ring along each rail runs between the steps.
Schedule plan_in_switch(const Request& request) {
  const Layout& layout = request.layout;
  // Where only the first level of a domain's switches reduces, each of those switches has an island.
  if (layout.by_switch && !has_root(request.op()))
    return plan_in_switch({request.collective, *layout.by_switch});
  if (!layout.islands_reduce || (has_root(request.op()) && layout.islands.size() > 1)) {
    reject(request.collective.algorithm.at,
           "algorithm: 'nvls' needs a switch that reduces and has links to every GPU of a domain, and for "
           "broadcast and reduce a single domain; use ring or direct");
  }
  if (has_root(request.op())) {
    Ranks members = layout.ranks;
    std::swap(members.front(), members[request.collective.root]);
    return trees(request.op() == Op::reduce ? Tree::merge_to_head : Tree::multicast_from_head, members,
                 {request.whole()});
  }
  if (request.op() == Op::all_reduce && layout.islands.size() == 1) {
    return trees(Tree::merge_then_multicast, layout.ranks, request.whole().split(request.ranks()));
  }
  return schedule_for(request.op(), over_islands(request, switch_step));
}

}  // namespace icsim
