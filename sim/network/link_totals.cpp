#include "icsim/network/link_totals.hpp"

#include <algorithm>

namespace icsim {
namespace {

constexpr std::size_t most_spans_drawn = 1'500'000;

std::size_t translate(std::span<const ChannelId> channels, std::size_t number) {
  return channels.empty() || number == no_index ? number : channels[number];
}

}  // namespace

void blame(std::vector<StallCause>& causes, std::size_t root, Seconds time) {
  auto known = std::ranges::find(causes, root, &StallCause::root);
  if (known == causes.end()) known = causes.insert(known, {root});
  known->time += time;
}

LinkTotals::Entry& LinkTotals::entry(ChannelId channel) {
  Entry& found = entries_[channel];
  found.use.channel = channel;
  return found;
}

void LinkTotals::add(std::span<const ChannelUse> uses, std::span<const ChannelId> channels,
                     std::size_t times) {
  for (const ChannelUse& use : uses) {
    ChannelUse& total = entry(translate(channels, use.channel)).use;
    total.payload += use.payload * times;
    total.busy += use.busy * times;
    total.stalled += use.stalled * times;
    total.peak_buffered = std::max(total.peak_buffered, use.peak_buffered);
    total.peak_in_flight = std::max(total.peak_in_flight, use.peak_in_flight);
    for (const StallCause& cause : use.causes)
      blame(total.causes, translate(channels, cause.root), cause.time * times);
  }
}

bool LinkTotals::draws(Seconds end) {
  if (budget_.capacity == 0) return false;
  if (budget_.focus && end >= *budget_.focus && !std::exchange(has_passed_focus_, true)) {
    if (spans_drawn_ >= most_spans_drawn) merge_undrawn(*budget_.focus);
    spans_drawn_ = 0;
  }
  return spans_drawn_ < most_spans_drawn;
}

/// A timeline has room for only so many tracks, and those that stall matter most.
bool LinkTotals::has_track(Entry& entry, bool stalls) {
  ++spans_drawn_;
  if (entry.track || entry.is_left_out) return !entry.is_left_out;
  entry.is_left_out = tracks_ * budget_.capacity >= (stalls ? 2 : 1) * max_timeline_spans;
  if (entry.is_left_out) return false;
  entry.track = std::make_unique<SpanTrack>(budget_);
  ++tracks_;
  return true;
}

void LinkTotals::add_span(Entry& entry, const Span& span) {
  ++spans_drawn_;
  entry.drawn += span.split;
  entry.drawn_until = std::max(entry.drawn_until, span.end);
  entry.track->add(span);
}

void LinkTotals::draw(ChannelId channel, const Span& span) {
  if (Entry& total = entry(channel); has_track(total, span.split[Activity::stall] > Seconds()))
    add_span(total, span);
}

/// The first occasions are drawn in full, and the rest as one span.
void LinkTotals::draw(std::span<const ChannelUse> uses, std::span<const ChannelId> channels,
                      const Occasions& when) {
  for (const ChannelUse& use : uses) {
    Entry& total = entry(translate(channels, use.channel));
    if (use.spans.empty() || !has_track(total, use.stalled > Seconds())) continue;
    const auto place = [&](Span span, std::size_t first, std::size_t count) {
      span.start += when.start + when.period * first;
      span.end += when.start + when.period * (first + count - 1);
      span.split = span.split * count;
      span.merged *= static_cast<std::int64_t>(count);
      span.task = translate(when.tasks, span.task);
      span.stall_root = translate(channels, span.stall_root);
      add_span(total, span);
    };
    const std::size_t in_full =
        std::min(when.count, std::max<std::size_t>(16, budget_.capacity / use.spans.size()));
    for (std::size_t occasion = 0; occasion < in_full; ++occasion) {
      for (const Span& span : use.spans) place(span, occasion, 1);
    }
    if (in_full == when.count) continue;
    Span whole = use.spans.front();
    for (const Span& span : std::span(use.spans).subspan(1)) whole.absorb(span);
    place(whole, in_full, when.count - in_full);
  }
}

void LinkTotals::merge_undrawn(Seconds until) {
  if (add_late_) add_late_();
  for (auto& [channel, total] : entries_) {
    const ChannelUse& use = total.use;
    if (!total.track || use.busy <= total.drawn[Activity::wire]) continue;
    Span rest{.start = total.drawn_until,
              .end = until,
              .in_flight = use.peak_in_flight,
              .buffered = use.peak_buffered,
              .merged = 2};
    rest.split[Activity::wire] = use.busy - total.drawn[Activity::wire];
    rest.split[Activity::stall] = std::max(Seconds(), use.stalled - total.drawn[Activity::stall]);
    if (rest.split[Activity::stall] > Seconds() && !use.causes.empty())
      rest.stall_root = std::ranges::max(use.causes, {}, &StallCause::time).root;
    add_span(total, rest);
  }
}

void LinkTotals::report(RunResult& result, Seconds end) {
  if (add_late_) add_late_();
  if (spans_drawn_ >= most_spans_drawn) merge_undrawn(end);
  for (auto& [channel, total] : entries_) {
    if (total.use.payload <= Bytes()) continue;
    if (total.track) total.use.spans = total.track->take();
    if (budget_.capacity > 0 && total.use.spans.empty()) ++result.tracks_left_out;
    std::ranges::stable_sort(total.use.causes, std::greater(), &StallCause::time);
    result.channels.push_back(std::move(total.use));
  }
  std::ranges::sort(result.channels, {}, &ChannelUse::channel);
  entries_.clear();
}

}  // namespace icsim
