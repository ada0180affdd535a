#include "icsim/software/chain.hpp"

#include <algorithm>

namespace icsim {

bool Chain::has_edges() const {
  return std::ranges::any_of(streams, [](const Stream& stream) { return !stream.follows.empty(); });
}

std::vector<std::vector<Chain::Edge>> Chain::followers() const {
  std::vector<std::vector<Edge>> all(streams.size());
  for (std::uint32_t i = 0; i < streams.size(); ++i) {
    for (const Edge& edge : streams[i].follows) {
      if (kind_of(edge.stream).phase == kind_of(i).phase) all[edge.stream].push_back({i, edge.lead});
    }
  }
  return all;
}

Chain Chain::side_by_side(std::size_t count) const {
  Chain all{kinds, {}, copies * count};
  all.streams.reserve(streams.size() * count);
  for (std::size_t copy = 0; copy < count; ++copy) {
    for (const Stream& stream : streams) {
      for (Edge& edge : all.streams.emplace_back(stream).follows)
        edge.stream += static_cast<std::uint32_t>(copy * streams.size());
    }
  }
  return all;
}

}  // namespace icsim
