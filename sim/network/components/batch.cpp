#include "icsim/network/components/batch.hpp"

#include <algorithm>

namespace icsim::components {

std::vector<TimedStream> Batch::moving() const {
  std::vector<TimedStream> all;
  all.reserve(streams.size());
  for (std::size_t i = 0; i < streams.size(); ++i) {
    if (moves(streams[i]))
      all.emplace_back(TimedStream{streams[i], wait_of(i, *streams[i].route)}).stream.tag = i;
  }
  return all;
}

void Batch::survey(Footprints& footprints) {
  if (hops > 0) return;
  const std::vector<TimedStream> all = moving();
  for (const TimedStream& timed : all) hops += footprints.of(*timed.stream.route).hops;
  moves_whole = all.size() == streams.size();
  resources = footprints.resources_of(all);
  resources.shrink_to_fit();
}

}  // namespace icsim::components
