#include "icsim/engine/task_runner.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "icsim/collective/algorithms.hpp"
#include "icsim/engine/remote_read.hpp"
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

void TaskRunner::start(TaskId id, const Compute& compute) {
  const std::vector<DeviceId>& gpus = program_.groups[compute.group];
  const Costs* costs = conditions_.stack == Stack::ideal ? nullptr : &platform_.software().costs;
  const Seconds begun = clock_.now();
  const auto time_at = [this, &compute, &gpus, costs, begun](std::size_t place) {
    const OperatorTime own =
        operator_time(compute, place, platform_.device(gpus[place]), costs, conditions_.launch);
    return std::pair(time_to_do(own.time(), gpus[place], begun, conditions_.events.gpus), own);
  };
  std::pair<Seconds, OperatorTime> slowest;
  const std::vector<std::size_t>& unlike = samples_[compute.group].unlike;
  for (std::size_t i = 0; i < (compute.uneven ? gpus.size() : unlike.size()); ++i) {
    const std::pair<Seconds, OperatorTime> own = time_at(compute.uneven ? i : unlike[i]);
    if (own.first > slowest.first) slowest = own;
  }
  const OperatorTime& bounds = slowest.second;
  records_[id].limit = bounds.fixed * 2 > bounds.time()                   ? Limit::Kind::kernels
                       : bounds.bounds.memory >= bounds.bounds.arithmetic ? Limit::Kind::memory_bandwidth
                                                                          : Limit::Kind::flops;
  overlap_.run({compute.group, bounds}, slowest.first,
               [this, id, &compute, &gpus, time_at, begun, longest = slowest.first] {
                 const Seconds elapsed = clock_.now() - begun;
                 records_[id].split[Activity::compute] += elapsed;
                 for (const std::size_t place : samples_[compute.group].drawn) {
                   TimeSplit split;
                   split[Activity::compute] =
                       longest > Seconds() ? elapsed * (time_at(place).first / longest) : Seconds();
                   split[Activity::waiting] = elapsed - split[Activity::compute];
                   draw(id, gpus[place], split);
                 }
                 end(id);
               });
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

const TaskRunner::Layouts& TaskRunner::layouts_of(const Collective& collective) {
  const auto [entry, is_new] = layouts_.try_emplace({collective.group, collective.island_size});
  if (!is_new) return entry->second;
  auto& [one, all] = entry->second;
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  one = lay_out(platform_, router_,
                {gpus.begin(), gpus.begin() + static_cast<std::ptrdiff_t>(gpus.size() / collective.copies)},
                collective.island_size);
  for (std::size_t copy = 0; copy < collective.copies; ++copy)
    std::ranges::copy(one.island_of, std::back_inserter(all.island_of));
  return entry->second;
}

Plan TaskRunner::plan_for(const Collective& collective) {
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  std::size_t launches = conditions_.launch == Launch::graph ? 0 : 1;
  if (conditions_.launch == Launch::one_thread)
    launches = std::ranges::count(gpus, platform_.device(gpus.front()).node,
                                  [&](DeviceId id) { return platform_.device(id).node; });
  return plan_collective({collective, layouts_of(collective).one},
                         {conditions_.stack, platform_.software().tuning, launches});
}

/// While it runs, a collective reads what it sends and writes what it receives, and has a multiprocessor for
/// each channel.
Overlap::Work TaskRunner::work_of(const Collective& collective, std::size_t channels) {
  const Layout& layout = layouts_of(collective).one;
  const Device& gpu = platform_.device(program_.groups[collective.group].front());
  const Rate rate = layout.local.rate > Rate() ? layout.local.rate : layout.network.rate;
  const bool takes_processors = conditions_.stack != Stack::ideal && gpu.multiprocessors > 0;
  return {.group = collective.group,
          .memory_share = gpu.memory_bandwidth ? 2 * (rate / *gpu.memory_bandwidth) : 0,
          .processor_share = takes_processors
                                 ? static_cast<double>(channels) / static_cast<double>(gpu.multiprocessors)
                                 : 0};
}

void TaskRunner::run_plan(TaskId id, Plan plan, const Carriers& carriers, OnTaskEnd on_end) {
  const auto& collective = std::get<Collective>(program_.tasks[id].work);
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  for (Phase& phase : plan.phases) {
    if (collective.copies > 1)
      phase.schedule =
          side_by_side(std::move(phase.schedule), gpus.size() / collective.copies, collective.copies);
  }
  run_rounds(std::move(plan), {gpus, layouts_of(collective).all, platform_.software().costs}, id, carriers,
             std::move(on_end));
}

void TaskRunner::start(TaskId id, const Collective& collective) {
  if (carriers_.book != nullptr) return start_booked(id, collective);
  start_moved(id, collective, collective.repeats);
}

void TaskRunner::start_moved(TaskId id, const Collective& collective, std::size_t repeats) {
  Plan plan = plan_for(collective);
  const auto running = overlap_.begin(work_of(collective, plan.channels));
  run_plan(id, std::move(plan), carriers_,
           [this, id, &collective, repeats, running](const TaskOutcome& outcome) {
             overlap_.end(running);
             record(id, outcome);
             draw_group(id, collective.group, outcome);
             repeats > 1 ? start_moved(id, collective, repeats - 1) : end(id);
           });
}

void TaskRunner::start_booked(TaskId id, const Collective& collective) {
  OperationBook::Operation& operation =
      carriers_.book->find(collective, [&](const Carriers& bench, OnTaskEnd on_end) {
        Plan plan = plan_for(collective);
        booked_work_.push_back(work_of(collective, plan.channels));
        run_plan(id, std::move(plan), bench, std::move(on_end));
      });
  Overlap::Work work = booked_work_[operation.index];
  work.operation = &operation;
  const Seconds alone = operation.outcome.critical.total() * collective.repeats;
  overlap_.run(work, alone, [this, id, &collective, &operation, alone, begun = clock_.now()] {
    const Seconds elapsed = clock_.now() - begun;
    const auto stretched = [&](const TimeSplit& once) {
      TimeSplit split = once * collective.repeats;
      split[Activity::wire] += std::max(Seconds(), elapsed - alone);
      return split;
    };
    record(id, {.critical = stretched(operation.outcome.critical), .harm = operation.outcome.harm});
    for (const std::size_t place : samples_[collective.group].drawn)
      draw(id, program_.groups[collective.group][place], stretched(operation.outcome.by_device[place]));
    carriers_.book->book(operation, {begun, elapsed / collective.repeats, collective.repeats, id});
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
