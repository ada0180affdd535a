#include "icsim/engine/task_runner.hpp"

#include <algorithm>

#include "icsim/collective/algorithms.hpp"
#include "icsim/engine/roofline.hpp"

namespace icsim {
namespace {

/// How long a GPU takes from `start` for `work` at full speed, as its speed changes on the way.
Seconds time_to_do(Seconds work, DeviceId gpu, Seconds start, const std::vector<GpuEvent>& events) {
  Seconds spent;
  double speed = 1;
  for (const GpuEvent& event : events) {
    if (event.device != gpu) continue;
    const Seconds stretch = std::max(Seconds(), event.at - start - spent);
    if (stretch * speed >= work) break;
    work -= stretch * speed;
    spent += stretch;
    speed = event.speed;
  }
  return spent + work / speed;
}

}  // namespace

TaskRunner::TaskRunner(const Platform& platform, const Program& program, const Conditions& conditions,
                       const Carriers& carriers, const TrackBudget& track_budget)
    : platform_(platform),
      program_(program),
      conditions_(conditions),
      router_(platform),
      clock_(carriers.clock),
      carriers_(carriers),
      track_budget_(track_budget),
      records_(program.tasks.size()),
      followers_(program.tasks.size()),
      tasks_left_(program.tasks.size()) {
  for (TaskId id = 0; id < program.tasks.size(); ++id) {
    waits_for_.push_back(program.tasks[id].after.size());
    for (const TaskId earlier : program.tasks[id].after) followers_[earlier].push_back(id);
  }
}

void TaskRunner::run() {
  for (TaskId id = 0; id < program_.tasks.size(); ++id) {
    if (waits_for_[id] == 0) start(id);
  }
  clock_.run();
}

void TaskRunner::start(TaskId id) {
  // Through the clock, so that a chain of tasks that take no time does not nest calls.
  records_[id].split[Activity::waiting] = std::max(Seconds(), program_.tasks[id].not_before - clock_.now());
  clock_.at(program_.tasks[id].not_before,
            [this, id] { std::visit([&](const auto& work) { start(id, work); }, program_.tasks[id].work); });
}

void TaskRunner::start(TaskId id, const Compute& compute) {
  const std::vector<DeviceId>& gpus = program_.groups[compute.group];
  TaskOutcome outcome;
  Seconds& longest = outcome.critical[Activity::compute];
  for (const DeviceId gpu : gpus) {
    const Roofline bounds = roofline(compute, platform_.device(gpu));
    const Seconds time = time_to_do(bounds.time(), gpu, clock_.now(), conditions_.events.gpus);
    outcome.by_device.emplace_back()[Activity::compute] = time;
    if (time > longest) records_[id].is_memory_bound = bounds.memory >= bounds.arithmetic;
    longest = std::max(longest, time);
  }
  for (TimeSplit& split : outcome.by_device) split[Activity::waiting] = longest - split[Activity::compute];
  clock_.at(clock_.now() + longest, [this, id, &gpus, outcome] { end(id, gpus, outcome); });
}

const Layout& TaskRunner::layout_of(const Collective& collective) {
  const auto [layout, is_new] = layouts_.try_emplace({collective.group, collective.island_size});
  if (is_new)
    layout->second = lay_out(platform_, router_, program_.groups[collective.group], collective.island_size);
  return layout->second;
}

Plan TaskRunner::plan_for(const Collective& collective) {
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  std::size_t launches = conditions_.launch == Launch::graph ? 0 : 1;
  if (conditions_.launch == Launch::one_thread)
    launches = std::ranges::count(gpus, platform_.device(gpus.front()).node,
                                  [&](DeviceId id) { return platform_.device(id).node; });
  return plan_collective({collective, layout_of(collective)},
                         {conditions_.stack, platform_.software().tuning, launches});
}

void TaskRunner::start(TaskId id, const Collective& collective) {
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  run_rounds(plan_for(collective), {gpus, layout_of(collective), platform_.software().costs}, id, carriers_,
             [this, id, &gpus](const TaskOutcome& outcome) { end(id, gpus, outcome); });
}

void TaskRunner::start(TaskId id, const Transfer& transfer) {
  const Parcel parcel{transfer.stops.front(),
                      transfer.stops.back(),
                      transfer.size,
                      SoftwareCost::none,
                      id,
                      transfers_sent_[transfer.stops.front()]++,
                      &transfer.stops,
                      {},
                      &transfer.at};
  carriers_.courier.send(parcel, [this, id](const Arrival& arrival) {
    const std::vector<DeviceId>& stops = std::get<Transfer>(program_.tasks[id].work).stops;
    TaskOutcome outcome{arrival.split, {arrival.split, arrival.split}};
    outcome.harm.note(arrival.foreign_root, arrival.split);
    records_[id].route = arrival.route;
    end(id, {stops.front(), stops.back()}, outcome);
  });
}

void TaskRunner::end(TaskId id, const std::vector<DeviceId>& devices, const TaskOutcome& outcome) {
  const Seconds now = clock_.now();
  records_[id].end = now;
  records_[id].split += outcome.critical;
  records_[id].harm = outcome.harm;
  if (records_.size() == 1) records_[id].bill = outcome.bill;
  --tasks_left_;
  for (std::size_t i = 0; i < devices.size() && track_budget_.capacity > 0; ++i) {
    if (platform_.device(devices[i]).kind != DeviceKind::gpu) continue;
    const TimeSplit& split = outcome.by_device[i];
    tracks_.try_emplace(devices[i], track_budget_)
        .first->second.add({std::max(Seconds(), now - split.total()), now, split, id});
  }
  for (const TaskId follower : followers_[id]) {
    if (--waits_for_[follower] > 0) continue;
    records_[follower].started_by = id;
    start(follower);
  }
}

std::vector<GpuTrack> TaskRunner::take_tracks() {
  std::vector<GpuTrack> tracks;
  for (auto& [device, track] : tracks_) tracks.push_back({device, track.take()});
  return tracks;
}

}  // namespace icsim
