#include "icsim/network/track_recorder.hpp"

#include <algorithm>

namespace icsim {
namespace {

constexpr std::size_t live_series = 0;
/// A series with more occurrences than this is merged down to half as many.
constexpr std::size_t most_occurrences = 50'000;

Drawing drawing_of(std::size_t number, std::vector<Span> spans) {
  Drawing drawing{std::move(spans), {number}};
  drawing.roots = number_roots(drawing.shape);
  return drawing;
}

}  // namespace

Drawings take_drawings(std::vector<ChannelUse>& uses) {
  Drawings drawings;
  for (ChannelUse& use : uses) {
    if (!use.spans.empty()) drawings.push_back(drawing_of(use.channel, std::exchange(use.spans, {})));
  }
  return drawings;
}

TrackBudget budget_of_component(bool has_timeline, std::size_t channels) {
  constexpr std::size_t least_spans = 8;
  return {has_timeline ? std::max(least_spans, max_timeline_spans / (channels + 1)) : 0};
}

std::size_t TrackRecorder::add_series(std::span<const TaskId> tasks) {
  sources_.push_back({.tasks = {tasks.begin(), tasks.end()}});
  return sources_.size() - 1;
}

void TrackRecorder::place(std::size_t series, const std::shared_ptr<const Drawings>& drawings,
                          std::span<const ChannelId> channels) {
  Source& source = sources_[series];
  const auto [place, is_new] = source.places.try_emplace(drawings.get(), source.placed.size());
  Placements& placements =
      is_new ? source.placed.emplace_back(Placements{drawings}) : source.placed[place->second];
  ++placements.count;
  placements.channels.insert(placements.channels.end(), channels.begin(), channels.end());
}

void TrackRecorder::add(std::size_t series, const Occurrence& occurrence) {
  Occurrences& all = sources_[series].series;
  all.push_back(occurrence);
  if (all.size() > most_occurrences) coarsen(all, most_occurrences / 2);
}

void TrackRecorder::draw(Drawings drawings) {
  place(live_series, std::make_shared<const Drawings>(std::move(drawings)), {});
}

void TrackRecorder::draw(std::size_t number, Span span) {
  live_tracks_.try_emplace(number, budget_).first->second.add_whole(std::move(span));
}

/// Copies into a recording what the chosen channels need, and no more.
class TrackRecorder::Gathering {
 public:
  Gathering(std::span<const ChannelId> channels, const LinkTotals& totals, Recording& recording)
      : totals_(totals), recording_(recording) {
    for (const ChannelId channel : channels) {
      for (const std::size_t number : totals.numbers_of(channel)) {
        tracks_[number].push_back(recording.links.size());
        is_wanted_.resize(std::max(is_wanted_.size(), first_channel_of(number) + 1));
        is_wanted_[first_channel_of(number)] = true;
      }
      recording.links.push_back({channel});
    }
  }

  void add(Source& source, bool is_live) {
    source_ = &source;
    keeps_tasks_ = is_live || !source.tasks.empty();
    series_.reset();
    shapes_.clear();
    for (const Placements& placements : source.placed) {
      const std::size_t width = placements.channels.size() / placements.count;
      for (std::size_t i = 0; i < placements.count; ++i) {
        for (const Drawing& drawing : *placements.drawings)
          add(drawing, std::span(placements.channels).subspan(i * width, width));
      }
    }
  }

 private:
  void add(const Drawing& drawing, std::span<const ChannelId> channels) {
    const std::size_t width = drawing.roots.size() / drawing.numbers.size();
    for (std::size_t member = 0; member < drawing.numbers.size(); ++member) {
      const std::size_t number = translate(channels, drawing.numbers[member]);
      const ChannelId first = first_channel_of(number);
      const auto tracks =
          first < is_wanted_.size() && is_wanted_[first] ? tracks_.find(number) : tracks_.end();
      if (tracks == tracks_.end()) continue;
      for (const std::size_t place : tracks->second) {
        LinkTrack& track = recording_.links[place];
        TrackLayer& layer = track.layers.emplace_back(TrackLayer{shape_of(drawing), series()});
        for (const std::size_t own : std::span(drawing.roots).subspan(member * width, width)) {
          const std::size_t root = translate(channels, own);
          layer.roots.push_back(root == number ? track.channel : totals_.root_of(track.channel, root));
        }
      }
    }
  }

  std::size_t shape_of(const Drawing& drawing) {
    const auto [place, is_new] = shapes_.try_emplace(&drawing, recording_.shapes.size());
    if (!is_new) return place->second;
    for (Span& span : recording_.shapes.emplace_back(drawing.shape))
      span.task = keeps_tasks_ ? translate(source_->tasks, span.task) : no_index;
    return place->second;
  }

  std::size_t series() {
    if (!series_) {
      series_ = recording_.series.size();
      recording_.series.push_back(std::move(source_->series));
    }
    return *series_;
  }

  const LinkTotals& totals_;
  Recording& recording_;
  /// For each channel number or wide number, this lists the positions of the tracks that have a share in it.
  std::unordered_map<std::size_t, std::vector<std::size_t>> tracks_;
  /// This is indexed by a number's first channel. It spares most of the millions of numbers a search of
  /// `tracks_`.
  std::vector<bool> is_wanted_;
  // These describe the source that is being added.
  Source* source_ = nullptr;
  bool keeps_tasks_ = false;
  std::optional<std::size_t> series_;
  std::unordered_map<const Drawing*, std::size_t> shapes_;
};

void TrackRecorder::finish(std::span<const ChannelId> channels, const LinkTotals& totals,
                           Recording& recording) {
  Drawings live;
  for (auto& [number, track] : std::exchange(live_tracks_, {}))
    live.push_back(drawing_of(number, track.take()));
  draw(std::move(live));
  Gathering gathering(channels, totals, recording);
  for (bool is_live = true; !sources_.empty(); sources_.pop_front())
    gathering.add(sources_.front(), std::exchange(is_live, false));
}

}  // namespace icsim
