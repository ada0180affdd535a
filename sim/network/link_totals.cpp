#include "icsim/network/link_totals.hpp"

#include <algorithm>
#include <map>

#include "icsim/network/stall_roots.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_spans_drawn = 1'500'000;

std::size_t translate(std::span<const ChannelId> channels, std::size_t number) {
  return channels.empty() || number == no_index ? number : channels[number];
}

void add_counters(const ChannelUse& use, std::size_t times, ChannelUse& total) {
  total.payload += use.payload * times;
  total.busy += use.busy * times;
  total.stalled += use.stalled * times;
  total.peak_buffered = std::max(total.peak_buffered, use.peak_buffered);
  total.peak_in_flight = std::max(total.peak_in_flight, use.peak_in_flight);
}

/// A span that was drawn for a class of channels names a class as its root. It gets the channel's main one.
void name_own_roots(ChannelUse& use) {
  for (Span& span : use.spans) {
    if (span.stall_root == no_index || std::ranges::count(use.causes, span.stall_root, &StallCause::root) > 0)
      continue;
    span.stall_root = use.causes.empty() ? use.channel : use.causes.front().root;
  }
}

}  // namespace

void blame(std::vector<StallCause>& causes, std::size_t root, Seconds time) {
  auto known = std::ranges::find(causes, root, &StallCause::root);
  if (known == causes.end()) known = causes.insert(known, {root});
  known->time += time;
}

LinkTotals::LinkTotals(const TrackBudget& budget, const Platform& platform, const Bundles& bundles)
    : budget_(budget),
      platform_(&platform),
      classes_{&bundles},
      channel_places_(platform.channels().size()) {}

std::size_t LinkTotals::add_level(const Bundles& classes) {
  if (std::ranges::count(classes_, &classes) == 0) classes_.push_back(&classes);
  return static_cast<std::size_t>(std::ranges::find(classes_, &classes) - classes_.begin()) + 1;
}

template <class Visit>
void LinkTotals::for_each_channel(std::size_t number, Visit visit) const {
  if (platform_ == nullptr || level_of(number) == 0) return visit(number);
  std::ranges::for_each(classes_[level_of(number) - 1]->members_of(first_channel_of(number)), visit);
}

ChannelUse& LinkTotals::use_of(std::size_t number) {
  std::uint32_t& place = number < channel_places_.size() ? channel_places_[number] : places_[number];
  if (place == 0) {
    uses_.push_back({number});
    place = static_cast<std::uint32_t>(uses_.size());
  }
  return uses_[place - 1];
}

