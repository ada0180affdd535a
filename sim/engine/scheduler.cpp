#include "icsim/engine/scheduler.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace icsim {
namespace {

std::optional<GroupId> group_of(const Task& task) {
  return std::visit(
      [](const auto& work) -> std::optional<GroupId> {
        if constexpr (requires { work.group; }) return work.group;
        return std::nullopt;
      },
      task.work);
}

}  // namespace

std::function<bool(DeviceId)> drawn_gpus(const Program& program, const Conditions& conditions) {
  constexpr std::size_t most_drawn = 64;
  constexpr std::size_t drawn_of_many = 8;
  std::set<GroupId> computing;
  for (const Task& task : program.tasks) {
    if (const auto* compute = std::get_if<Compute>(&task.work)) computing.insert(compute->group);
  }
  std::set<DeviceId> hidden;
  for (const GroupId group : computing) {
    const std::vector<DeviceId>& gpus = program.groups[group];
    if (gpus.size() > most_drawn) hidden.insert(gpus.begin() + drawn_of_many, gpus.end());
  }
  for (const GpuEvent& event : conditions.events.gpus) hidden.erase(event.device);
  return [hidden = std::move(hidden)](DeviceId gpu) { return !hidden.contains(gpu); };
}

Scheduler::Scheduler(const RunContext& context, const TrackBudget& track_budget)
    : context_(context),
      tasks_(context.program.tasks),
      track_budget_(track_budget),
      sequences_(context),
      followers_(tasks_.size()),
      tasks_left_(tasks_.size()) {
  states_.reserve(tasks_.size());
  for (TaskId id = 0; id < tasks_.size(); ++id) {
    states_.push_back({static_cast<std::uint32_t>(tasks_[id].after.size()),
                       static_cast<std::uint32_t>(tasks_[id].replicas)});
    for (const TaskId earlier : tasks_[id].after) followers_[earlier].push_back(id);
  }
}

void Scheduler::start() {
  for (TaskId id = 0; id < tasks_.size(); ++id) {
    if (states_[id].waits == 0) release(id, context_.cohorts.whole(tasks_[id].replicas), no_index);
  }
}

void Scheduler::release(TaskId id, CohortId cohort, std::size_t started_by) {
  const Task& task = tasks_[id];
  for (const TaskId earlier : task.after) {
    if (!task.overlaps && tasks_[earlier].is_launching()) draw_wait_for_host(earlier, cohort);
  }
  if (!task.after.empty() && !std::holds_alternative<Compute>(task.work)) draw_wait_for_others(id);
  const Seconds now = context_.clock.now();
  const Seconds earliest = task.not_before + (task.counts_from ? states_[*task.counts_from].end : Seconds());
  // A task that waits for its time would start no sooner if those before it were faster.
  const bool waits_for_time = earliest > now;
  if (waits_for_time) started_by = task.counts_from ? states_[*task.counts_from].ended : no_index;
  const Seconds wait = task.delay + (waits_for_time ? task.not_before : Seconds());
  // The start goes through the clock, so that a series of tasks that take no time does not nest calls.
  context_.clock.at(std::max(earliest, now) + task.delay, [this, id, cohort, started_by, wait] {
    TaskRecord so_far{.started_by = started_by};
    so_far.split[Activity::waiting] = wait;
    std::deque<TaskId>* queue = queue_of(id);
    if (queue != nullptr) queue->push_back(id);
    if (queue == nullptr || queue->size() == 1) start(id, cohort, so_far);
  });
}

std::deque<TaskId>* Scheduler::queue_of(TaskId id) {
  const auto* compute = std::get_if<Compute>(&tasks_[id].work);
  return compute != nullptr && compute->queue ? &queues_[{compute->group, *compute->queue}] : nullptr;
}

void Scheduler::start(TaskId id, CohortId cohort, const TaskRecord& so_far) {
  const Task& task = tasks_[id];
  if (const std::optional<GroupId> group = task.replicas > 1 ? group_of(task) : std::nullopt) {
    const Team& team = context_.cohorts.team(*group, cohort, true);
    if (team.absent) end(id, so_far, {*team.absent});
    if (team.gpus.empty()) return;
    cohort = team.present;
  }
  OnExecuted on_end = [this, id, so_far](Execution execution) { end(id, so_far, std::move(execution)); };
  if (hooks.on_start && hooks.on_start(id, on_end)) return;
  if (const auto* collective = std::get_if<Collective>(&task.work))
    return start_collective(id, cohort, so_far, collective->repeats);
  if (const auto* transfer = std::get_if<Transfer>(&task.work))
    return execute_transfer(context_, id, transfers_sent_[transfer->stops.front()]++, std::move(on_end));
  if (std::holds_alternative<Compute>(task.work))
    return execute_operator(context_, id, cohort, std::move(on_end));
  pause(id, cohort, std::move(on_end));
}

