#include "icsim/network/components/footprints.hpp"

#include <algorithm>

#include <boost/pending/disjoint_sets.hpp>

#include "icsim/network/components/validity.hpp"

namespace icsim::components {
namespace {

std::vector<Footprint::Crossing> crossings_of(const Route& route) {
  std::vector<Footprint::Crossing> all;
  for (const Path& path : route.paths) {
    for (std::uint32_t i = 0; i < path.hops.size(); ++i)
      all.push_back({path.hops[i].channel, i, static_cast<float>(path.share)});
  }
  std::ranges::stable_sort(all, {}, &Footprint::Crossing::channel);
  std::vector<Footprint::Crossing> merged;
  for (const Footprint::Crossing& crossing : all) {
    if (!merged.empty() && merged.back().channel == crossing.channel) {
      merged.back().share += crossing.share;
    } else {
      merged.push_back(crossing);
    }
  }
  return merged;
}

}  // namespace

std::string describe_channel(const Platform& platform, ChannelId id) {
  const Channel& channel = platform.channel(id);
  const LinkSpec& spec = *channel.spec;
  const Device& sender = platform.device(channel.from);
  const Device& receiver = platform.device(channel.to);
  std::string key;
  append_bytes(key, spec.bandwidth, spec.duplex_bandwidth.value_or(Rate()), spec.latency,
               spec.software_overhead, spec.format, spec.virtual_channels);
  append_bytes(key, channel.count, channel.live, channel.speed, channel.round_trip,
               channel.buffer.value_or(Bytes()), channel.credit_unit, channel.credit_return,
               channel.is_drain());
  append_bytes(key, sender.latency, sender.staging_latency, receiver.queueing, receiver.buffer_pool);
  return key;
}

const Footprint& Footprints::of(const Route& route) {
  const auto [entry, is_new] = footprints_.try_emplace(&route);
  Footprint& footprint = entry->second;
  if (!is_new) return footprint;
  footprint.crossings = crossings_of(route);
  for (const Footprint::Crossing& crossing : footprint.crossings) {
    const Channel& channel = platform_.channel(crossing.channel);
    footprint.resources.push_back(crossing.channel);
    if (channel.spec->duplex_bandwidth) footprint.resources.push_back(Platform::opposite(crossing.channel));
    if (channel.pool > Bytes()) footprint.resources.push_back(platform_.channels().size() + channel.to);
  }
  std::ranges::sort(footprint.resources);
  footprint.resources.erase(std::unique(footprint.resources.begin(), footprint.resources.end()),
                            footprint.resources.end());
  for (const Path& path : route.paths) {
    footprint.hops += path.hops.size();
    Bytes packet;
    for (const Hop& hop : path.hops) {
      const Channel& channel = platform_.channel(hop.channel);
      if (!channel.is_drain()) packet = channel.spec->format.payload;
      footprint.packet_hops += path.share / packet.real();
    }
  }
  judge_route(platform_, route, footprint);
  return footprint;
}

std::uint32_t Footprints::kind_of(ChannelId id) {
  kind_of_.resize(platform_.channels().size());
  if (kind_of_[id] == 0)
    kind_of_[id] = kinds_.try_emplace(describe_channel(platform_, id), kinds_.size() + 1).first->second;
  return kind_of_[id];
}

void Footprints::link_changed(std::size_t link) {
  if (!kind_of_.empty()) kind_of_[2 * link] = kind_of_[2 * link + 1] = 0;
}

std::vector<std::vector<std::size_t>> Footprints::components_of(std::span<const TimedStream> streams) {
  first_users_.resize(resource_count());
  boost::disjoint_sets_with_storage<> sets(streams.size());
  std::vector<Resource> seen;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    std::size_t joined = i;
    for (const Resource resource : of(*streams[i].stream.route).resources) {
      std::size_t& first = first_users_[resource];
      if (first == 0) {
        first = i + 1;
        seen.push_back(resource);
      } else if (first - 1 != joined) {
        sets.union_set(i, joined = first - 1);
      }
    }
  }
  for (const Resource resource : seen) first_users_[resource] = 0;

  std::vector<std::vector<std::size_t>> components;
  std::vector<std::size_t> by_set(streams.size(), no_index);
  for (std::size_t i = 0; i < streams.size(); ++i) {
    std::size_t& index = by_set[sets.find_set(i)];
    if (index == no_index) {
      index = components.size();
      components.emplace_back();
    }
    components[index].push_back(i);
  }
  return components;
}

Seconds Footprints::least_duration(std::span<const TimedStream> streams) {
  loads_.resize(platform_.channels().size());
  Seconds longest;
  for (const auto& [stream, start] : streams) {
    if (stream.cap) longest = std::max(longest, stream.size / *stream.cap);
    for (const Footprint::Crossing& crossing : of(*stream.route).crossings)
      loads_[crossing.channel] += stream.size.real() * crossing.share;
  }
  for (const auto& [stream, start] : streams) {
    for (const Footprint::Crossing& crossing : of(*stream.route).crossings) {
      const double load = std::exchange(loads_[crossing.channel], 0);
      const Rate rate = load > 0 ? platform_.channel(crossing.channel).payload_rate() : Rate();
      if (rate > Rate()) longest = std::max(longest, Seconds(load / rate.value()));
    }
  }
  return longest;
}

}  // namespace icsim::components
