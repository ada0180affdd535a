#include "icsim/engine/shortcuts/ledger.hpp"

#include <algorithm>
#include <utility>

namespace icsim {
namespace {

/// `root_of` translates the channels that `more` names.
template <class RootOf>
void add_counters(ChannelUse& total, const ChannelUse& more, std::size_t times, RootOf root_of) {
  total.payload += more.payload * times;
  total.busy += more.busy * times;
  total.stalled += more.stalled * times;
  total.peak_buffered = std::max(total.peak_buffered, more.peak_buffered);
  total.peak_in_flight = std::max(total.peak_in_flight, more.peak_in_flight);
  for (const StallCause& cause : more.causes) {
    auto known = std::ranges::find(total.causes, root_of(cause.root), &StallCause::root);
    if (known == total.causes.end()) known = total.causes.insert(known, {root_of(cause.root)});
    known->time += cause.time * times;
  }
}

std::vector<Span> interleave(const std::vector<Span>& some, const std::vector<Span>& others,
                             const TrackBudget& budget) {
  std::vector<Span> all;
  std::ranges::merge(some, others, std::back_inserter(all), {}, &Span::start, &Span::start);
  SpanTrack track(budget);
  for (const Span& span : all) track.add(span);
  return track.take();
}

}  // namespace

Ledger::Entry& Ledger::entry(ChannelId channel) {
  Entry& found = entries_[channel];
  found.use.channel = channel;
  return found;
}

void Ledger::add(const Solution& solution, const std::vector<ChannelId>& channels, const Repeats& repeats) {
  for (const ChannelUse& use : solution.channels) {
    Entry& total = entry(channels[use.channel]);
    const bool is_first_use = total.use.payload == Bytes();
    add_counters(total.use, use, repeats.count, [&](std::size_t root) { return channels[root]; });
    // A timeline has room for only so many tracks, and those that stall matter most.
    const std::size_t room = (use.stalled > Seconds() ? 2 : 1) * max_timeline_spans;
    if (is_first_use && track_budget_.capacity > 0 && tracks_ * track_budget_.capacity < room) {
      total.track = std::make_unique<SpanTrack>(track_budget_);
      ++tracks_;
    }
    if (total.track) draw(*total.track, use, channels, repeats);
  }
}

/// Draws the first repeats in full, and the rest as one span.
void Ledger::draw(SpanTrack& track, const ChannelUse& use, const std::vector<ChannelId>& channels,
                  const Repeats& repeats) const {
  if (use.spans.empty()) return;
  const auto add = [&](Span span, std::size_t first, std::size_t count) {
    span.start += repeats.start + repeats.each * first;
    span.end += repeats.start + repeats.each * (first + count - 1);
    span.split = span.split * count;
    span.merged *= static_cast<std::int64_t>(count);
    span.task = repeats.task;
    if (span.stall_root != no_index) span.stall_root = channels[span.stall_root];
    track.add(span);
  };
  const std::size_t in_full =
      std::min(repeats.count, std::max<std::size_t>(16, track_budget_.capacity / use.spans.size()));
  for (std::size_t repeat = 0; repeat < in_full; ++repeat) {
    for (const Span& span : use.spans) add(span, repeat, 1);
  }
  if (in_full == repeats.count) return;
  Span whole = use.spans.front();
  for (const Span& span : std::span(use.spans).subspan(1)) whole.absorb(span);
  add(whole, in_full, repeats.count - in_full);
}

void Ledger::report(RunResult& result) {
  if (entries_.empty()) return;
  for (ChannelUse& live : std::exchange(result.channels, {})) {
    ChannelUse& total = entry(live.channel).use;
    add_counters(total, live, 1, std::identity());
    total.spans = std::move(live.spans);
  }
  for (auto& [channel, total] : entries_) {
    if (total.use.payload == Bytes()) continue;
    if (total.track)
      total.use.spans = total.use.spans.empty()
                            ? total.track->take()
                            : interleave(total.use.spans, total.track->take(), track_budget_);
    if (track_budget_.capacity > 0 && total.use.spans.empty()) ++result.tracks_left_out;
    std::ranges::stable_sort(total.use.causes, std::greater(), &StallCause::time);
    result.channels.push_back(std::move(total.use));
  }
  std::ranges::sort(result.channels, {}, &ChannelUse::channel);
  entries_.clear();
  tracks_ = 0;
}

}  // namespace icsim
