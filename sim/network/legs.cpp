#include "icsim/network/legs.hpp"

#include <algorithm>

namespace icsim {
namespace {

/// Cuts a path at each joint, and wherever the packet size changes. An endpoint's drain takes packets of any
/// size, so it never starts a leg.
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

bool meet_alike(const Platform& platform, const CutPath& one, const CutPath& other) {
  return std::ranges::equal(one.legs, other.legs, [&](HopSpan a, HopSpan b) {
    return a.front().channel == b.front().channel && a.front().virtual_channel == b.front().virtual_channel &&
           platform.channel(a.back().channel).to == platform.channel(b.back().channel).to;
  });
}

}  // namespace

std::vector<std::vector<CutPath>> cut_into_subflows(const Platform& platform, const Route& route) {
  std::vector<std::vector<CutPath>> subflows;
  for (const Path& path : route.paths) {
    CutPath cut{cut_into_legs(platform, path.hops), path.share};
    auto subflow = std::ranges::find_if(subflows, [&](const std::vector<CutPath>& others) {
      return meet_alike(platform, others.front(), cut);
    });
    if (subflow == subflows.end()) subflow = subflows.emplace(subflow);
    subflow->push_back(std::move(cut));
  }
  return subflows;
}

}  // namespace icsim
