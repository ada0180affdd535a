#include "icsim/engine/feeding.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace icsim {
namespace {

/// The rate solver and the packet model agree on a stall to well within this factor.
constexpr double feeding_margin = 1.1;

/// A feeder adds up the channels of one device that stall for one root.
struct Feeder {
  Bytes payload;
  Rate rate;
  Seconds stalled;
};

struct Feeders {
  std::map<DeviceId, Feeder> by_device;
  /// These devices only pass on what a stalled channel brings them.
  std::set<DeviceId> relays;
};

/// Gives a channel's rate by the run's own counters, because events may have changed the platform's figure.
Rate rate_while_sending(const Platform& platform, ChannelId id, const ChannelUse* use) {
  const Seconds sending = use != nullptr ? use->busy + use->stalled_by_buffer() : Seconds();
  return sending > Seconds() ? use->payload / sending : platform.channel(id).payload_rate();
}

std::map<ChannelId, Feeders> feeders_by_root(const Platform& platform, const RunResult& result) {
  std::map<ChannelId, Feeders> by_root;
  for (const ChannelUse& use : result.channels) {
    const Channel& channel = platform.channel(use.channel);
    for (const StallCause& cause : use.causes) {
      if (cause.root == use.channel) continue;
      Feeders& feeders = by_root[cause.root];
      Feeder& sum = feeders.by_device[channel.from];
      sum = {sum.payload + use.payload, sum.rate + rate_while_sending(platform, use.channel, &use),
             std::max(sum.stalled, cause.time)};
      feeders.relays.insert(channel.to);
    }
  }
  return by_root;
}

bool is_merely_fed(const Platform& platform, const RunResult& result, ChannelId root,
                   const Feeders& feeders) {
  if (std::ranges::count(result.victims, root, &Victim::root) > 0) return false;
  const ChannelUse* use = result.use_of(root);
  const Rate rate = rate_while_sending(platform, root, use);
  // A faster link waits for each byte that it feeds, so its stalls tell how many those are. If they come to
  // more than it sent, or all together to more than the root carried, it waited for other links' bytes.
  double all_fed = 0;
  for (const auto& [device, feeder] : feeders.by_device) {
    if (feeders.relays.contains(device)) continue;
    const Seconds most = feeder.payload / rate - feeder.payload / feeder.rate;
    if (feeder.stalled > most * feeding_margin) return false;
    all_fed += most > Seconds() ? feeder.payload.real() * (feeder.stalled / most) : 0;
  }
  return all_fed > 0 && (use == nullptr || all_fed <= use->payload.real() * feeding_margin);
}

}  // namespace

void mark_feeding(const Platform& platform, RunResult& result) {
  std::set<ChannelId> merely_fed;
  for (const auto& [root, feeders] : feeders_by_root(platform, result)) {
    if (is_merely_fed(platform, result, root, feeders)) merely_fed.insert(root);
  }
  for (ChannelUse& use : result.channels) {
    for (StallCause& cause : use.causes)
      cause.is_feeding = cause.root != use.channel && merely_fed.contains(cause.root);
  }
}

}  // namespace icsim