/// Starts a collective. The repeats of a step's collective stand for like layers, and are drawn as one. Other
/// repeats are drawn one by one.
void Scheduler::start_collective(TaskId id, CohortId cohort, const TaskRecord& so_far, std::size_t repeats) {
  const std::size_t at_once = tasks_[id].operation.empty() ? 1 : repeats;
  execute_collective(context_, sequences_, id, cohort, at_once,
                     [this, id, so_far, left = repeats - at_once](Execution execution) {
                       if (left == 0) return end(id, so_far, std::move(execution));
                       draw(id, execution);
                       TaskRecord sum = so_far;
                       sum.take_in(execution.record);
                       start_collective(id, execution.cohort, sum, left);
                     });
}

void Scheduler::pause(TaskId id, CohortId cohort, OnExecuted on_end) {
  const auto& work = std::get<Pause>(tasks_[id].work);
  const Seconds time = pause_time(work, context_.sharing.costs(), context_.conditions.launch);
  Execution execution{cohort};
  const Activity communicating =
      work.role == Pause::Role::recorded_transfer ? Activity::wire : Activity::startup;
  execution.record.split[work.is_communication ? communicating : Activity::compute] = time;
  if (tasks_[id].is_launching()) {
    execution.record.limit = Limit::Kind::kernels;
    execution.record.gains.kernels = 0.5;
  } else {
    for (const DeviceId gpu : drawn_in(id, cohort)) execution.by_gpu[gpu] = execution.record.split;
  }
  context_.clock.at(context_.clock.now() + time,
                    [on_end = std::move(on_end), execution = std::move(execution)] { on_end(execution); });
}

std::vector<DeviceId> Scheduler::drawn_in(TaskId pause, CohortId cohort) {
  const GroupId group = std::get<Pause>(tasks_[pause].work).group;
  std::vector<DeviceId> gpus;
  for (const std::size_t place : context_.cohorts.team(group, cohort, tasks_[pause].replicas > 1).drawn)
    gpus.push_back(context_.program.groups[group][place]);
  return gpus;
}

void Scheduler::draw_wait_for_host(TaskId launching, CohortId cohort) {
  const Seconds end = states_[launching].end;
  for (const DeviceId gpu : drawn_in(launching, cohort)) {
    const auto idle = idle_since_.find(gpu);
    if (idle == idle_since_.end() || idle->second >= end) continue;
    TimeSplit split;
    split[Activity::compute] = end - idle->second;
    tracks_.try_emplace({gpu, false}, track_budget_)
        .first->second.add({std::exchange(idle->second, end), end, split, launching});
  }
}

void Scheduler::draw_wait_for_others(TaskId collective) {
  if (track_budget_.capacity == 0 || tasks_[collective].is_arrival()) return;
  const Seconds now = context_.clock.now();
  for (const TaskId arrival : tasks_[collective].after) {
    if (!tasks_[arrival].is_arrival() || states_[arrival].end >= now) continue;
    TimeSplit split;
    split[Activity::waiting] = now - states_[arrival].end;
    for (const DeviceId gpu : drawn_in(arrival, context_.cohorts.whole(1)))
      tracks_.try_emplace({gpu, tasks_[collective].overlaps}, track_budget_)
          .first->second.add({states_[arrival].end, now, split, collective});
  }
}

void Scheduler::draw(TaskId id, const Execution& execution) {
  if (track_budget_.capacity == 0) return;
  const Seconds now = context_.clock.now();
  for (const auto& [gpu, split] : execution.by_gpu) {
    if (!tasks_[id].overlaps) idle_since_[gpu] = now;
    if (split.total() > Seconds() || tasks_[id].operation.empty())
      tracks_.try_emplace({gpu, tasks_[id].overlaps}, track_budget_)
          .first->second.add({std::max(Seconds(), now - split.total()), now, split, id});
  }
}

