#include "icsim/platform/bundles.hpp"

#include <algorithm>
#include <numeric>

#include "icsim/core/random.hpp"
#include "icsim/platform/likeness.hpp"

namespace icsim {
namespace {

bool is_anchor(const Platform& platform, DeviceId id) {
  const Device& device = platform.device(id);
  if (device.kind != DeviceKind::packet_switch || device.multipath == Multipath::hash ||
      device.reduces_for_switches)
    return true;
  const auto payload = [&](ChannelId out) { return platform.channel(out).spec->format.payload; };
  const std::vector<ChannelId>& exits = platform.channels_from(id);
  return std::ranges::adjacent_find(exits, std::not_equal_to(), payload) != exits.end();
}

/// Gives the switches that may be like others.
std::vector<DeviceId> inner_switches(const Platform& platform, std::span<const std::size_t> links,
                                     std::span<const DeviceId> stops) {
  std::vector<bool> stands_alone(platform.devices().size());
  const auto anchor = [&](DeviceId id) {
    stands_alone[id] = true;
    for (const ChannelId out : platform.channels_from(id)) stands_alone[platform.channel(out).to] = true;
  };
  std::ranges::for_each(stops, anchor);
  for (const std::size_t link : links)
    stands_alone[platform.links()[link].a] = stands_alone[platform.links()[link].b] = true;
  for (DeviceId id = 0; id < stands_alone.size(); ++id) {
    if (is_anchor(platform, id)) anchor(id);
  }
  std::vector<DeviceId> inner;
  for (DeviceId id = 0; id < stands_alone.size(); ++id) {
    if (!stands_alone[id]) inner.push_back(id);
  }
  return inner;
}

}  // namespace

Bundles::Bundles(const Platform& platform, std::span<const std::size_t> links,
                 std::span<const DeviceId> stops) {
  const std::vector<DeviceId> inner = inner_switches(platform, links, stops);
  if (inner.size() < 2) return;
  std::vector<Colour> colours(platform.devices().size());
  for (DeviceId id = 0; id < colours.size(); ++id) colours[id] = scramble(id);
  for (const DeviceId id : inner) colours[id] = colour_of(platform.device(id));
  bundle(platform, DeviceRefinement(platform, inner, {}).refine(std::move(colours)), {});
}

Bundles Bundles::between_classes(const Platform& platform, std::span<const Colour> colours,
                                 std::span<const Colour> link_marks) {
  Bundles bundles;
  bundles.bundle(platform, colours, link_marks);
  return bundles;
}

void Bundles::bundle(const Platform& platform, std::span<const Colour> colours,
                     std::span<const Colour> link_marks) {
  class_sizes_.resize(colours.size());
  std::unordered_map<Colour, std::uint32_t> firsts;
  for (DeviceId id = 0; id < colours.size(); ++id)
    ++class_sizes_[first_devices_.emplace_back(firsts.try_emplace(colours[id], id).first->second)];

  first_channels_.resize(platform.channels().size());
  std::iota(first_channels_.begin(), first_channels_.end(), 0);
  widths_.assign(first_channels_.size(), 1);
  firsts.clear();
  for (ChannelId id = 0; id < platform.channels().size(); ++id) {
    const Channel& channel = platform.channel(id);
    if (count_like(channel.from) == 1 && count_like(channel.to) == 1) continue;
    const bool rises = channel.spec->virtual_channels > 1 && channel.to > channel.from;
    const Colour mark = link_marks.empty() || channel.is_drain() ? 0 : link_marks[id / 2];
    const Colour colour = scramble(scramble(colours[channel.from], colours[channel.to]) + mark,
                                   colour_of(platform, id) + (rises ? 1 : 0));
    first_channels_[id] = firsts.try_emplace(colour, id).first->second;
    members_[first_channels_[id]].push_back(id);
  }
  for (const auto& [first, members] : members_) {
    for (const ChannelId id : members) widths_[id] = static_cast<std::uint32_t>(members.size());
  }
}

const Bundles& no_bundles() {
  static const Bundles none;
  return none;
}

}  // namespace icsim
