#include "icsim/network/components/batch.hpp"

#include <algorithm>

namespace icsim::components {

void Batch::survey(Footprints& footprints) {
  if (hops > 0) return;
  for (const Stream& stream : streams) {
    if (!moves(stream)) continue;
    const Footprint& footprint = footprints.of(*stream.route);
    hops += footprint.hops;
    resources.insert(resources.end(), footprint.resources.begin(), footprint.resources.end());
  }
  std::ranges::sort(resources);
  resources.erase(std::unique(resources.begin(), resources.end()), resources.end());
  resources.shrink_to_fit();
}

}  // namespace icsim::components