void Scheduler::end(TaskId id, const TaskRecord& so_far, Execution execution) {
  draw(id, execution);
  TaskRecord& record = execution.record;
  record.end = states_[id].end = context_.clock.now();
  record.take_in(so_far);
  record.started_by = so_far.started_by;
  states_[id].ended = ended_.size();
  ended_.push_back({id, execution.cohort, std::move(record)});
  if (std::deque<TaskId>* queue = queue_of(id)) {
    queue->pop_front();
    if (!queue->empty())
      context_.clock.at(context_.clock.now(), [this, next = queue->front(), last = states_[id].ended] {
        start(next, context_.cohorts.whole(1), {.started_by = last});
      });
  }

  const std::size_t replicas = context_.cohorts.replicas(execution.cohort).size();
  const bool has_ended = (states_[id].replicas_left -= static_cast<std::uint32_t>(replicas)) == 0;
  if (has_ended) {
    --tasks_left_;
    sequences_.finish(id);
    if (hooks.on_end) hooks.on_end(id);
  }
  for (const TaskId follower : followers_[id]) {
    if (tasks_[follower].replicas == tasks_[id].replicas && replicas < tasks_[id].replicas) {
      tell(follower, execution.cohort);
    } else if (has_ended) {
      tell(follower, std::nullopt);
    }
  }
}

/// Tells a task that one before it has ended for a cohort, or for all replicas if no cohort is given.
void Scheduler::tell(TaskId follower, std::optional<CohortId> cohort) {
  Cohorts& cohorts = context_.cohorts;
  const std::size_t replicas = tasks_[follower].replicas;
  if (!cohort && !waits_by_replica_.contains(follower)) {
    if (--states_[follower].waits == 0) release(follower, cohorts.whole(replicas), ended_.size() - 1);
    return;
  }
  std::vector<std::uint32_t>& waits =
      waits_by_replica_.try_emplace(follower, replicas, states_[follower].waits).first->second;
  Replicas ready;
  for (const std::uint32_t replica : cohorts.replicas(cohort.value_or(cohorts.whole(replicas)))) {
    if (--waits[replica] == 0) ready.push_back(replica);
  }
  if (std::ranges::max(waits) == 0) waits_by_replica_.erase(follower);
  if (!ready.empty()) release(follower, cohorts.of(ready), ended_.size() - 1);
}

std::vector<TaskRecord> Scheduler::take_records() {
  const auto is_earlier = [](const Ended& one, const Ended& other) {
    return one.record.end != other.record.end ? one.record.end < other.record.end : one.task > other.task;
  };
  std::vector<bool> is_critical(ended_.size());
  std::map<std::uint32_t, Seconds> time_by_replica{{0, {}}};
  auto place = static_cast<std::size_t>(std::ranges::max_element(ended_, is_earlier) - ended_.begin());
  for (; place != no_index; place = ended_[place].record.started_by) {
    is_critical[place] = true;
    const Replicas& replicas = context_.cohorts.replicas(ended_[place].cohort);
    if (replicas.size() < tasks_[ended_[place].task].replicas)
      time_by_replica[replicas.front()] += ended_[place].record.split.total();
  }
  const std::uint32_t slowest =
      std::ranges::max_element(time_by_replica, {}, [](const auto& entry) { return entry.second; })->first;

  std::vector<TaskRecord> records(tasks_.size());
  // A record on the critical path outranks one of the slowest replica, which outranks any other.
  std::vector<std::uint8_t> ranks(tasks_.size());
  for (std::size_t i = 0; i < ended_.size(); ++i) {
    auto& [task, cohort, record] = ended_[i];
    const std::uint8_t rank = is_critical[i]                                                           ? 3
                              : std::ranges::binary_search(context_.cohorts.replicas(cohort), slowest) ? 2
                                                                                                       : 1;
    const Harm harm = std::max(records[task].harm, record.harm,
                               [](const Harm& one, const Harm& other) { return one.lost < other.lost; });
    if (rank > ranks[task]) {
      ranks[task] = rank;
      if (record.started_by != no_index) record.started_by = ended_[record.started_by].task;
      records[task] = std::move(record);
    }
    records[task].harm = harm;
  }
  ended_.clear();
  return records;
}

std::map<DeviceId, GpuTimeline> Scheduler::take_timelines() {
  std::map<DeviceId, GpuTimeline> timelines;
  for (auto& [key, track] : tracks_)
    (key.second ? timelines[key.first].beside : timelines[key.first].main) = track.take();
  return timelines;
}

}  // namespace icsim