void LinkTotals::add(std::span<const ChannelUse> uses, std::span<const ChannelId> channels,
                     std::size_t times) {
  for (const ChannelUse& use : uses) {
    ChannelUse& total = use_of(translate(channels, use.channel));
    add_counters(use, times, total);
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

/// A timeline has room for only so many tracks, and those that stall matter most. Gives null for the others.
LinkTotals::Track* LinkTotals::track_of(ChannelId channel, bool stalls) {
  ++spans_drawn_;
  if (const auto known = tracks_.find(channel); known != tracks_.end()) return known->second.get();
  const std::size_t reserved = track_count_ * budget_.capacity;
  if (reserved >= 2 * max_timeline_spans) return nullptr;
  std::unique_ptr<Track>& track = tracks_[channel];
  if (!stalls && reserved >= max_timeline_spans) return nullptr;
  ++track_count_;
  track = std::make_unique<Track>(Track{SpanTrack(budget_)});
  return track.get();
}

void LinkTotals::add_span(Track& track, const Span& span) {
  ++spans_drawn_;
  track.drawn += span.split;
  track.drawn_until = std::max(track.drawn_until, span.end);
  track.spans.add(span);
}

void LinkTotals::draw(std::size_t number, const Span& span) {
  for_each_channel(number, [&](ChannelId channel) {
    if (Track* track = track_of(channel, span.split[Activity::stall] > Seconds())) add_span(*track, span);
  });
}

/// The first occasions are drawn in full, and the rest as one span.
void LinkTotals::draw(Track& track, const ChannelUse& use, std::span<const ChannelId> channels,
                      const Occasions& when) {
  const auto place = [&](Span span, std::size_t first, std::size_t count) {
    span.start += when.start + when.period * first;
    span.end += when.start + when.period * (first + count - 1);
    span.split = span.split * count;
    span.merged *= static_cast<std::int64_t>(count);
    span.task = translate(when.tasks, span.task);
    span.stall_root = translate(channels, span.stall_root);
    add_span(track, span);
  };
  const std::size_t in_full =
      std::min(when.count, std::max<std::size_t>(16, budget_.capacity / use.spans.size()));
  for (std::size_t occasion = 0; occasion < in_full; ++occasion) {
    for (const Span& span : use.spans) place(span, occasion, 1);
  }
  if (in_full == when.count) return;
  Span whole = use.spans.front();
  for (const Span& span : std::span(use.spans).subspan(1)) whole.absorb(span);
  place(whole, in_full, when.count - in_full);
}

void LinkTotals::draw(std::span<const ChannelUse> uses, std::span<const ChannelId> channels,
                      const Occasions& when) {
  for (const ChannelUse& use : uses) {
    for_each_channel(translate(channels, use.channel), [&](ChannelId channel) {
      if (use.spans.empty()) return;
      if (Track* track = track_of(channel, use.stalled > Seconds())) draw(*track, use, channels, when);
    });
  }
}

void LinkTotals::blame_members(std::size_t root, std::span<const ChannelId> stalled,
                               std::span<const Seconds> times) {
  std::vector<ChannelId> roots;
  for_each_channel(root, [&](ChannelId channel) { roots.push_back(channel); });
  const std::vector<ChannelId> found = nearest_roots(*platform_, no_bundles(), stalled, roots);
  for (std::size_t i = 0; i < stalled.size(); ++i) blame(use_of(stalled[i]).causes, found[i], times[i]);
}

/// The odd bytes of all bundles into a class of switches go to its members in turn, and so do those out of
/// it. Each switch between two leaves then sends exactly what it gets.
std::vector<Bytes> LinkTotals::deal_payload(std::size_t number, Bytes payload,
                                            NextMembers& next_members) const {
  if (level_of(number) == 0) return {payload};
  const Bundles& classes = *classes_[level_of(number) - 1];
  const Channel& channel = platform_->channel(first_channel_of(number));
  const std::size_t width = classes.width_of(first_channel_of(number));
  const bool enters = classes.count_like(channel.to) > 1;
  std::size_t& next = next_members[{classes.first_like(enters ? channel.to : channel.from), enters}];
  std::vector<Bytes> payloads(width, payload / width);
  const Bytes odd = payload - payloads.front() * width;
  for (std::int64_t i = 0; i < std::abs(odd.value()); ++i)
    payloads[next++ % width] += Bytes(odd > Bytes() ? 1 : -1);
  return payloads;
}

/// Hands what was counted under wide numbers to the single channels.
void LinkTotals::share_out() {
  std::map<std::size_t, std::pair<std::vector<ChannelId>, std::vector<Seconds>>> stalls_by_root;
  NextMembers next_members;
  // By index, since the members are added to the list.
  for (std::size_t i = 0, end = platform_ != nullptr && !places_.empty() ? uses_.size() : 0; i < end; ++i) {
    const std::size_t number = uses_[i].channel;
    ChannelUse each = std::exchange(uses_[i], {number});
    const std::vector<Bytes> payloads = deal_payload(number, each.payload, next_members);
    auto payload = payloads.begin();
    for_each_channel(number, [&](ChannelId member) {
      each.payload = *payload++;
      add_counters(each, 1, use_of(member));
      for (const StallCause& cause : each.causes) {
        if (cause.root == number || level_of(cause.root) == 0) {
          blame(use_of(member).causes, cause.root == number ? member : cause.root, cause.time);
          continue;
        }
        stalls_by_root[cause.root].first.push_back(member);
        stalls_by_root[cause.root].second.push_back(cause.time);
      }
    });
  }
  for (const auto& [root, stalls] : stalls_by_root) blame_members(root, stalls.first, stalls.second);
}

void LinkTotals::merge_undrawn(Seconds until) {
  if (add_late_) add_late_();
  share_out();
  for (const auto& [channel, track] : tracks_) {
    const ChannelUse& use = use_of(channel);
    if (!track || use.busy <= track->drawn[Activity::wire]) continue;
    Span rest{.start = track->drawn_until,
              .end = until,
              .in_flight = use.peak_in_flight,
              .buffered = use.peak_buffered,
              .merged = 2};
    rest.split[Activity::wire] = use.busy - track->drawn[Activity::wire];
    rest.split[Activity::stall] = std::max(Seconds(), use.stalled - track->drawn[Activity::stall]);
    if (rest.split[Activity::stall] > Seconds() && !use.causes.empty())
      rest.stall_root = std::ranges::max(use.causes, {}, &StallCause::time).root;
    add_span(*track, rest);
  }
}

void LinkTotals::report(RunResult& result, Seconds end) {
  // The late counters come with open spans, which may be the ones that use up the room.
  if (add_late_) add_late_();
  if (spans_drawn_ >= most_spans_drawn) merge_undrawn(end);
  share_out();
  result.channels.reserve(uses_.size());
  for (; !uses_.empty(); uses_.pop_front()) {
    ChannelUse& use = uses_.front();
    if (use.payload <= Bytes()) continue;
    if (const auto track = tracks_.find(use.channel); track != tracks_.end() && track->second)
      use.spans = track->second->spans.take();
    if (budget_.capacity > 0 && use.spans.empty()) ++result.tracks_left_out;
    std::ranges::stable_sort(use.causes, std::greater(), &StallCause::time);
    name_own_roots(use);
    result.channels.push_back(std::move(use));
  }
  std::ranges::sort(result.channels, {}, &ChannelUse::channel);
}

}  // namespace icsim
