#include "icsim/platform/link_match.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "icsim/platform/likeness.hpp"

namespace icsim {
namespace {

bool compute_alike(const Device& one, const Device& other) {
  return one.memory_bandwidth == other.memory_bandwidth && one.multiprocessors == other.multiprocessors &&
         one.kv_memory_bandwidth == other.kv_memory_bandwidth &&
         std::ranges::all_of(std::array{4U, 8U, 16U},
                             [&](unsigned bits) { return one.peak_flops(bits) == other.peak_flops(bits); });
}

/// Matches links by walking outwards from the GPUs. A link that leads to a new device matches the link that
/// has the same place in the matching device's list.
class LinkMatcher {
 public:
  LinkMatcher(const Platform& platform, std::span<const ChannelId> used)
      : platform_(platform), used_(used.begin(), used.end()) {}

  bool match_device(DeviceId from, DeviceId to) {
    const Device& device = platform_.device(from);
    devices_.emplace(from, to);
    order_.push_back(from);
    return images_.insert(to).second && device.multipath != Multipath::hash &&
           colour_of(device) == colour_of(platform_.device(to)) &&
           compute_alike(device, platform_.device(to));
  }

  std::optional<ChannelMap> walk() {
    // The list grows as devices are found.
    for (std::size_t next = 0; next < order_.size();) {
      if (!match_links_of(order_[next++])) return std::nullopt;
    }
    const bool is_whole = std::ranges::all_of(used_, [&](ChannelId id) { return channels_.contains(id); });
    return is_whole ? std::optional(std::move(channels_)) : std::nullopt;
  }

 private:
  bool match_links_of(DeviceId device) {
    const DeviceId image = devices_.at(device);
    if (const std::optional<ChannelId> drain = platform_.drain_of(device); drain && platform_.drain_of(image))
      channels_.emplace(*drain, platform_.drain_of(image).value_or(0));
    const std::vector<ChannelId>& own = platform_.channels_from(device);
    const std::vector<ChannelId>& others = platform_.channels_from(image);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (channels_.contains(own[i]) ||
          !(used_.contains(own[i]) || used_.contains(Platform::opposite(own[i]))))
        continue;
      const auto known = devices_.find(platform_.channel(own[i]).to);
      const bool is_new = known == devices_.end();
      const auto other = is_new ? others.begin() + static_cast<std::ptrdiff_t>(std::min(i, others.size()))
                                : std::ranges::find_if(others, [&](ChannelId id) {
                                    return platform_.channel(id).to == known->second && !taken_.contains(id);
                                  });
      if (other == others.end() || !match_link(own[i], *other)) return false;
      if (is_new && !match_device(platform_.channel(own[i]).to, platform_.channel(*other).to)) return false;
    }
    return true;
  }

  bool match_link(ChannelId from, ChannelId to) {
    return std::ranges::all_of(std::array{0U, 1U}, [&](unsigned back) {
      channels_.emplace(from ^ back, to ^ back);
      return taken_.insert(to ^ back).second &&
             colour_of(platform_, from ^ back) == colour_of(platform_, to ^ back);
    });
  }

  const Platform& platform_;
  std::unordered_set<ChannelId> used_;
  std::unordered_map<DeviceId, DeviceId> devices_;
  std::vector<DeviceId> order_;
  ChannelMap channels_;
  /// These devices and channels are already the match of another, so they cannot be used again.
  std::unordered_set<DeviceId> images_;
  std::unordered_set<ChannelId> taken_;
};

}  // namespace

std::vector<std::size_t> nearest_among(const Platform& platform, ChannelId channel,
                                       std::span<const DeviceId> gpus) {
  std::vector<DeviceId> ring{platform.channel(channel).from, platform.channel(channel).to};
  std::unordered_set<DeviceId> seen(ring.begin(), ring.end());
  std::vector<std::size_t> places;
  while (places.empty() && !ring.empty()) {
    for (const DeviceId device : std::exchange(ring, {})) {
      if (const auto gpu = std::ranges::find(gpus, device); gpu != gpus.end())
        places.push_back(static_cast<std::size_t>(gpu - gpus.begin()));
      for (const ChannelId next : platform.channels_from(device)) {
        if (seen.insert(platform.channel(next).to).second) ring.push_back(platform.channel(next).to);
      }
    }
  }
  return places;
}

std::optional<ChannelMap> match_links(const Platform& platform, std::span<const DeviceId> from,
                                      std::span<const DeviceId> to, std::span<const ChannelId> used) {
  LinkMatcher matcher(platform, used);
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (!matcher.match_device(from[i], to[i])) return std::nullopt;
  }
  return matcher.walk();
}

}  // namespace icsim
