#include "icsim/platform/inventory.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {

std::vector<ChannelClass> channel_classes(const Platform& platform) {
  std::vector<ChannelClass> classes;
  std::map<std::tuple<std::string, Rate, Rate, Bytes, Bytes, Seconds, std::optional<Bytes>>, std::size_t>
      known;
  for (ChannelId id = 0; id < platform.channels().size(); ++id) {
    const Channel& channel = platform.channel(id);
    if (channel.is_drain()) continue;
    const LinkSpec& spec = *channel.spec;
    const auto [found, is_new] =
        known.try_emplace({spec.type, spec.raw_rate, spec.bandwidth, spec.format.payload,
                           spec.format.full_packet(), channel.round_trip, channel.buffer},
                          classes.size());
    if (is_new) classes.push_back({id});
    classes[found->second].sub_links += channel.count;
  }
  return classes;
}

std::vector<PortUse> port_use(const Platform& platform, DeviceId id) {
  std::vector<PortUse> uses;
  for (const ChannelId out : platform.channels_from(id)) {
    const Channel& channel = platform.channel(out);
    auto use = std::ranges::find(uses, channel.spec->type, &PortUse::type);
    if (use == uses.end()) use = uses.insert(use, {.type = channel.spec->type});
    use->links += channel.count;
    use->raw += channel.spec->raw_rate * channel.count;
    use->one_way += channel.spec->bandwidth * channel.count;
    use->payload += channel.payload_rate();
  }
  for (PortUse& use : uses) {
    for (const PortLimit& limit : platform.device(id).port_limits) {
      if (limit.type.empty() || limit.type == use.type) use.ports = limit.ports;
    }
  }
  return uses;
}

std::optional<Bytes> buffer_memory(const Platform& platform, DeviceId id) {
  double total = platform.device(id).buffer_pool.real();
  for (const ChannelId out : platform.channels_from(id)) {
    const Channel& in = platform.channel(Platform::opposite(out));
    if (!in.buffer) return std::nullopt;
    total += (*in.buffer - in.pool).real() * static_cast<double>(in.count * in.spec->virtual_channels);
  }
  if (total > max_size.real()) return std::nullopt;
  return Bytes(std::llround(total));
}

std::vector<DeviceClass> device_classes(const Platform& platform) {
  std::vector<DeviceClass> classes;
  std::map<std::tuple<DeviceKind, std::string_view, std::vector<PortUse>, std::optional<Bytes>>, std::size_t>
      known;
  for (DeviceId id = 0; id < platform.devices().size(); ++id) {
    DeviceClass like{{}, port_use(platform, id), buffer_memory(platform, id)};
    const auto [found, is_new] =
        known.try_emplace({platform.device(id).kind, name_without_number(platform.device(id).name),
                           like.ports, like.buffer_memory},
                          classes.size());
    if (is_new) classes.push_back(std::move(like));
    classes[found->second].members.push_back(id);
  }
  return classes;
}

std::string name_devices(const Platform& platform, const std::vector<DeviceId>& ids) {
  const std::string& first = platform.device(ids.front()).name;
  const std::string& last = platform.device(ids.back()).name;
  const std::string prefix(name_without_number(first));
  const bool is_range = ids.back() - ids.front() + 1 == ids.size() ||
                        (first == prefix + '0' && last == prefix + std::to_string(ids.size() - 1));
  if (ids.size() > 2 && is_range) return fmt::format("{}..{}", first, last);
  std::vector<std::string> names;
  names.reserve(ids.size());
  for (const DeviceId id : ids) names.push_back(platform.device(id).name);
  return join_some(names, ids.size() == 2 ? 2 : 1);
}

}  // namespace icsim
