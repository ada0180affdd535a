#include "icsim/platform/switch_tree.hpp"

#include <algorithm>
#include <map>

#include "icsim/core/lists.hpp"

namespace icsim {
namespace {

/// Each level of a tree is the channels that lead up into it.
using Level = std::vector<ChannelId>;

bool merges(const Platform& platform, DeviceId id) {
  return platform.device(id).kind == DeviceKind::packet_switch && platform.device(id).reduces;
}

/// Gives a device's first working channel to a device that `is_wanted` accepts.
std::optional<ChannelId> uplink_of(const Platform& platform, DeviceId id, const auto& is_wanted) {
  const std::vector<ChannelId>& exits = platform.channels_from(id);
  const auto up = std::ranges::find_if(exits, [&](ChannelId out) {
    return platform.channel(out).live > 0 && is_wanted(platform.channel(out).to);
  });
  return up != exits.end() ? std::optional(*up) : std::nullopt;
}

/// Gives each member's channel to a switch that `is_wanted` accepts, or nothing if some member has none.
Level uplinks_of(const Platform& platform, const std::vector<DeviceId>& members, const auto& is_wanted) {
  Level uplinks;
  for (const DeviceId member : members) {
    const std::optional<ChannelId> up = uplink_of(platform, member, is_wanted);
    if (!up) return {};
    uplinks.push_back(*up);
  }
  return uplinks;
}

/// Gives the hops of a tree. Data is merged level by level up to the top and goes down to the head. It then
/// goes up from the head and is copied down level by level. `shape` picks either half, or both.
Hops hops_of(Tree shape, const std::vector<Level>& levels, const std::vector<ChannelId>& head_way) {
  Hops hops;
  const auto add_tier = [&](const Level& channels, bool descends) {
    for (const ChannelId up : channels) {
      const Joint joint = up != channels.front() ? Joint::another_branch
                          : hops.empty()         ? Joint::continues
                                                 : Joint::next_tier;
      hops.push_back({descends ? Platform::opposite(up) : up, 0, joint});
    }
  };
  if (shape != Tree::multicast_from_head) {
    for (const Level& level : levels) add_tier(level, false);
    for (auto up = head_way.rbegin(); up != head_way.rend(); ++up)
      hops.push_back(
          {Platform::opposite(*up), 0, up == head_way.rbegin() ? Joint::next_tier : Joint::continues});
  }
  if (shape != Tree::merge_to_head) {
    for (const ChannelId up : head_way)
      hops.push_back(
          {up, 0, hops.empty() || up != head_way.front() ? Joint::continues : Joint::next_tier_from_memory});
    std::for_each(levels.rbegin(), levels.rend(), [&](const Level& level) { add_tier(level, true); });
  }
  return hops;
}

/// Gives the two levels under a switch of a domain's second level, or nothing if some member is not under it.
std::vector<Level> levels_under(const Platform& platform, DeviceId top,
                                const std::vector<DeviceId>& members) {
  std::map<DeviceId, ChannelId> to_top;
  for (const ChannelId down : platform.channels_from(top)) {
    if (platform.channel(down).live > 0 && merges(platform, platform.channel(down).to))
      to_top.emplace(platform.channel(down).to, Platform::opposite(down));
  }
  const Level first = uplinks_of(platform, members, [&](DeviceId hub) { return to_top.contains(hub); });
  Level second;
  for (const ChannelId up : first) find_or_append(second, to_top.at(platform.channel(up).to));
  return first.empty() ? std::vector<Level>() : std::vector{first, second};
}

}  // namespace

std::vector<Hops> switch_trees(const Platform& platform, Tree shape, const std::vector<DeviceId>& members,
                               DeviceId head) {
  std::vector<Hops> trees;
  for (const ChannelId from_head : platform.channels_from(head)) {
    const DeviceId hub = platform.channel(from_head).to;
    if (!merges(platform, hub) || platform.channel(from_head).live == 0) continue;
    if (Level level = uplinks_of(platform, members, [&](DeviceId id) { return id == hub; }); !level.empty()) {
      trees.push_back(hops_of(shape, {std::move(level)}, {from_head}));
      continue;
    }
    for (const ChannelId from_hub : platform.channels_from(hub)) {
      const DeviceId top = platform.channel(from_hub).to;
      if (!platform.device(top).reduces_for_switches || platform.channel(from_hub).live == 0) continue;
      if (const std::vector<Level> levels = levels_under(platform, top, members); !levels.empty())
        trees.push_back(hops_of(shape, levels, {from_head, from_hub}));
    }
  }
  return trees;
}

}  // namespace icsim
