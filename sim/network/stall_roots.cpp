#include "icsim/network/stall_roots.hpp"

#include <algorithm>
#include <unordered_map>

namespace icsim {

std::vector<ChannelId> nearest_roots(const Platform& platform, const Bundles& bundles,
                                     std::span<const ChannelId> stalled, std::span<const ChannelId> roots) {
  std::vector<ChannelId> found(stalled.size(), roots.front());
  if (roots.size() == 1) return found;
  std::unordered_map<DeviceId, std::vector<std::size_t>> inputs;
  for (std::size_t i = 0; i < stalled.size(); ++i)
    inputs[bundles.first_like(platform.channel(stalled[i]).to)].push_back(i);
  struct Step {
    ChannelId channel = 0;
    ChannelId root = 0;
  };
  std::vector<Step> steps;
  steps.reserve(roots.size() + stalled.size());
  for (const ChannelId root : roots) steps.push_back({root, root});
  for (std::size_t next = 0; next < steps.size(); ++next) {
    const Step step = steps[next];
    const auto waiting = inputs.find(bundles.first_like(platform.channel(step.channel).from));
    if (waiting == inputs.end()) continue;
    std::erase_if(waiting->second, [&](std::size_t i) {
      // No data goes back over the link that it came by.
      if (stalled[i] == Platform::opposite(step.channel) && bundles.width_of(stalled[i]) == 1) return false;
      steps.push_back({stalled[i], found[i] = step.root});
      return true;
    });
  }
  return found;
}

}  // namespace icsim
