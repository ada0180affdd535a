#include "icsim/network/rate/wire.hpp"

#include <algorithm>

namespace icsim::rate {

Wire::Wire(const Platform& platform, const Bundles& of_routes, std::vector<ChannelId> members)
    : channels(std::move(members)), bundles(of_routes), channel(platform.channel(channels.front())) {
  for (std::size_t i = 0; i < channel.spec->virtual_channels; ++i) ports.push_back({this});
  follow_health();
}

void Wire::follow_health() {
  const LinkSpec& spec = *channel.spec;
  // As with packets, a channel with no working sub-link passes on what was already on its way.
  sub_links = static_cast<double>(std::max<std::size_t>(channel.live, 1) * width());
  capacity = spec.payload_rate() * (sub_links * channel.speed);
  byte_time = Bytes(1) / (spec.payload_rate() * channel.speed);
  const std::optional<Bytes> usable = channel.window();
  window = usable ? volume_of(*usable) * (spec.format.efficiency() * sub_links) : boundless;
  full_packet_ = spec.format.full_packet();
  most_held_ = usable.value_or(max_size);
  wire_bytes_ = 1 / (sub_links * spec.format.efficiency());
  round_trip = channel.round_trip + spec.format.full_packet() / spec.bandwidth * (1 / channel.speed - 1);
}

Bytes Wire::per_sub_link(Volume volume) const {
  return std::clamp(Bytes(static_cast<std::int64_t>(volume.value() * wire_bytes_)), full_packet_, most_held_);
}

void Wire::record(Seconds start, Seconds duration, LinkTotals& totals) {
  if (state.busy + state.stalled <= 0 || duration <= Seconds()) return;
  const double working = working_share();
  Span span{start,
            start + duration,
            {},
            state.task,
            no_index,
            per_sub_link(state.in_flight),
            per_sub_link(state.buffered)};
  use.busy += span.split[Activity::wire] = duration * (state.busy * working);
  use.peak_buffered = std::max(use.peak_buffered, span.buffered);
  use.peak_in_flight = std::max(use.peak_in_flight, span.in_flight);
  if (state.stalled > 0) {
    const Seconds all = span.split[Activity::stall] = duration * (state.stalled * working);
    const Seconds own = all * (state.stalled_by_buffer / state.stalled);
    use.stalled += all;
    stalled += all;
    if (own > Seconds()) blame(this, own);
    if (own < all) blame(state.root, all - own);
    last_root = own * 2 > all ? this : state.root;
    span.stall_root = number_of_bundle(bundles, last_root->channels.front());
    // It stands for many single stalls between packets.
    span.merged = 2;
  }
  if (!totals.draws(span.end)) return;

  const auto looks_alike = [&](Activity activity) {
    return std::abs(span_.split[activity] / (span_.end - span_.start) - span.split[activity] / duration) <
           0.01;
  };
  if (span_.merged > 0 && (start - span_.end) / duration < 1e-6 && span_.task == span.task &&
      span_.stall_root == span.stall_root && looks_alike(Activity::wire) && looks_alike(Activity::stall)) {
    span_.absorb(span);
    span_.merged = span.merged;
    return;
  }
  close_span(totals);
  span_ = span;
}

void Wire::count_unmetered(Volume volume) {
  const Seconds time = time_for(volume, capacity) * working_share();
  use.busy += time;
  if (span_.merged > 0) span_.split[Activity::wire] = std::max(Seconds(), span_.split[Activity::wire] + time);
}

void Wire::blame(const Wire* root, Seconds time) {
  auto known = std::ranges::find(blames, root, &std::pair<const Wire*, Seconds>::first);
  if (known == blames.end()) known = blames.insert(known, {root, {}});
  known->second += time;
}

void Wire::close_span(LinkTotals& totals) {
  if (span_.merged == 0) return;
  const bool is_own_root = span_.stall_root == number_of_bundle(bundles, channels.front());
  for (const ChannelId id : channels) {
    if (is_own_root) span_.stall_root = number_of_bundle(bundles, id);
    totals.draw(number_of_bundle(bundles, id), span_);
  }
  span_.merged = 0;
}

void Wire::hand_over(LinkTotals& totals) {
  close_span(totals);
  ChannelUse each = std::exchange(use, {});
  std::erase_if(blames, [&](const auto& entry) {
    if (entry.first == this) each.causes = {{0, entry.second}};
    return entry.first == this;
  });
  Bytes left = each.payload;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    each.channel = number_of_bundle(bundles, channels[i]);
    each.payload = left / (channels.size() - i);
    left -= each.payload;
    for (StallCause& own : each.causes) own.root = each.channel;
    totals.add({&each, 1});
  }
}

}  // namespace icsim::rate
