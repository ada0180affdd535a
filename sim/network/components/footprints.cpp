#include "icsim/network/components/footprints.hpp"

#include <algorithm>

#include <boost/pending/disjoint_sets.hpp>

#include "icsim/core/random.hpp"
#include "icsim/network/components/validity.hpp"

namespace icsim::components {
namespace {

std::vector<Footprint::Crossing> crossings_of(const Route& route) {
  std::vector<Footprint::Crossing> all;
  all.reserve(route.paths.size() * route.paths.front().hops.size());
  for (const Path& path : route.paths) {
    // Every branch of a tree's tier starts where the tier does.
    std::uint32_t tier_start = 0;
    std::uint32_t position = 0;
    for (const Hop& hop : path.hops) {
      if (hop.joint == Joint::another_branch) position = tier_start;
      if (hop.joint != Joint::continues) tier_start = position;
      all.push_back({narrow(hop.channel), position++, static_cast<float>(path.share / route.width_of(hop))});
    }
  }
  std::ranges::sort(all, {}, [](const Footprint::Crossing& each) {
    return std::tuple(each.channel, each.position, each.share);
  });
  std::size_t count = 0;
  for (const Footprint::Crossing& crossing : all) {
    if (count > 0 && all[count - 1].channel == crossing.channel) {
      all[count - 1].share += crossing.share;
    } else {
      all[count++] = crossing;
    }
  }
  all.resize(count);
  return all;
}

}  // namespace

const Footprint& Footprints::add(const Route& route) {
  route.place_hint = footprints_.size();
  Footprint& footprint = footprints_.emplace_back(&route, Footprint()).second;
  has_copies_ = has_copies_ || route.copies > 1;
  footprint.crossings = crossings_of(route);
  footprint.resources.reserve(footprint.crossings.size());
  for (const Footprint::Crossing& crossing : footprint.crossings) {
    footprint.channels += bundles_.width_of(crossing.channel);
    const Channel& channel = platform_.channel(crossing.channel);
    footprint.resources.push_back(crossing.channel);
    footprint.packet = std::max(footprint.packet, channel.spec->format.payload);
    footprint.packet_time =
        std::max(footprint.packet_time, channel.spec->format.payload / channel.payload_rate() * channel.live);
    if (channel.spec->duplex_bandwidth)
      footprint.resources.push_back(narrow(Platform::opposite(crossing.channel)));
    if (channel.pool > Bytes())
      footprint.resources.push_back(narrow(platform_.channels().size() + bundles_.first_like(channel.to)));
  }
  std::ranges::sort(footprint.resources);
  footprint.resources.erase(std::unique(footprint.resources.begin(), footprint.resources.end()),
                            footprint.resources.end());
  for (const Path& path : route.paths) {
    footprint.hops += path.hops.size();
    Bytes packet;
    for (const Hop& hop : path.hops) {
      const Channel& channel = platform_.channel(hop.channel);
      footprint.is_tree = footprint.is_tree || hop.joint == Joint::another_branch;
      if (!channel.is_drain()) packet = channel.spec->format.payload;
      footprint.packet_hops += path.share / packet.real();
    }
  }
  judge_route(platform_, route, footprint);
  return footprint;
}

Colour Footprints::kind_of(ChannelId id) {
  kind_of_.resize(platform_.channels().size());
  if (kind_of_[id] == 0) kind_of_[id] = scramble(colour_of(platform_, id), bundles_.width_of(id));
  return kind_of_[id];
}

void Footprints::link_changed(std::size_t link) {
  if (!kind_of_.empty()) kind_of_[2 * link] = kind_of_[2 * link + 1] = 0;
}

Footprints::Numbering::Numbering(std::vector<std::uint32_t>& table, std::span<const Resource> resources)
    : table_(table), resources_(resources) {
  // A resource that is listed twice keeps its first place.
  for (std::size_t i = resources.size(); i > 0; --i) table_[resources[i - 1]] = static_cast<std::uint32_t>(i);
}

Footprints::Numbering::~Numbering() {
  for (const Resource resource : resources_) table_[resource] = 0;
}

std::vector<Resource> Footprints::resources_of(std::span<const TimedStream> streams) {
  std::vector<Resource> resources;
  for (const TimedStream& timed : streams) {
    for (const Resource resource : of(*timed.stream.route).resources) {
      if (std::exchange(places_[resource], 1) == 0) resources.push_back(resource);
    }
  }
  for (const Resource resource : resources) places_[resource] = 0;
  std::ranges::sort(resources);
  return resources;
}

std::size_t Footprints::count_channels(std::span<const TimedStream> streams) {
  std::size_t count = 0;
  for (const Resource resource : resources_of(streams))
    count += resource < platform_.channels().size() ? bundles_.width_of(resource) : 0;
  return count;
}

std::vector<std::vector<std::size_t>> Footprints::components_of(std::span<const TimedStream> streams) {
  boost::disjoint_sets_with_storage<> sets(streams.size());
  std::vector<Resource> seen;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    std::size_t joined = i;
    for (const Resource resource : of(*streams[i].stream.route).resources) {
      std::uint32_t& first = places_[resource];
      if (first == 0) {
        first = static_cast<std::uint32_t>(i + 1);
        seen.push_back(resource);
      } else if (first - 1 != joined) {
        sets.union_set(i, joined = first - 1);
      }
    }
  }
  for (const Resource resource : seen) places_[resource] = 0;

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
  Seconds longest;
  for (const auto& [stream, start] : streams) {
    if (stream.cap) longest = std::max(longest, stream.size / *stream.cap);
  }
  const auto bytes_of = [](const Stream& stream) { return stream.size.real(); };
  for_each_load(streams, bytes_of, [&](ChannelId id, double bytes) {
    const Rate rate = platform_.channel(id).payload_rate();
    if (rate > Rate()) longest = std::max(longest, Seconds(bytes / rate.value()));
  });
  return longest;
}

}  // namespace icsim::components
