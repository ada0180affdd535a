#include "icsim/network/packet/route_plan.hpp"

#include "icsim/network/packet/dcqcn.hpp"
#include "icsim/network/packet/next_hops.hpp"

namespace icsim::packet {
namespace {

/// Gives a leg a chain for each of its distinct paths, or if those cross bundles, their next hops.
void lay_leg(const Platform& platform, const Route& route, std::vector<NextHops::Path> paths, Ports& ports,
             LegPlan& leg) {
  const auto is_wide = [&](const Hop& hop) { return route.width_of(hop) > 1; };
  const bool adapts = route.adapts && (paths.size() > 1 || std::ranges::any_of(paths.front().hops, is_wide));
  if (adapts || std::ranges::any_of(paths, [&](const NextHops::Path& path) {
        return std::ranges::any_of(path.hops, is_wide);
      })) {
    leg.next_hops = std::make_shared<NextHops>(platform, *route.bundles, ports, std::move(paths), adapts);
    leg.chains.push_back({leg.next_hops->stages_for(0), UINT64_MAX});
    return;
  }
  double share = 0;
  for (const NextHops::Path& path : paths) {
    share += path.share;
    leg.chains.push_back(
        {lay_stages(path.hops, ports), static_cast<std::uint64_t>(std::min(share, 1 - 1e-15) * 0x1p64)});
  }
  leg.chains.back().up_to = UINT64_MAX;
}

/// Gives the congestion control of a leg, or null if it crosses no link that has any. Such a leg is a
/// connection, and its notifications come back over the links that it took.
std::shared_ptr<Dcqcn> control_of(const Platform& platform, const Route& route, HopSpan hops,
                                  Fabric& fabric) {
  const Channel* first = nullptr;
  Seconds feedback;
  for (const Hop& hop : hops) {
    const Channel& channel = platform.channel(hop.channel);
    if (!channel.spec->dcqcn) continue;
    feedback += channel.spec->latency + (first != nullptr ? platform.crossing_time(hop.channel) : Seconds());
    if (first == nullptr) first = &channel;
  }
  if (first == nullptr) return nullptr;
  const Hops& whole = route.paths.front().hops;
  std::shared_ptr<Dcqcn>& known = fabric.connections[{
      platform.channel(whole.front().channel).from, first->from, platform.channel(whole.back().channel).to}];
  if (!known)
    known = std::make_shared<Dcqcn>(*first->spec->dcqcn, first->spec->payload_rate() * first->count,
                                    to_picoseconds(feedback));
  return known;
}

Subflow plan_subflow(const Platform& platform, const Route& route, const std::vector<CutPath>& paths,
                     Ports& ports) {
  Subflow subflow;
  for (const CutPath& path : paths) subflow.share += path.share;
  for (std::size_t i = 0, tier = 0; i < paths.front().legs.size(); ++i) {
    const Hop& first = paths.front().legs[i].front();
    tier += i > 0 && first.joint != Joint::another_branch ? 1 : 0;
    LegPlan leg{.packet_payload = platform.channel(first.channel).spec->format.payload,
                .tier = tier,
                .crossing_time = to_picoseconds(crossing_time(platform, first)),
                .starts_in_memory = first.joint == Joint::next_tier_from_memory,
                .sprays = route.sprays,
                .dcqcn = control_of(platform, route, paths.front().legs[i], ports.fabric())};
    std::vector<NextHops::Path> distinct;
    for (const CutPath& path : paths) {
      if (distinct.empty() ||
          !std::ranges::equal(path.legs[i], distinct.back().hops, {}, &Hop::channel, &Hop::channel))
        distinct.push_back({{path.legs[i].begin(), path.legs[i].end()}});
      distinct.back().share += path.share / subflow.share;
    }
    lay_leg(platform, route, std::move(distinct), ports, leg);
    subflow.legs.push_back(std::move(leg));
  }
  return subflow;
}

}  // namespace

RoutePlan plan_route(const Platform& platform, const Route& route, Ports& ports) {
  RoutePlan plan;
  for (const Path& path : route.paths) {
    for (const Hop& hop : path.hops)
      route.bundles->for_each_member(hop.channel, [&](ChannelId id) { plan.ports.push_back(&ports[id]); });
  }
  std::ranges::sort(plan.ports, {}, &Port::id);
  plan.ports.erase(std::unique(plan.ports.begin(), plan.ports.end()), plan.ports.end());
  for (const std::vector<CutPath>& group : cut_into_subflows(platform, route)) {
    for (const LegPlan& leg : plan.strands.emplace_back(plan_subflow(platform, route, group, ports)).legs)
      plan.unit = std::max(plan.unit, leg.packet_payload);
  }
  return plan;
}

}  // namespace icsim::packet
