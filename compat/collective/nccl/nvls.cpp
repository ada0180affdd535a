#include <algorithm>
#include <cmath>
#include <memory>

#include "icsim/collective/nccl/forest.hpp"

namespace icsim::nccl {
namespace {

constexpr double largest_chunk = 128 << 10;

/// `size` is for one head of one channel. Smaller messages get smaller chunks, so that the pipeline fills.
double chunk_for(double size, std::size_t islands) {
  const std::array<double, 3> least_chunks =
      islands == 1 ? std::array{64.0, 8.0, 2.0} : std::array{4.0, 1.0, 0.0};
  double chunk = largest_chunk;
  for (const double least : least_chunks) chunk /= size < least * chunk ? 2 : 1;
  return islands >= 4 ? std::min(chunk, largest_chunk / 2) : chunk;
}

Tree tree_for(Op op) {
  if (op == Op::all_reduce) return Tree::merge_then_multicast;
  return op == Op::all_gather ? Tree::multicast_from_head : Tree::merge_to_head;
}

}  // namespace

/// Each head has the switch sum its part and copy the result to all. Across islands, like heads are joined by
/// the two trees in between.
Plan plan_nvls(const Request& request, const Choice& choice) {
  const Layout& layout = request.layout;
  const bool spans = layout.islands.size() > 1;
  const std::size_t heads = request.op() == Op::all_reduce ? choice.heads : request.ranks();
  const double streams = as_real(choice.channels * heads);
  const double each = request.collective.size.real() / streams;
  const double chunk = std::min(each, chunk_for(each, layout.islands.size()));
  const double chunks = each > 0 ? std::ceil(each / chunk) : 1;

  Plan plan = start_plan(spans ? "nvls_tree" : "nvls", choice);
  // A block copies its chunks for all heads into the shared buffer, and the results back out.
  plan.kernel = {.transport = Transport::nvls,
                 .slices = chunks,
                 .staged = at_least(chunk * as_real(heads) * (request.op() == Op::all_reduce ? 2 : 1))};

  Forest forest(layout, choice.protocol);
  forest.add_island_trees(2 * heads, heads);
  Connections connections(choice.protocol);
  for (const Forest::Direction direction : {Forest::Direction::up, Forest::Direction::down})
    forest.add_flow(direction, (each - chunk) * streams, connections);

  const Effort each_level{.slices = 1};
  forest.add_first_chunk(Forest::Direction::up, chunk * streams, each_level, plan);
  plan.phases.push_back(
      {one_round([&layout, heads, whole = request.whole(), tree = tree_for(request.op()),
                  between = chunks > 1 ? connections.messages() : Messages()](Messages& messages) {
         for (const Ranks& island : layout.islands) {
           for (std::size_t head = 0; head < heads && island.size() > 1; ++head)
             messages.push_back({.from = island[head],
                                 .to = island[head],
                                 .piece = whole.part(head, heads),
                                 .tree = tree,
                                 .group = &island});
         }
         messages.insert(messages.end(), between.begin(), between.end());
       }),
       {.local_hops = 1, .slices = chunks * as_real(heads), .moved = at_least(each * as_real(heads))}});
  forest.add_first_chunk(Forest::Direction::down, chunk * streams, each_level, plan);
  return plan;
}

}  // namespace icsim::nccl
