#include "icsim/network/packet/next_hops.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>

namespace icsim::packet {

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

NextHops::NextHops(const Platform& platform, const Bundles& bundles, Ports& ports, std::vector<Path> paths,
                   bool adapts)
    : platform_(platform),
      bundles_(bundles),
      ports_(ports),
      paths_(std::move(paths)),
      start_{paths_.front().hops.front(), 0, 1},
      adapts_(adapts) {
  for (const Path& path : paths_) start_.shares.push_back(path.share);
  if (adapts) open(start_, 0);
}

void NextHops::open(Fork& fork, std::size_t position) {
  fork.step[1] = {&ports_[fork.hop.channel], fork.hop.virtual_channel};
  if (position + 1 == paths_.front().hops.size()) return;
  auto& forks = ports_.fabric().forks;
  fork.step[1].fork = static_cast<std::uint32_t>(forks.size());
  forks.emplace_back(
      [this, &fork, position](Picoseconds now) { return choose(fork, position, now).step.data(); });
}

NextHops::Fork& NextHops::choose(Fork& fork, std::size_t position, Picoseconds now) {
  if (fork.next.empty()) branch(fork, position);
  const std::size_t count = fork.next.size();
  Fork* best = &fork.next[fork.choices++ % count];
  if (count > 1 &&
      platform_.device(platform_.channel(fork.hop.channel).to).multipath == Multipath::adaptive) {
    // Ways that are equally loaded take turns.
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < count; ++i) {
      Fork& way = fork.next[(fork.choices + i) % count];
      if (const double load = ports_[way.hop.channel].load(now); load < least)
        std::tie(best, least) = std::pair(&way, load);
    }
  } else if (count > 1) {
    const double part = std::fmod(static_cast<double>(fork.choices) * std::numbers::phi, 1.0);
    best = &*std::ranges::lower_bound(fork.next.begin(), fork.next.end() - 1,
                                      std::lerp(fork.first, fork.end, part), {}, &Fork::end);
  }
  if (best->step[1].port == nullptr) {
    open(*best, position + 1);
    best->step[0] = {fork.step[1].port, fork.hop.virtual_channel,
                     best->step[1].port->queues_between(fork.step[1], best->hop)};
  }
  const Picoseconds window_start = ports_.fabric().window.start;
  best->taken = std::exchange(best->window_start, window_start) == window_start ? best->taken + 1 : 1;
  return *best;
}

void NextHops::visit_taken(const Fork& fork, double share,
                           const std::function<void(Port&, double share)>& visit) const {
  visit(ports_[fork.hop.channel], share);
  const auto taken = [&](const Fork& way) {
    return way.window_start == ports_.fabric().window.start ? way.taken : 0;
  };
  double all = 0;
  for (const Fork& way : fork.next) all += taken(way);
  for (const Fork& way : fork.next) {
    if (taken(way) > 0) visit_taken(way, share * taken(way) / all, visit);
  }
}

/// Finds the hops that follow the fork's own, which is at `position`.
void NextHops::branch(Fork& fork, std::size_t position) const {
  const DeviceId here = platform_.channel(fork.hop.channel).to;
  std::map<std::pair<ChannelId, std::uint32_t>, Fork> by_channel;
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (fork.shares[i] == 0) continue;
    const Hop& hop = paths_[i].hops[position + 1];
    std::vector<ChannelId> channels;
    if (platform_.channel(hop.channel).is_drain()) channels.push_back(hop.channel);
    std::ranges::copy_if(platform_.channels_from(here), std::back_inserter(channels),
                         [&](ChannelId out) { return bundles_.first_of(out) == hop.channel; });
    for (const ChannelId channel : channels) {
      Fork& next = by_channel[{channel, hop.virtual_channel}];
      next.hop = {channel, hop.virtual_channel, hop.joint};
      next.shares.resize(paths_.size());
      next.shares[i] = fork.shares[i] / static_cast<double>(channels.size());
    }
  }
  double end = fork.first;
  for (auto& [channel, next] : by_channel) {
    next.first = end;
    next.end = end = std::accumulate(next.shares.begin(), next.shares.end(), end);
    fork.next.push_back(std::move(next));
  }
  fork.shares = std::vector<double>();
}

const std::vector<Stage>& NextHops::stages_for(std::uint64_t dial) {
  const double share = static_cast<double>(dial) * 0x1p-64;
  Fork* fork = &start_;
  taken_.assign(1, fork->hop);
  while (taken_.size() < paths_.front().hops.size()) {
    if (fork->next.empty()) branch(*fork, taken_.size() - 1);
    fork = &*std::ranges::lower_bound(fork->next.begin(), fork->next.end() - 1, share, {}, &Fork::end);
    taken_.push_back(fork->hop);
  }
  if (fork->stages.empty()) fork->stages = lay_stages(taken_, ports_);
  return fork->stages;
}

void NextHops::for_each_port(const std::function<void(Port&, double share)>& visit) const {
  if (adapts_) return visit_taken(start_, 1, visit);
  for (const auto& [hops, share] : paths_) {
    for (const Hop& hop : hops) {
      const double each = share / static_cast<double>(bundles_.width_of(hop.channel));
      bundles_.for_each_member(hop.channel, [&](ChannelId id) { visit(ports_[id], each); });
    }
  }
}

}  // namespace icsim::packet
