#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/engine/reliefs.hpp"
#include "icsim/platform/inventory.hpp"

namespace icsim {
namespace {

/// Operators are timed by a formula, so the critical path gives their savings closely.
constexpr double operator_margin = 1.1;

Relief operator_relief(const FinishedRun& run, double OperatorGains::*gain, Relief relief) {
  for (const TaskId id : run.path)
    relief.saving += run.records[id].split[Activity::compute] * (run.records[id].gains.*gain);
  relief.most = relief.saving * operator_margin;
  return relief;
}

bool slows_group(const Events::Fault& fault, const std::vector<DeviceId>& group) {
  return std::ranges::any_of(group,
                             [&](DeviceId gpu) { return std::ranges::binary_search(fault.gpus, gpu); });
}

/// Gives the saving from easing one straggler. A group goes at the pace of its slowest GPU, so that helps
/// only as far as the next slowest.
Seconds straggler_saving(const FinishedRun& run, const Events::Fault& fault,
                         const std::vector<const Events::Fault*>& faults) {
  std::map<GroupId, std::vector<const Events::Fault*>> by_group;
  Seconds saving;
  for (const TaskId id : run.path) {
    const auto* compute = std::get_if<Compute>(&run.program.tasks[id].work);
    if (compute == nullptr) continue;
    const auto [entry, is_new] = by_group.try_emplace(compute->group);
    std::vector<const Events::Fault*>& in_group = entry->second;
    if (is_new) {
      std::ranges::copy_if(faults, std::back_inserter(in_group), [&](const Events::Fault* each) {
        return slows_group(*each, run.program.groups[compute->group]);
      });
    }
    if (std::ranges::count(in_group, &fault) == 0) continue;
    const Seconds end = run.records[id].end;
    const Seconds start = end - run.records[id].split[Activity::compute];
    double pace = fault.eased_speed();
    for (const Events::Fault* other : in_group) {
      if (other != &fault && time_under(*other, start, end) > Seconds()) pace = std::min(pace, other->speed);
    }
    saving += time_under(fault, start, end) * std::max(0.0, 1 - fault.speed / pace);
  }
  return saving;
}

void add_stragglers(const FinishedRun& run, std::vector<Relief>& reliefs) {
  const std::vector<const Events::Fault*> faults = worst_faults(run);
  for (const Events::Fault* fault : faults) {
    if (fault->gpus.empty()) continue;
    const Seconds saving = straggler_saving(run, *fault, faults);
    reliefs.push_back({{.kind = Limit::Kind::straggler, .device = fault->gpus.front(), .speed = fault->speed},
                       fmt::format("raise the speed of {} to {}", name_devices(run.platform, fault->gpus),
                                   percent(fault->eased_speed())),
                       fault->set,
                       saving,
                       saving * operator_margin});
  }
}

}  // namespace

std::vector<Relief> compute_reliefs(const FinishedRun& run) {
  std::vector<Relief> reliefs;
  const auto is_modelled = [](const Task& task) {
    const auto* compute = std::get_if<Compute>(&task.work);
    return compute != nullptr && !compute->time;
  };
  if (std::ranges::any_of(run.program.tasks, is_modelled)) {
    const Scale& scale = run.platform.scale();
    reliefs.push_back(operator_relief(run, &OperatorGains::memory_bandwidth,
                                      {{Limit::Kind::memory_bandwidth},
                                       "double memory bandwidth",
                                       scale_assignment("memory_bandwidth", scale.memory_bandwidth, 2)}));
    reliefs.push_back(
        operator_relief(run, &OperatorGains::flops,
                        {{Limit::Kind::flops}, "double FLOP/s", scale_assignment("flops", scale.flops, 2)}));
    if (run.conditions.stack != Stack::ideal) {
      reliefs.push_back(operator_relief(run, &OperatorGains::kernels,
                                        {{Limit::Kind::kernels},
                                         "halve the fixed cost of kernels",
                                         scale_assignment("kernels", scale.kernels, 0.5)}));
    }
  }
  add_stragglers(run, reliefs);
  return reliefs;
}

}  // namespace icsim
