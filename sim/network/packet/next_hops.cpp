#include "icsim/network/packet/next_hops.hpp"

#include <algorithm>
#include <map>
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

NextHops::NextHops(const Platform& platform, const Bundles& bundles, Ports& ports, std::vector<Path> paths)
    : platform_(platform),
      bundles_(bundles),
      ports_(ports),
      paths_(std::move(paths)),
      start_{paths_.front().hops.front(), 0, 1} {
  for (const Path& path : paths_) start_.shares.push_back(path.share);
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
  for (const auto& [hops, share] : paths_) {
    for (const Hop& hop : hops) {
      const double each = share / static_cast<double>(bundles_.width_of(hop.channel));
      bundles_.for_each_member(hop.channel, [&](ChannelId id) { visit(ports_[id], each); });
    }
  }
}

}  // namespace icsim::packet
