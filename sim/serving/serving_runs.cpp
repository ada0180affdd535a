#include "icsim/serving/serving_runs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/platform/scale.hpp"
#include "icsim/serving/serving_workload.hpp"

namespace icsim::serving {
namespace {

using Workload = ServingWorkload::Workload;

/// Says whether another workload has kernels on one of a workload's GPUs.
bool shares_gpus(const Program& program, const Workload& workload) {
  std::array<std::set<GroupId>, 2> others_and_own;
  for (TaskId id = 0; id < program.tasks.size(); ++id) {
    std::set<GroupId>& groups = others_and_own.at(id >= workload.first && id < workload.end ? 1 : 0);
    if (const auto* compute = std::get_if<Compute>(&program.tasks[id].work)) groups.insert(compute->group);
    if (const auto* collective = std::get_if<Collective>(&program.tasks[id].work))
      groups.insert(collective->group);
  }
  std::set<DeviceId> own;
  for (const GroupId group : others_and_own[1])
    own.insert(program.groups[group].begin(), program.groups[group].end());
  return std::ranges::any_of(others_and_own[0], [&](GroupId group) {
    return std::ranges::any_of(program.groups[group], [&](DeviceId gpu) { return own.contains(gpu); });
  });
}

/// Says whether a workload's steps must run live. Remembered steps are compared with other traffic as rates,
/// which SimGrid's flow model does not give.
bool wants_live_steps(const Serving& serving, bool has_traffic, bool is_exact, bool is_flow) {
  return serving.has_live_steps.value_or(has_traffic && is_exact) || (has_traffic && is_flow);
}

/// Unties a serving workload's stalls from their tasks, since they belong to no one moment of the run.
void detach_stalls(const Workload& workload, RunResult& result) {
  for (Stall& stall : result.stalls) {
    if (stall.task >= workload.first && stall.task < workload.end) stall.task = no_index;
  }
}

std::vector<Workload> workloads_in(const Program& hosting, const Serving* alone) {
  if (alone != nullptr) return {{*alone, 0, hosting.tasks.size()}};
  std::vector<Workload> workloads;
  TaskId first = 0;
  for (const ProgramPart& part : hosting.parts) {
    if (part.serving) workloads.push_back({*part.serving, first + (part.gate ? 1 : 0), part.end});
    first = part.end;
  }
  return workloads;
}

void add_warnings(const ServingResult& served, const std::string& name, RunResult& result) {
  const std::string prefix = name.empty() ? "" : name + ": ";
  if (served.unfinished > 0)
    result.warnings.push_back(fmt::format("{}{} did not end: an instance never came back", prefix,
                                          counted(served.unfinished, "request")));
  if (served.steady && !served.steady->settles)
    result.warnings.push_back(prefix +
                              "the load does not settle: the last requests wait far longer than earlier "
                              "ones, so a longer run would be later still");
}

/// Takes the steps' reliefs as the run's, and adds that of more memory if the KV cache is the limit. No step
/// shows a full cache, since requests wait for room instead.
void take_reliefs(const Platform& platform, std::vector<Relief> reliefs, ServingResult& served,
                  RunResult& result) {
  result.reliefs = std::move(reliefs);
  result.rank_reliefs();
  for (ServingResult::Step& step : served.steps) step.limit = result.limit;
  if (served.limit().kind != Limit::Kind::kv_capacity) return;
  result.reliefs.push_back({served.limit(), "double GPU memory",
                            scale_assignment("memory", platform.scale().memory, 2), result.time,
                            result.time});
  result.rank_reliefs();
}

}  // namespace

ServingRuns::ServingRuns(const Platform& platform, const Program& program, const Conditions& conditions,
                         RunSettings settings, bool estimates)
    : settings_(std::move(settings)),
      bundles_(bundles_for(platform, program, conditions.events)),
      router_(platform, bundles_),
      runs_(platform, router_, conditions, settings_, estimates) {}

RunResult ServingRuns::run(const Program& program, Account account, bool may_start_simgrid) {
  return run(program, runs_.conditions.events, account, may_start_simgrid);
}

ServingResult ServingRuns::serve(const Serving& serving) {
  return run({.serving = std::make_shared<const Serving>(serving)}, Account::times_only)
      .serving.value_or(ServingResult());
}

ServingResult ServingRuns::serve_undisturbed(const Serving& serving) {
  return run({.serving = std::make_shared<const Serving>(serving)}, {}, Account::times_only, false)
      .serving.value_or(ServingResult());
}

RunResult ServingRuns::run(const Program& program, const Events& events, Account account,
                           bool may_start_simgrid) {
  const Conditions conditions = runs_.conditions;
  const bool is_alone = program.serving != nullptr;
  const Program stand_ins = is_alone ? stand_in_program(*program.serving) : Program();
  const Program& hosting = is_alone ? stand_ins : program;
  std::vector<Workload> workloads = workloads_in(hosting, program.serving.get());
  const bool has_traffic = !is_alone || program.serving->pools.size() > 1;
  const bool is_flow = conditions.fidelity == Fidelity::flow;
  for (Workload& each : workloads) {
    each.is_live =
        shares_gpus(hosting, each) ||
        (may_start_simgrid && wants_live_steps(each.serving, has_traffic, settings_.exact, is_flow));
  }
  // A run with nothing in its network needs only a clock, so it takes the cheapest fidelity. So does a
  // search, which makes many runs.
  const bool has_network = (has_traffic || workloads.front().is_live) && may_start_simgrid;
  const Conditions own{has_network ? conditions.fidelity : Fidelity::analytic, conditions.path,
                       without_failures(events), conditions.stack, conditions.launch};
  RunSettings settings = settings_;
  settings.timeline = settings.timeline && account == Account::whole;
  // A KV cache that crosses NVLink is too short for the rate solver and needs packets. A run has so many such
  // transfers that each matters little, so their budget is cut.
  if (is_alone && !workloads.front().is_live) settings.limits.packet_events /= 8;
  // The steps then run live in SimGrid's own network model, and side runs serve only to find the limit.
  if (own.fidelity == Fidelity::flow) runs_.conditions.fidelity = Fidelity::analytic;
  Clock plain;
  ServingWorkload dynamic_workload(runs_, classes_, workloads, events, account, settings.timeline);
  RunResult result = run_with_dynamic_workload(
      dynamic_workload, own.fidelity != Fidelity::analytic ? fresh_simgrid_clock() : plain, runs_.platform,
      router_, hosting, own, settings, account);
  result.description = program.description;
  result.fidelity = conditions.fidelity;
  result.warnings = program.warnings;
  result.notes = program.notes;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    ServingResult& served = dynamic_workload.results[i];
    if (served.unfinished == served.requests && account == Account::whole)
      throw Error(ExitStatus::cannot_finish,
                  !dynamic_workload.obstacle.empty()
                      ? dynamic_workload.obstacle
                      : "no request ends; bring a failed GPU back with 'state: up'");
    detach_stalls(workloads[i], result);
    if (account == Account::whole && served.last_finish >= result.time)
      take_reliefs(runs_.platform, std::move(dynamic_workload.reliefs[i]), served, result);
    const auto part = static_cast<std::size_t>(
        std::ranges::find(program.parts, workloads[i].end, &ProgramPart::end) - program.parts.begin());
    add_warnings(served, is_alone ? "" : program.parts[part].name, result);
    if (is_alone)
      result.serving = std::move(served);
    else if (part < result.parts.size())
      result.parts[part].serving = std::move(served);
  }
  return result;
}

}  // namespace icsim::serving
