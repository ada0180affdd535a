#include "icsim/platform/switch_tree.hpp"

#include <algorithm>

namespace icsim {
namespace {

/// For each member, its channel to `hub`; fewer if one has none.
std::vector<ChannelId> uplinks_to(const Platform& platform, DeviceId hub,
                                  const std::vector<DeviceId>& members) {
  std::vector<ChannelId> uplinks;
  for (const DeviceId member : members) {
    const std::vector<ChannelId>& exits = platform.channels_from(member);
    const auto up = std::ranges::find_if(
        exits, [&](ChannelId id) { return platform.channel(id).to == hub && platform.channel(id).live > 0; });
    if (up == exits.end()) break;
    uplinks.push_back(*up);
  }
  return uplinks;
}

}  // namespace

std::vector<Hops> switch_trees(const Platform& platform, Tree shape, const std::vector<DeviceId>& members,
                               DeviceId head) {
  std::vector<Hops> trees;
  for (const ChannelId from_head : platform.channels_from(head)) {
    const DeviceId hub = platform.channel(from_head).to;
    if (platform.device(hub).kind != DeviceKind::packet_switch || !platform.device(hub).reduces ||
        platform.channel(from_head).live == 0)
      continue;
    const std::vector<ChannelId> uplinks = uplinks_to(platform, hub, members);
    if (uplinks.size() < members.size()) continue;
    Hops& hops = trees.emplace_back();
    if (shape != Tree::multicast_from_head) {
      for (const ChannelId up : uplinks)
        hops.push_back({up, 0, hops.empty() ? Joint::continues : Joint::another_branch});
      hops.push_back({Platform::opposite(from_head), 0, Joint::next_tier});
    }
    if (shape != Tree::merge_to_head) {
      hops.push_back({from_head, 0, hops.empty() ? Joint::continues : Joint::next_tier_from_memory});
      for (const ChannelId up : uplinks)
        hops.push_back(
            {Platform::opposite(up), 0, up == uplinks.front() ? Joint::next_tier : Joint::another_branch});
    }
  }
  return trees;
}

}  // namespace icsim
