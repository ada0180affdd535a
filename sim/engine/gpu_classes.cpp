#include "icsim/engine/gpu_classes.hpp"

#include <algorithm>
#include <unordered_map>

#include "icsim/core/clock.hpp"
#include "icsim/core/random.hpp"
#include "icsim/engine/room.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_spans = 40'000;
constexpr std::size_t most_members = 256;
constexpr std::size_t most_classes_in_stage = 24;

/// These are the times that a GPU spent on each activity, and those at which it began and was half done.
using Figures = std::array<Seconds, activities.size() + 2>;

Figures figures_of(const GpuTimeline& timelines) {
  TimeSplit split;
  for (const std::vector<Span>* track : {&timelines.main, &timelines.beside}) {
    for (const Span& span : *track) split += span.split;
  }
  Figures figures{};
  std::ranges::copy(split.parts, figures.begin());
  if (timelines.main.empty()) return figures;
  figures.at(activities.size()) = timelines.main.front().start;
  Seconds done;
  const auto half = std::ranges::find_if(
      timelines.main, [&](const Span& span) { return (done += span.split.total()) * 2 >= split.total(); });
  figures.back() = (half != timelines.main.end() ? *half : timelines.main.back()).end;
  return figures;
}

Seconds distance(const Figures& one, const Figures& other) {
  Seconds most;
  for (std::size_t i = 0; i < one.size(); ++i)
    most = std::max({most, one.at(i) - other.at(i), other.at(i) - one.at(i)});
  return most;
}

std::uint64_t hash_of(const GpuTimeline& timelines) {
  std::uint64_t hash = timelines.main.size();
  for (const std::vector<Span>* track : {&timelines.main, &timelines.beside}) {
    for (const Span& span : *track) {
      hash = scramble(hash + span.task, to_picoseconds(span.end).value());
      for (const Seconds part : span.split.parts) hash = scramble(hash + to_picoseconds(part).value());
    }
  }
  return hash;
}

std::vector<GpuClass> classes_of(const std::map<DeviceId, GpuTimeline>& timelines, const Stages& stages,
                                 Seconds tolerance, const std::vector<GpuEvent>& events) {
  std::vector<GpuClass> classes;
  std::map<std::size_t, std::vector<std::pair<Figures, std::size_t>>> by_stage;
  for (const auto& [gpu, own] : timelines) {
    const Figures figures = figures_of(own);
    auto& known = by_stage[stages.of_device[gpu]];
    const auto away = [&](const auto& entry) { return distance(entry.first, figures); };
    const auto nearest = std::ranges::min_element(known, {}, away);
    const bool has_event = std::ranges::count(events, gpu, &GpuEvent::device) > 0;
    const bool is_like = !has_event && nearest != known.end() &&
                         (away(*nearest) <= tolerance || known.size() == most_classes_in_stage);
    GpuClass& like =
        is_like ? classes[nearest->second] : classes.emplace_back(GpuClass{stages.of_device[gpu]});
    if (!is_like && !has_event) known.emplace_back(figures, classes.size() - 1);
    if (++like.count <= most_members) like.members.push_back({gpu});
  }
  std::ranges::stable_sort(classes, {}, &GpuClass::stage);
  return classes;
}

/// Joins the spans of each pass, which then keep its name and direction in far less room.
std::vector<Span> by_pass(const std::vector<Span>& spans, const Program& program) {
  // A label has the pass before its last colon, as in "forward 3: attention".
  const auto pass_of = [&](const Span& span) {
    if (span.task == no_index || program.tasks[span.task].direction == Direction::none)
      return std::string_view();
    const std::string_view label = program.tasks[span.task].label;
    return label.substr(0, label.rfind(": "));
  };
  std::vector<Span> joined;
  for (const Span& span : spans) {
    const bool goes_on = !joined.empty() && !pass_of(span).empty() &&
                         pass_of(span) == pass_of(joined.back()) &&
                         span.start - joined.back().end < (span.end - joined.back().start) / 100;
    if (!goes_on) {
      joined.push_back(span);
      continue;
    }
    const std::size_t first = joined.back().task;
    joined.back().absorb(span);
    joined.back().task = first;
  }
  return joined;
}

}  // namespace

std::vector<Span> summarised(std::vector<Span> spans, const TrackBudget& budget) {
  SpanTrack track(budget);
  for (Span& span : spans) track.add(std::move(span));
  return track.take();
}

void add_gpu_classes(std::map<DeviceId, GpuTimeline> timelines, const Program& program, const Stages& stages,
                     Seconds time, Recording& recording) {
  recording.gpu_classes = classes_of(timelines, stages, time / 25, recording.gpu_events);
  std::unordered_map<std::uint64_t, std::size_t> known;
  std::size_t left = most_spans;
  // The first members stand for their classes, so they take what room they need before the others share the
  // rest.
  for (const bool takes_firsts : {true, false}) {
    std::vector<DeviceId> distinct;
    for (GpuClass& like : recording.gpu_classes) {
      for (GpuClass::Member& member :
           takes_firsts ? std::span(like.members).first(1) : std::span(like.members).subspan(1)) {
        const auto [place, is_new] = known.try_emplace(hash_of(timelines[member.device]), known.size());
        member.timelines = place->second;
        if (is_new) distinct.push_back(member.device);
      }
    }
    Room room(left, 0, distinct.size());
    for (const DeviceId gpu : distinct) {
      GpuTimeline& own = timelines[gpu];
      const std::size_t offered = room.offer(false);
      if (own.main.size() + own.beside.size() > offered) own.main = by_pass(own.main, program);
      // The main track says more, so it may take most of the room.
      const auto fit = [&](std::vector<Span>& track, std::size_t most) {
        return summarised(std::move(track), {std::max(Room::least_spans, most)});
      };
      GpuTimeline& kept = recording.timelines.emplace_back(
          GpuTimeline{fit(own.main, offered - std::min(own.beside.size(), offered / 4))});
      kept.beside = fit(own.beside, offered - std::min(offered, kept.main.size()));
      room.take(kept.main.size() + kept.beside.size());
    }
    left = room.left();
  }
}

}  // namespace icsim
