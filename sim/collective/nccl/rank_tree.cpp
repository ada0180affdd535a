#include <algorithm>

#include "icsim/collective/nccl/streams.hpp"
#include "icsim/collective/pipeline.hpp"

namespace icsim::nccl {

std::size_t RankTree::add(std::size_t rank, std::size_t parent) {
  vertices.push_back({rank, parent});
  return vertices.size() - 1;
}

ChainWriter::Follows RankTree::write_up(double payload, std::vector<ChainWriter::Follows> inputs,
                                        ChainWriter& writer) const {
  inputs.resize(vertices.size());
  for (std::size_t i = vertices.size() - 1; i > 0; --i) {
    const auto [rank, parent] = vertices[i];
    inputs[parent].push_back({writer.add({rank, vertices[parent].rank}, payload, std::move(inputs[i]))});
  }
  return std::move(inputs.front());
}

std::vector<ChainWriter::Follows> RankTree::write_down(double payload, ChainWriter::Follows at_root,
                                                       ChainWriter& writer) const {
  std::vector<ChainWriter::Follows> sources{std::move(at_root)};
  for (const auto [rank, parent] : std::span(vertices).subspan(1))
    sources.push_back({{writer.add({vertices[parent].rank, rank}, payload, sources[parent])}});
  return sources;
}

RankTree island_tree(const Layout& layout, std::size_t which, std::size_t rail,
                     std::vector<std::size_t>& places) {
  const Pipeline shape = double_tree(layout.islands.size()).at(which);
  Ranks order(layout.ranks.begin(), layout.ranks.begin() + std::ssize(layout.islands));
  std::ranges::stable_sort(order, {}, [&](std::size_t island) { return shape.depth(island); });
  RankTree tree;
  places.assign(order.size(), 0);
  for (const std::size_t island : order)
    places[island] = tree.add(layout.islands[island][rail], places[shape.parent(island)]);
  return tree;
}

}  // namespace icsim::nccl
