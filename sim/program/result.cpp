#include "icsim/program/result.hpp"

#include <algorithm>

namespace icsim {

Seconds ChannelUse::stalled_by_buffer() const {
  const auto own = std::ranges::find(causes, channel, &StallCause::root);
  return own != causes.end() ? own->time : Seconds();
}

Seconds ChannelUse::held_up() const {
  Seconds feeding;
  for (const StallCause& cause : causes) feeding += cause.is_feeding ? cause.time : Seconds();
  // The causes sum to the stalls only up to rounding.
  return feeding > stalled * (1 - 1e-6) ? Seconds() : stalled - feeding;
}

const ChannelUse* RunResult::use_of(std::size_t channel) const {
  const auto use = std::ranges::lower_bound(channels, channel, {}, &ChannelUse::channel);
  return use != channels.end() && use->channel == channel ? &*use : nullptr;
}

std::vector<const ChannelUse*> RunResult::worst_channels() const {
  return worst_channels([](const ChannelUse& /*use*/) { return true; });
}

std::vector<const ChannelUse*> RunResult::worst_channels(const std::function<bool(const ChannelUse&)>& passes,
                                                         std::size_t most) const {
  std::vector<const ChannelUse*> worst;
  for (const ChannelUse& use : channels) {
    if (passes(use)) worst.push_back(&use);
  }
  const auto is_worse = [](const ChannelUse* one, const ChannelUse* other) {
    return std::tie(other->stalled, other->busy, one) < std::tie(one->stalled, one->busy, other);
  };
  if (most < worst.size()) {
    std::ranges::partial_sort(worst, worst.begin() + static_cast<std::ptrdiff_t>(most), is_worse);
    worst.resize(most);
  } else {
    std::ranges::sort(worst, is_worse);
  }
  return worst;
}

std::vector<const ChannelUse*> RunResult::worst_drawn_channels() const {
  return worst_channels([](const ChannelUse& use) { return !use.spans.empty(); });
}

bool RunResult::timeline_is_summarised() const {
  const auto has_merged = [](const auto& track) {
    return std::ranges::any_of(track.spans, [](const Span& span) { return span.merged > 1; });
  };
  return tracks_left_out > 0 || std::ranges::any_of(channels, has_merged) ||
         std::ranges::any_of(gpus, has_merged);
}

Seconds RunResult::communication() const {
  return step ? step->communication
              : split[Activity::startup] + split[Activity::wire] + split[Activity::stall];
}

void RunResult::rank_reliefs() {
  std::ranges::stable_sort(reliefs, std::greater(), [&](const Relief& relief) { return relief.worth(time); });
  limit = reliefs.empty() || time == Seconds() ? Limit() : reliefs.front().limit;
}

}  // namespace icsim
