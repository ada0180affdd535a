#include "icsim/serving/background_load.hpp"

#include <algorithm>

namespace icsim::serving {

const Route* BackgroundLoad::route_over(const RunContext& context, ChannelId channel) {
  const Platform& platform = context.routes.platform();
  if (platform.channel(channel).live == 0) return nullptr;
  const auto [entry, is_new] = routes_.try_emplace({channel, context.routes.version()});
  if (is_new)
    entry->second = make_route(platform, {Hops{Hop{channel}}}, context.network.footprints().bundles());
  return &entry->second;
}

void BackgroundLoad::send(const RunContext& context, std::span<const ChannelLoad> loads, Seconds duration,
                          TaskId task) {
  const auto batch = std::make_shared<components::Batch>();
  std::vector<ChannelId> channels;
  for (const auto& [channel, load] : loads) {
    const Route* route = route_over(context, channel);
    if (route == nullptr) continue;
    const Rate rate = route->rate * load;
    batch->streams.push_back({.route = route, .size = rate * duration, .cap = rate});
    channels.push_back(channel);
    sent_[channel].payload += batch->streams.back().size / route->bundles->width_of(channel);
    sent_[channel].busy += duration * load;
  }
  if (channels.empty()) return;
  context.network.send(
      {batch, context.clock.now(), task, [](std::size_t, const Delivery&, const Route&) {},
       [this, &context, channels](std::size_t index) { return route_over(context, channels[index]); }});
}

ChannelUse BackgroundLoad::sent_on(const RunContext& context, ChannelId channel) const {
  const auto sent = sent_.find(context.network.footprints().bundles().first_of(channel));
  return sent != sent_.end() ? sent->second : ChannelUse();
}

void BackgroundLoad::deduct(const RunContext& context, std::vector<ChannelUse>& channels) const {
  for (ChannelUse& use : channels) {
    const ChannelUse sent = sent_on(context, use.channel);
    use.payload -= std::min(use.payload, sent.payload);
    use.busy -= std::min(use.busy, sent.busy);
  }
}

}  // namespace icsim::serving
