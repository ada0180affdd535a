#include "icsim/collective/scatter.hpp"

namespace icsim {

/// A ring in each island scatters the data, so that every rail carries only its own part between islands.
Schedule plan_hierarchical(const Request& request) {
  return schedule_for(request.op(), over_islands(request, ring_step));
}

}  // namespace icsim
