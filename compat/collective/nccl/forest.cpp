#include "icsim/collective/nccl/forest.hpp"

#include <algorithm>

#include "icsim/collective/pipeline.hpp"

namespace icsim::nccl {

void Forest::add_edge(std::size_t level, std::size_t child, std::size_t parent, double share,
                      std::size_t tree) {
  if (level >= levels_.size()) levels_.resize(level + 1);
  levels_[level].push_back({child, parent, share, tree});
}

void Forest::add_island_trees(std::size_t channels, std::size_t rails) {
  const std::vector<Ranks>& islands = layout_.islands;
  const std::array<Pipeline, 2> trees = double_tree(islands.size());
  const std::size_t distinct = std::min(channels, 2 * rails);
  for (std::size_t channel = 0; channel < distinct; ++channel) {
    const Pipeline& tree = trees.at(channel / rails);
    const std::size_t rail = channel % rails;
    for (std::size_t island = 0; island < islands.size(); ++island) {
      if (tree.depth(island) > 0)
        add_edge(tree.depth(island) - 1, islands[island][rail], islands[tree.parent(island)][rail],
                 1 / as_real(distinct), 1 + channel / rails);
    }
  }
}

void Forest::add_edges(const std::vector<Edge>& edges, Direction direction, double bytes,
                       Connections& connections) {
  const bool rises = direction == Direction::up;
  for (const Edge& edge : edges)
    connections.add(rises ? edge.child : edge.parent, rises ? edge.parent : edge.child, bytes * edge.share,
                    edge.tree);
}

void Forest::add_first_chunk(Direction direction, double bytes, const Effort& each_level, Plan& plan) const {
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const std::vector<Edge>& edges = levels_[direction == Direction::up ? levels_.size() - 1 - i : i];
    Connections connections(protocol_);
    add_edges(edges, direction, bytes, connections);
    const auto crossings = std::ranges::count_if(edges, [&](const Edge& edge) {
      return layout_.island_of[edge.child] != layout_.island_of[edge.parent];
    });
    Effort effort = each_level;
    effort.network_hops = static_cast<double>(crossings) / as_real(edges.size());
    effort.local_hops = 1 - effort.network_hops;
    plan.phases.push_back({repeated(connections.messages(), 1), effort});
  }
}

void Forest::add_flow(Direction direction, double bytes, Connections& connections) const {
  for (const std::vector<Edge>& edges : levels_) add_edges(edges, direction, bytes, connections);
}

Effort Forest::flow_effort(double chunks, Bytes moved) const {
  const bool spans = layout_.islands.size() > 1;
  // A slot is free again after a hop there and a hop back.
  return {.local_hops = spans ? 0.0 : 1.0,
          .network_hops = spans ? 1.0 : 0.0,
          .passes = 2 * chunks / window_slots,
          .slices = chunks,
          .moved = moved};
}

}  // namespace icsim::nccl
