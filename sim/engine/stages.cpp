#include "icsim/engine/stages.hpp"

#include <map>
#include <set>
#include <span>

#include <fmt/core.h>

namespace icsim {
namespace {

/// A stage is the GPUs that compute in it, since its sends reach into the next.
std::map<std::size_t, std::set<GroupId>> groups_by_stage(std::span<const Task> tasks) {
  std::map<std::size_t, std::set<GroupId>> groups;
  std::optional<GroupId> communicating;
  for (const Task& task : tasks) {
    if (const auto* compute = std::get_if<Compute>(&task.work)) groups[task.stage].insert(compute->group);
    if (const auto* collective = std::get_if<Collective>(&task.work)) communicating = collective->group;
  }
  if (groups.empty() && communicating) groups[0] = {*communicating};
  return groups;
}

}  // namespace

Stages::Stages(const Platform& platform, const Program& program)
    : of_device(platform.devices().size(), no_index) {
  TaskId next = 0;
  for (const ProgramPart& part : program.all_parts()) {
    const auto groups = groups_by_stage(std::span(program.tasks).subspan(next, part.end - next));
    next = part.end;
    for (const auto& [number, computing] : groups) {
      const std::string stage = fmt::format("{}stage {}", part.name.empty() ? "" : ": ", number + 1);
      std::set<DeviceId> gpus;
      for (const GroupId group : computing)
        gpus.insert(program.groups[group].begin(), program.groups[group].end());
      for (const DeviceId gpu : gpus) of_device[gpu] = std::min(of_device[gpu], all.size());
      all.push_back({part.name + (groups.size() > 1 ? stage : ""), gpus.size(), groups.size() > 1});
    }
  }
  std::vector<std::size_t> of_node(platform.nodes(), no_index);
  for (const DeviceId gpu : platform.gpus()) {
    std::size_t& stage = of_node[platform.device(gpu).node];
    stage = std::min(stage, of_device[gpu]);
  }
  for (DeviceId id = 0; id < of_device.size(); ++id) {
    const Device& device = platform.device(id);
    if (device.kind == DeviceKind::nic || device.kind == DeviceKind::cpu)
      of_device[id] = of_node[device.node];
  }
}

}  // namespace icsim
