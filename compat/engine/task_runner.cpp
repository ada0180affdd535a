#include "icsim/engine/task_runner.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "icsim/engine/remote_read.hpp"

namespace icsim {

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
      tasks_left_(program.tasks.size()),
      overlap_(program, clock_, carriers.book) {
  choose_samples();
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

void TaskRunner::choose_samples() {
  // A large step draws the first GPUs of each stage, since the others do the same.
  constexpr std::size_t most_drawn = 64;
  constexpr std::size_t drawn_of_many = 8;
  std::set<DeviceId> hidden;
  std::set<GroupId> computing;
  for (const Task& task : program_.tasks) {
    if (const auto* compute = std::get_if<Compute>(&task.work)) computing.insert(compute->group);
  }
  for (const GroupId group : computing) {
    const std::vector<DeviceId>& gpus = program_.groups[group];
    if (gpus.size() > most_drawn) hidden.insert(gpus.begin() + drawn_of_many, gpus.end());
  }
  for (const std::vector<DeviceId>& gpus : program_.groups) {
    Sample& sample = samples_.emplace_back();
    std::set<std::tuple<std::optional<Rate>, std::optional<Rate>, std::optional<FlopRate>,
                        std::optional<FlopRate>, std::optional<FlopRate>>>
        kinds;
    for (std::size_t place = 0; place < gpus.size(); ++place) {
      const Device& gpu = platform_.device(gpus[place]);
      const bool changes = std::ranges::count(conditions_.events.gpus, gpus[place], &GpuEvent::device) > 0;
      if (changes || kinds
                         .emplace(gpu.memory_bandwidth, gpu.kv_memory_bandwidth, gpu.flops_16bit,
                                  gpu.flops_8bit, gpu.flops_4bit)
                         .second)
        sample.unlike.push_back(place);
      if (track_budget_.capacity > 0 && (changes || !hidden.contains(gpus[place])))
        sample.drawn.push_back(place);
    }
  }
}

void TaskRunner::start(TaskId id, const Pause& pause) {
  clock_.at(clock_.now() + pause.time, [this, id, &pause] {
    TaskOutcome outcome;
    outcome.critical[pause.is_communication ? Activity::startup : Activity::compute] = pause.time;
    record(id, outcome);
    draw_group(id, pause.group, outcome);
    end(id);
  });
}

void TaskRunner::start(TaskId id, const Transfer& transfer) {
  const auto on_arrival = [this, id, &transfer](const Arrival& arrival) {
    TaskOutcome outcome{arrival.split};
    outcome.harm.note(arrival.foreign_root, arrival.split);
    records_[id].route = arrival.route;
    record(id, outcome);
    for (const DeviceId device : {transfer.stops.front(), transfer.stops.back()}) {
      if (track_budget_.capacity > 0 && platform_.device(device).kind == DeviceKind::gpu)
        draw(id, device, arrival.split);
    }
    end(id);
  };
  if (transfer.reads) return run_remote_read(transfer, id, clock_, carriers_.courier, on_arrival);
  const DeviceId sender = transfer.stops.front();
  carriers_.courier.send({sender,
                          transfer.stops.back(),
                          transfer.size,
                          SoftwareCost::none,
                          id,
                          transfers_sent_[sender]++,
                          &transfer.stops,
                          {},
                          &transfer.at},
                         on_arrival);
}

void TaskRunner::draw(TaskId id, DeviceId gpu, const TimeSplit& split) {
  const Seconds now = clock_.now();
  if (split.total() > Seconds() || !program_.memory)
    tracks_.try_emplace(gpu, track_budget_)
        .first->second.add({std::max(Seconds(), now - split.total()), now, split, id});
}

void TaskRunner::draw_group(TaskId id, GroupId group, const TaskOutcome& outcome) {
  for (const std::size_t place : samples_[group].drawn)
    draw(id, program_.groups[group][place],
         outcome.by_device.empty() ? outcome.critical : outcome.by_device[place]);
}

void TaskRunner::record(TaskId id, const TaskOutcome& outcome) {
  records_[id].split += outcome.critical;
  records_[id].harm = outcome.harm;
  if (records_.size() == 1) records_[id].bill = outcome.bill;
}

void TaskRunner::end(TaskId id) {
  records_[id].end = clock_.now();
  --tasks_left_;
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
