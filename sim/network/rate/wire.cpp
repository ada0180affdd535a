#include "icsim/network/rate/wire.hpp"

#include <algorithm>

#include "icsim/core/lists.hpp"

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

void Wire::start_track(const TrackBudget& budget) {
  constexpr std::size_t most_spans = 4096;
  if (budget.capacity > 0 && !track_)
    track_.emplace(TrackBudget{
        std::max(budget.capacity, std::min(most_spans, budget.capacity * channels.size())), budget.focus});
}

template <class Visit>
void Wire::for_each_root(Seconds duration, Visit visit) {
  const Seconds all = duration * (state.stalled * working_share());
  const Seconds own = all * (state.stalled_by_buffer / state.stalled);
  if (own > Seconds()) visit(find_or_append(roots, this), own);
  if (own < all) visit(find_or_append(roots, state.root), all - own);
}

void Wire::blame(TaskId task, Seconds duration, double share) {
  for_each_root(duration * share, [&](std::size_t root, Seconds time) { blames_[{task, root}] += time; });
}

std::vector<ChannelTime> Wire::roots_of(TaskId task, Seconds uncounted) const {
  std::vector<ChannelTime> times;
  const Wire* present = state.stalled_by_buffer * 2 > state.stalled ? this : state.root;
  if (present != nullptr) add_time(times, present->channels.front(), uncounted);
  for (auto own = blames_.lower_bound({task, 0}); own != blames_.end() && own->first.first == task; ++own)
    add_time(times, roots[own->first.second]->channels.front(), own->second);
  return times;
}

void Wire::record(Seconds start, Seconds duration) {
  if (state.busy + state.stalled <= 0 || duration <= Seconds()) return;
  Span span{start,
            start + duration,
            {},
            state.task,
            no_index,
            per_sub_link(state.in_flight),
            per_sub_link(state.buffered)};
  use.busy += span.split[Activity::wire] = duration * (state.busy * working_share());
  use.peak_buffered = std::max(use.peak_buffered, span.buffered);
  use.peak_in_flight = std::max(use.peak_in_flight, span.in_flight);
  if (state.stalled > 0) {
    for_each_root(duration, [&](std::size_t root, Seconds time) { span.blame(root, time); });
    use.stalled += span.split[Activity::stall];
    // The span counts as merged, since it stands for many single stalls between packets.
    span.merged = 2;
  }
  if (!track_) return;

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
  close_span();
  span_ = std::move(span);
}

void Wire::count_unmetered(Volume volume) {
  const Seconds time = time_for(volume, capacity) * working_share();
  use.busy += time;
  if (!track_) return;
  Seconds& open = span_.split[Activity::wire];
  const Seconds change = span_.merged > 0 ? std::max(time, Seconds() - open) : Seconds();
  open += change;
  undrawn_ = track_->correct(Activity::wire, undrawn_ + time - change);
}

void Wire::close_span() {
  if (span_.merged > 0 && track_) track_->add_whole(span_);
  span_.merged = 0;
}

std::optional<Drawing> Wire::hand_over(std::vector<std::size_t> own_roots, LinkTotals& totals) {
  Drawing drawing{.roots = std::move(own_roots)};
  ChannelUse each = use;
  Bytes left = use.payload;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    each.channel = drawing.numbers.emplace_back(number_of_bundle(bundles, channels[i]));
    each.payload = left / (channels.size() - i);
    left -= each.payload;
    each.task_stalls.clear();
    for (const auto& [key, time] : blames_)
      each.task_stalls.push_back({key.first, drawing.roots[i * roots.size() + key.second], time});
    totals.add({&each, 1});
  }
  if (!track_) return std::nullopt;
  close_span();
  track_->correct(Activity::wire, undrawn_);
  drawing.shape = track_->take();
  return drawing.shape.empty() ? std::nullopt : std::optional(std::move(drawing));
}

}  // namespace icsim::rate
