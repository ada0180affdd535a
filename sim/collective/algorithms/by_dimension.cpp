#include <algorithm>

#include "icsim/collective/scatter.hpp"

namespace icsim {
namespace {

Level rings_along(const Layout& layout, std::size_t dimension, bool rises) {
  std::size_t stride = 1;
  for (std::size_t before = 0; before < dimension; ++before) stride *= layout.torus_shape[before];
  const std::size_t side = layout.torus_shape[dimension];
  Level level{ring_step};
  for (const std::size_t origin : layout.ranks) {
    if (origin / stride % side != 0) continue;
    Ranks& ring = level.groups.emplace_back();
    for (std::size_t step = 0; step < side; ++step) ring.push_back(origin + step * stride);
    if (!rises) std::ranges::reverse(ring);
  }
  return level;
}

}  // namespace

/// Plans rings along one dimension of a torus after another. The data is split evenly over the ports, and
/// each share starts on its own port, so all ports work at once.
Schedule plan_by_dimension(const Request& request) {
  const std::size_t dimensions = request.layout.torus_shape.size();
  if (dimensions == 0 && request.ranks() > 1) {
    reject(request.collective.algorithm.at,
           "algorithm: 'torus' needs all the GPUs of a torus; use ring or hierarchical");
  }
  std::vector<Scatter> slices;
  for (std::size_t port = 0; port < 2 * dimensions; ++port) {
    std::vector<Level> levels;
    for (std::size_t i = 0; i < dimensions; ++i)
      levels.push_back(rings_along(request.layout, (port / 2 + i) % dimensions, port % 2 == 0));
    slices.push_back(nest(levels, request.whole().part(port, 2 * dimensions), request.ranks()));
  }
  return schedule_for(request.op(),
                      slices.empty() ? nest({}, request.whole(), 1) : combine(std::move(slices)));
}

}  // namespace icsim
