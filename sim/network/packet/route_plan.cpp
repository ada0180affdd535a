#include "icsim/network/packet/route_plan.hpp"

#include "icsim/network/legs.hpp"

namespace icsim::packet {
namespace {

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
  for (const Path& path : route.paths) {
    for (const Hop& hop : path.hops) plan.ports.push_back(&ports[hop.channel]);
  }
  std::ranges::sort(plan.ports, {}, &Port::id);
  plan.ports.erase(std::unique(plan.ports.begin(), plan.ports.end()), plan.ports.end());
  for (const std::vector<CutPath>& group : cut_into_strands(platform, route)) {
    for (const LegPlan& leg :
         plan.strands.emplace_back(plan_strand(platform, group, route.sprays, ports)).legs)
      plan.unit = std::max(plan.unit, leg.packet_payload);
  }
  return plan;
}

}  // namespace icsim::packet
