#include "icsim/engine/shortcuts/components.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace icsim {
namespace {

/// What two channels can have in common: one number for the channel or its link, and one for a pool.
std::array<std::size_t, 2> resources_of(const Platform& platform, ChannelId id) {
  const Channel& channel = platform.channel(id);
  const std::size_t wire = channel.spec->duplex_bandwidth ? id / 2 * 2 : id;
  return {wire,
          platform.device(channel.to).buffer_pool > Bytes() ? platform.channels().size() + channel.to : wire};
}

template <class Visit>
void for_each_hop(const Route& route, Visit visit) {
  for (const Path& path : route.paths) {
    for (const Hop& hop : path.hops) visit(hop);
  }
}

void describe(const Platform& platform, std::span<const RoutedMessage> messages, Component& component) {
  std::unordered_map<ChannelId, std::uint32_t> channels;
  std::unordered_map<std::size_t, std::uint32_t> resources;
  std::unordered_map<DeviceId, std::uint32_t> devices;
  const auto number_in = [](auto& numbers, std::size_t id) {
    return numbers.try_emplace(id, numbers.size()).first->second;
  };
  std::string& shape = component.shape;
  for (const std::size_t index : component.messages) {
    const RoutedMessage& message = messages[index];
    add_to_key(shape, message.size, message.salt, message.route->software_overhead,
               message.route->paths.size(), message.route->sprays);
    for (const Path& path : message.route->paths) {
      add_to_key(shape, path.share, path.hops.size());
      for (const Hop& hop : path.hops) {
        add_to_key(shape, number_in(channels, hop.channel), hop.virtual_channel, hop.joint);
        if (channels.size() == component.channels.size()) continue;
        component.channels.push_back(hop.channel);
        add_channel_to_key(shape, platform, hop.channel);
        add_to_key(shape, number_in(devices, platform.channel(hop.channel).to));
        for (const std::size_t resource : resources_of(platform, hop.channel))
          add_to_key(shape, number_in(resources, resource));
        // Each port sprays by dice of its own.
        if (message.route->sprays) add_to_key(shape, hop.channel);
      }
    }
  }
}

}  // namespace

void add_channel_to_key(std::string& key, const Platform& platform, ChannelId id) {
  const Channel& channel = platform.channel(id);
  const LinkSpec& spec = *channel.spec;
  const Device& sender = platform.device(channel.from);
  const Device& receiver = platform.device(channel.to);
  add_to_key(key, spec.bandwidth, spec.duplex_bandwidth.value_or(Rate()), spec.latency,
             spec.software_overhead, spec.format, spec.virtual_channels);
  add_to_key(key, channel.count, channel.live, channel.speed, channel.round_trip,
             channel.buffer.value_or(Bytes()), channel.credit_unit, channel.credit_return,
             channel.is_drain());
  add_to_key(key, sender.latency, sender.staging_latency, receiver.queueing, receiver.buffer_pool);
}

std::vector<Component> split_into_components(const Platform& platform,
                                             std::span<const RoutedMessage> messages) {
  boost::disjoint_sets_with_storage<> sets(messages.size());
  std::unordered_map<std::size_t, std::size_t> first_user;
  for (std::size_t i = 0; i < messages.size(); ++i) {
    for_each_hop(*messages[i].route, [&](const Hop& hop) {
      for (const std::size_t resource : resources_of(platform, hop.channel))
        sets.union_set(i, first_user.try_emplace(resource, i).first->second);
    });
  }
  std::vector<Component> components;
  std::vector<std::size_t> by_set(messages.size(), no_index);
  for (std::size_t i = 0; i < messages.size(); ++i) {
    std::size_t& index = by_set[sets.find_set(i)];
    if (index == no_index) {
      index = components.size();
      components.emplace_back();
    }
    components[index].messages.push_back(i);
  }
  for (Component& component : components) describe(platform, messages, component);
  return components;
}

}  // namespace icsim
