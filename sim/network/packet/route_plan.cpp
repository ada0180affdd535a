#include "icsim/network/packet/route_plan.hpp"

#include <span>

namespace icsim::packet {
namespace {

using HopSpan = std::span<const Hop>;

/// A leg goes on for as long as its hops carry the same packets. A drain takes any.
std::vector<HopSpan> cut_into_legs(const Platform& platform, HopSpan hops) {
  std::vector<HopSpan> legs;
  while (!hops.empty()) {
    const Bytes payload = platform.channel(hops.front().channel).spec->format.payload;
    const auto end = std::find_if(hops.begin() + 1, hops.end(), [&](const Hop& hop) {
      const Channel& channel = platform.channel(hop.channel);
      return hop.joint != Joint::continues ||
             (!channel.is_drain() && channel.spec->format.payload != payload);
    });
    legs.emplace_back(hops.begin(), end);
    hops = {end, hops.end()};
  }
  return legs;
}

struct CutPath {
  std::vector<HopSpan> legs;
  double share = 0;
};

bool meet_alike(const Platform& platform, const CutPath& one, const CutPath& other) {
  return std::ranges::equal(one.legs, other.legs, [&](HopSpan a, HopSpan b) {
    return a.front().channel == b.front().channel && a.front().virtual_channel == b.front().virtual_channel &&
           platform.channel(a.back().channel).to == platform.channel(b.back().channel).to;
  });
}

std::vector<Stage> lay_stages(HopSpan hops, Ports& ports) {
  std::vector<Stage> stages;
  stages.reserve(hops.size());
  for (const Hop& hop : hops) {
    Port& port = ports[hop.channel];
    if (!stages.empty()) stages.back().next_queues = port.queues_between(stages.back(), hop);
    stages.push_back({&port, hop.virtual_channel});
  }
  return stages;
}

Strand plan_strand(const Platform& platform, const std::vector<CutPath>& paths, bool sprays, Ports& ports) {
  Strand strand;
  for (const CutPath& path : paths) strand.share += path.share;
  for (std::size_t i = 0, tier = 0; i < paths.front().legs.size(); ++i) {
    const Hop& first = paths.front().legs[i].front();
    tier += i > 0 && first.joint != Joint::another_branch ? 1 : 0;
    LegPlan leg{.packet_payload = platform.channel(first.channel).spec->format.payload,
                .tier = tier,
                .crossing_time = to_picoseconds(crossing_time(platform, first)),
                .starts_in_memory = first.joint == Joint::next_tier_from_memory,
                .sprays = sprays};
    double share = 0;
    for (std::size_t n = 0; n < paths.size(); ++n) {
      if (n == 0 ||
          !std::ranges::equal(paths[n].legs[i], paths[n - 1].legs[i], {}, &Hop::channel, &Hop::channel)) {
        leg.chains.push_back({lay_stages(paths[n].legs[i], ports)});
      }
      share += paths[n].share / strand.share;
      leg.chains.back().up_to =
          n + 1 < paths.size() ? static_cast<std::uint64_t>(std::min(share, 1 - 1e-15) * 0x1p64) : UINT64_MAX;
    }
    strand.legs.push_back(std::move(leg));
  }
  return strand;
}

}  // namespace

RoutePlan plan_route(const Platform& platform, const Route& route, Ports& ports) {
  RoutePlan plan;
  std::vector<std::vector<CutPath>> groups;
  for (const Path& path : route.paths) {
    CutPath cut{cut_into_legs(platform, path.hops), path.share};
    auto group = std::ranges::find_if(groups, [&](const std::vector<CutPath>& others) {
      return meet_alike(platform, others.front(), cut);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(std::move(cut));
    for (const Hop& hop : path.hops) plan.ports.push_back(&ports[hop.channel]);
  }
  std::ranges::sort(plan.ports, {}, &Port::id);
  plan.ports.erase(std::unique(plan.ports.begin(), plan.ports.end()), plan.ports.end());
  for (const std::vector<CutPath>& group : groups) {
    for (const LegPlan& leg :
         plan.strands.emplace_back(plan_strand(platform, group, route.sprays, ports)).legs)
      plan.unit = std::max(plan.unit, leg.packet_payload);
  }
  return plan;
}

}  // namespace icsim::packet
