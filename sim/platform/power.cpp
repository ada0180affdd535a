#include "icsim/platform/power.hpp"

#include <algorithm>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {

std::size_t Power::nodes_within(Watts limit) const {
  return static_cast<std::size_t>(std::max(0.0, (limit - overhead) / node + 1e-9));
}

Power read_power_map(const Node& map) {
  using Keys = Schema<Power>;
  static const Keys schema("a platform's power",
                           {Keys::required({"node", "what one node draws", &Power::node, read_power}),
                            {"overhead", "what the rest draws, once", &Power::overhead, read_power},
                            {"budget", "the most that all may draw", &Power::budget, read_power}});
  const Power power = schema.read(map);
  if (power.node == Watts()) reject(map.location_of("node"), "node: give a power above 0");
  return power;
}

}  // namespace icsim
