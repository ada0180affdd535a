#include "icsim/engine/run_timeline.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "icsim/engine/link_classes.hpp"
#include "icsim/engine/room.hpp"
#include "icsim/network/link_totals.hpp"

namespace icsim {
namespace {

/// A recording goes into a page, which must stay small enough to open. These bound, roughly, the spans and
/// layers of its links and their occurrences.
constexpr std::size_t most_link_spans = 45'000;
constexpr std::size_t most_occurrences = 30'000;
constexpr std::size_t most_critical_spans = 2000;

std::optional<Seconds> wait_of_slowest(const FinishedRun& run, TaskId id) {
  const Task& task = run.program.tasks[id];
  Seconds ready;
  bool joins_replicas = false;
  for (const TaskId before : task.after) {
    const Task& earlier = run.program.tasks[before];
    joins_replicas = joins_replicas || earlier.replicas != task.replicas;
    if (earlier.stage == task.stage && !earlier.overlaps) ready = std::max(ready, run.records[before].end);
  }
  const Seconds start = run.records[id].end - run.records[id].split.total();
  return joins_replicas ? std::optional(std::max(Seconds(), start - ready)) : std::nullopt;
}

std::vector<TaskNote> notes_of(const FinishedRun& run, const Operations& operations) {
  std::vector<TaskNote> notes;
  notes.reserve(run.records.size());
  for (TaskId id = 0; id < run.records.size(); ++id) {
    const Task& task = run.program.tasks[id];
    const auto* collective = std::get_if<Collective>(&task.work);
    const bool is_in_step = !task.operation.empty();
    notes.push_back(
        {operations.of_task[id], task.direction,
         collective != nullptr && is_in_step ? collective->repeats : 1,
         is_in_step && !task.overlaps ? wait_for_communication(run.program, run.records, task) : Seconds(),
         wait_of_slowest(run, id)});
  }
  return notes;
}

std::vector<Span> spans_of_path(const FinishedRun& run) {
  std::vector<Span> spans;
  for (auto id = run.path.rbegin(); id != run.path.rend(); ++id) {
    const TaskRecord& record = run.records[*id];
    spans.push_back({std::max(Seconds(), record.end - record.split.total()), record.end, record.split, *id});
  }
  return summarised(std::move(spans), {most_critical_spans});
}

/// Gives the GPUs up to a third of the plain spans, and merges the two tracks of each. Returns the number of
/// spans taken.
std::size_t add_gpu_spans(const std::map<DeviceId, GpuTimeline>& timelines, std::optional<Seconds> focus,
                          RunResult& result) {
  constexpr std::size_t room = max_timeline_spans / 3;
  std::size_t taken = 0;
  for (const auto& [gpu, own] : timelines) {
    if (taken >= room) {
      ++result.tracks_left_out;
      continue;
    }
    std::vector<Span> both;
    std::ranges::merge(own.main, own.beside, std::back_inserter(both), {}, &Span::end, &Span::end);
    GpuTrack track{
        gpu, summarised(std::move(both), {std::max(2 * Room::least_spans, room / timelines.size()), focus})};
    taken += track.spans.size();
    if (!track.spans.empty()) result.gpus.push_back(std::move(track));
  }
  return taken;
}

void fit_series(Recording& recording) {
  std::vector<Occurrences*> by_size;
  for (Occurrences& series : recording.series) by_size.push_back(&series);
  std::ranges::stable_sort(by_size, {}, &Occurrences::size);
  Room room(most_occurrences, 0, by_size.size());
  for (Occurrences* series : by_size) {
    coarsen(*series, room.offer(false));
    room.take(series->size());
  }
}

/// Fits the links' tracks into the page. A track keeps its layers if the shapes that it adds to those of
/// earlier tracks fit its share. Otherwise it becomes plain spans.
void fit_tracks(std::size_t firsts, std::optional<Seconds> focus, Recording& recording) {
  std::vector<bool> is_kept(recording.shapes.size());
  Room room(most_link_spans, firsts, recording.links.size());
  for (std::size_t i = 0; i < recording.links.size(); ++i) {
    LinkTrack& track = recording.links[i];
    const std::size_t offered = room.offer(i < firsts);
    std::size_t cost = track.layers.size();
    for (const TrackLayer& layer : track.layers)
      cost += is_kept[layer.shape] ? 0 : recording.shapes[layer.shape].size();
    if (cost > offered) {
      track.layers = {recording.add_once(recording.flatten(track, {offered, focus}))};
      cost = recording.shapes.back().size();
    }
    is_kept.resize(recording.shapes.size());
    for (const TrackLayer& layer : track.layers) is_kept[layer.shape] = true;
    room.take(cost);
  }
  for (std::size_t i = 0; i < is_kept.size(); ++i) {
    if (!is_kept[i]) recording.shapes[i] = Shape();
  }
}

/// Gives the channels that get tracks, and how many of them come first because a class or a stall is shown by
/// them.
std::pair<std::vector<ChannelId>, std::size_t> channels_to_draw(const Recording& recording,
                                                                const RunResult& result) {
  std::set<ChannelId> named;
  for (std::size_t i = 0; i < result.stalls.size(); ++i) {
    if (result.stalls[i].like == i) named.insert({result.stalls[i].link, result.stalls[i].root});
  }
  std::array<std::vector<ChannelId>, 2> firsts_and_others;
  for (const LinkClass& like : recording.link_classes) {
    for (const ChannelId id : like.members)
      firsts_and_others.at(id == like.members.front() || named.contains(id) ? 0 : 1).push_back(id);
  }
  auto& [all, others] = firsts_and_others;
  const std::size_t firsts = all.size();
  all.insert(all.end(), others.begin(), others.end());
  return {all, firsts};
}

}  // namespace

void add_timeline(const FinishedRun& run, const Operations& operations,
                  std::map<DeviceId, GpuTimeline> timelines, const TrackSource& source,
                  std::optional<Seconds> focus, RunResult& result) {
  const Stages stages(run.platform, run.program);
  Recording& recording = *(result.recording = std::make_shared<Recording>());
  recording.stages = stages.all;
  recording.link_events = run.conditions.events.links;
  recording.gpu_events = run.conditions.events.gpus;
  recording.tasks = notes_of(run, operations);
  for (TaskId id = 0; id < run.records.size(); ++id)
    result.task_labels.push_back(run.program.tasks[id].label);
  recording.critical_path = spans_of_path(run);
  const std::size_t gpu_spans = add_gpu_spans(timelines, focus, result);
  add_gpu_classes(std::move(timelines), run.program, stages, result.time, recording);

  recording.roles = find_roles(operations, run.records, result);
  recording.link_classes = find_link_classes(run.platform, stages, recording.roles, result);
  const auto [channels, firsts] = channels_to_draw(recording, result);
  result.tracks_left_out += result.channels.size() - channels.size();
  source(channels, recording);
  Room room(max_timeline_spans - std::min(gpu_spans, max_timeline_spans / 2), firsts, channels.size());
  for (std::size_t i = 0; i < recording.links.size(); ++i) {
    LinkTrack& track = recording.links[i];
    ChannelUse& use = result.channels[result.use_of(track.channel) - result.channels.data()];
    if (track.layers.empty()) track.layers = {recording.add_once({span_of_totals(use, {}, result.time)})};
    use.spans = recording.flatten(track, {room.offer(i < firsts), focus});
    room.take(use.spans.size());
  }
  fit_tracks(firsts, focus, recording);
  fit_series(recording);
}

}  // namespace icsim
