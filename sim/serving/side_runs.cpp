#include "icsim/serving/side_runs.hpp"

#include <algorithm>

#include "icsim/core/workers.hpp"
#include "icsim/engine/estimate.hpp"
#include "icsim/program/operations.hpp"

namespace icsim::serving {
namespace {

constexpr std::string_view other_traffic = "other traffic";

/// Sends the background load of a side run, and keeps the other traffic's tasks off its critical path.
class Background final : public DynamicWorkload {
 public:
  Background(std::vector<ChannelLoad> loads, Seconds duration, TaskId first)
      : loads_(std::move(loads)), duration_(duration), first_(first) {}

  void join(const RunContext& context, Scheduler& /*scheduler*/) override {
    context.clock.at({}, [this, &context] { background_load_.send(context, loads_, duration_, first_); });
  }
  void amend(std::vector<TaskRecord>& records) override {
    std::ranges::fill(std::span(records).subspan(first_), TaskRecord());
  }

 private:
  std::vector<ChannelLoad> loads_;
  Seconds duration_;
  TaskId first_;
  BackgroundLoad background_load_;
};

/// Makes a run in a worker process, because SimGrid's own network model runs only once in a process.
RunResult in_worker(const std::function<RunResult()>& run) {
  RunResult result;
  run_in_workers(
      1, 1, [&](std::size_t /*job*/) { return encode(run()); },
      [&](std::size_t /*job*/, const JobOutcome& outcome) {
        if (outcome.status != ExitStatus::done) throw Error(outcome.status, outcome.output);
        result = decode_result(outcome.output);
      });
  return result;
}

}  // namespace

SideRuns::SideRuns(const Platform& on, Router& routes, Conditions under, const RunSettings& settings,
                   bool estimates)
    : platform(on),
      router(routes),
      conditions(std::move(under)),
      costs(conditions.stack == Stack::ideal ? nullptr : &on.software().costs),
      is_estimate(estimates),
      settings_{.exact = settings.exact, .limits = settings.limits} {}

OperatorTime SideRuns::time_of(const Compute& compute, DeviceId gpu) const {
  return operator_time(compute, 0, platform.device(gpu), costs, conditions.launch);
}

StepSample SideRuns::run(DynamicWorkload& dynamic_workload, const Program& program, const Events& events,
                         Account account, const RunSettings& settings) const {
  const Conditions own{conditions.fidelity, conditions.path, events, conditions.stack, conditions.launch};
  const auto run_on = [&](Clock& clock) {
    return run_with_dynamic_workload(dynamic_workload, clock, platform, router, program, own, settings,
                                     account);
  };
  StepSample sample;
  try {
    Clock plain;
    sample.run = own.fidelity == Fidelity::flow ? in_worker([&] { return run_on(fresh_simgrid_clock()); })
                                                : run_on(plain);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::cannot_finish || events.links.empty()) throw;
    return {error.what()};
  }
  sample.time = sample.run.time;
  const Operations operations(program);
  for (ChannelUse& use : sample.run.channels) {
    sample.busy[tier_of(platform, use.channel)] += use.busy;
    for (TaskStall& stall : use.task_stalls) stall.task = operations.of_task[stall.task];
    std::erase_if(use.task_stalls,
                  [&](const TaskStall& stall) { return operations.names[stall.task] == other_traffic; });
  }
  return sample;
}

StepSample SideRuns::run(const Program& program, const Events& events, Account account) const {
  if (is_estimate) return {.time = estimate_step(platform, router, program, conditions)};
  DynamicWorkload none;
  return run(none, program, events, account, settings_);
}

StepSample SideRuns::run_beside(const Program& program, const Events& events,
                                std::span<const Traffic* const> traffic, Seconds alone) const {
  // The traffic starts earlier, so that it has filled the buffers, and must outlast the program.
  constexpr Seconds lead{20e-6};
  // The limits are cut, because a run has dozens of these simulations, and each stream that ends would have
  // all the others solved again.
  RunSettings settings = settings_;
  settings.limits.hops_at_once /= 100;
  settings.limits.packet_events /= 50;
  for (Seconds duration = (lead + alone) * 1.5;; duration = duration * 3) {
    Program both = program;
    for (Task& task : both.tasks) task.not_before = task.after.empty() ? lead : Seconds();
    const TaskId first = both.tasks.size();
    both.tasks.push_back({.work = Pause{}});
    std::vector<ChannelLoad> loads;
    for (const Traffic* each : traffic) {
      if (each->write) each->write(duration, both);
      if (!each->write) loads.insert(loads.end(), each->loads.begin(), each->loads.end());
    }
    for (Task& task : std::span(both.tasks).subspan(first)) task.operation = other_traffic;
    Background background(std::move(loads), duration, first);
    StepSample sample = run(background, both, events, Account::links, settings);
    if (sample.time > duration) continue;
    sample.time -= lead;
    return sample;
  }
}

RunResult SideRuns::survey(const Program& program) const {
  DynamicWorkload none;
  Clock plain;
  return run_with_dynamic_workload(
      none, plain, platform, router, program,
      {Fidelity::analytic, conditions.path, {}, conditions.stack, conditions.launch},
      {.limits = settings_.limits}, Account::links);
}

}  // namespace icsim::serving
