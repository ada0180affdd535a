#include <algorithm>
#include <bit>
#include <cmath>

#include "icsim/collective/nccl/forest.hpp"

namespace icsim::nccl {
namespace {

using enum Forest::Direction;

/// With LL128, a small message gets small chunks, so that the pipeline still fills.
double tree_chunk(const Request& request, const Choice& choice) {
  double chunk = slot_payload.of(choice.protocol).real();
  if (choice.protocol != Protocol::ll128) return chunk;
  const std::size_t islands = request.layout.islands.size();
  const double ranks_each = as_real(request.ranks()) / as_real(islands);
  const double depth = (as_real(std::bit_width(islands)) + 0.1 * ranks_each) / ranks_each;
  const auto chunks = [&] {
    return std::floor(request.collective.size.real() / (as_real(choice.channels) * chunk));
  };
  while (chunks() < depth * 64 && chunk > 131'072) chunk /= 2;
  while (chunks() < depth * 16 && chunk > 32'768) chunk /= 2;
  return chunk;
}

void add_chain(const Ranks& order, std::size_t start, std::size_t first_level, double share, Forest& forest) {
  for (std::size_t i = 1; i < order.size(); ++i)
    forest.add_edge(first_level + i - 1, order[(start + i) % order.size()],
                    order[(start + i - 1) % order.size()], share);
}

void add_phases(const Request& request, const Choice& choice, const Forest& forest, double chunk,
                std::initializer_list<Forest::Direction> directions, Plan& plan) {
  const double channels = as_real(choice.channels);
  const double each = request.collective.size.real() / channels;
  const double first = std::min(each, chunk);
  const double chunks = std::max(1.0, std::ceil(each / chunk));
  plan.kernel->slices = chunks + as_real(forest.height() * directions.size());
  for (const Forest::Direction direction : directions) {
    forest.add_first_chunk(direction, first * channels, {.slices = 1, .moved = at_least(first)}, plan);
    if (direction != *directions.begin() || chunks == 1) continue;
    Connections connections(choice.protocol);
    for (const Forest::Direction way : directions)
      forest.add_flow(way, (each - first) * channels, connections);
    plan.phases.push_back(
        {repeated(connections.messages(), 1),
         forest.flow_effort(chunks - 1, at_least((each - first) * as_real(directions.size())))});
  }
}

}  // namespace

/// The two trees join islands, and each island's GPUs hang in a chain below the one on the channel's rail.
Plan plan_tree(const Request& request, const Choice& choice) {
  const Layout& layout = request.layout;
  Forest forest(layout, choice.protocol);
  forest.add_island_trees(choice.channels, layout.smallest_island());
  const std::size_t first_level = forest.height();
  const std::size_t chains = std::min(choice.channels, layout.rings.size());
  for (std::size_t chain = 0; chain < chains; ++chain) {
    const bool spans = layout.islands.size() > 1;
    for (const Ranks& island : layout.islands)
      add_chain(spans ? island : layout.rings[chain], spans ? chain : 0, first_level, 1 / as_real(chains),
                forest);
  }
  Plan plan = start_plan("double_tree", choice);
  add_phases(request, choice, forest, tree_chunk(request, choice), {up, down}, plan);
  return plan;
}

Plan plan_chain(const Request& request, const Choice& choice) {
  const bool reduces = request.op() == Op::reduce;
  Forest forest(request.layout, choice.protocol);
  const std::size_t chains = std::min(choice.channels, request.layout.rings.size());
  for (std::size_t chain = 0; chain < chains; ++chain) {
    Ranks ring = request.layout.rings[chain];
    if (reduces) std::ranges::reverse(ring);
    const auto root =
        static_cast<std::size_t>(std::ranges::find(ring, request.collective.root) - ring.begin());
    add_chain(ring, root, 0, 1 / as_real(chains), forest);
  }
  Plan plan = start_plan("ring", choice);
  add_phases(request, choice, forest, slot_payload.of(choice.protocol).real(), {reduces ? up : down}, plan);
  return plan;
}

}  // namespace icsim::nccl
