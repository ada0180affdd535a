#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"

namespace icsim {
namespace {

void append(Program part, const std::string& name, Seconds start, Program& whole) {
  const TaskId first_task = whole.tasks.size();
  for (Task& task : part.tasks) {
    if (auto* compute = std::get_if<Compute>(&task.work)) compute->group += whole.groups.size();
    if (auto* collective = std::get_if<Collective>(&task.work)) collective->group += whole.groups.size();
    if (auto* pause = std::get_if<Pause>(&task.work)) pause->group += whole.groups.size();
    for (TaskId& earlier : task.after) earlier += first_task;
    task.not_before += start;
    if (name != part.description) task.label = fmt::format("{}: {}", name, task.label);
    whole.tasks.push_back(std::move(task));
  }
  std::ranges::move(part.groups, std::back_inserter(whole.groups));
  std::ranges::move(part.warnings, std::back_inserter(whole.warnings));
  whole.parts.push_back({name, whole.tasks.size()});
}

}  // namespace

std::vector<Program> read_concurrent(const Node& map, const Platform& platform) {
  check_keys(
      map, "a concurrent workload",
      {workload_kind_key, {"workloads", "a list of workloads, each with an optional name and at", true}});
  const Node& list = *map.find("workloads");
  if (list.items().empty())
    reject(list.at, "the list is empty; add a workload like {kind: collective, op: all_reduce, size: 1MiB}");
  Program whole{fmt::format("{} at once", counted(list.children.size(), "workload"))};
  bool has_model = false;
  for (const Node& item : list.children) {
    Node keys = item;
    keys.erase("name");
    keys.erase("at");
    std::vector<Program> programs = read_workload(keys, platform);
    if (programs.size() > 1)
      reject(item.location_of("size"), "a workload beside others takes one size; vary it with icsim sweep");
    if (programs.front().serving)
      reject(item.at, "a serving workload runs alone; give it a scenario of its own");
    const Node* name = item.find("name");
    const Node* start = item.find("at");
    const std::string shown = name != nullptr ? read_name(*name) : programs.front().description;
    if (programs.front().memory && std::exchange(has_model, true)) {
      reject(item.at,
             "two llm workloads would compute on the same GPUs, which is not modelled; raise 'batch' in one "
             "instead");
    }
    append(std::move(programs.front()), shown, start != nullptr ? read_time(*start) : Seconds(), whole);
  }
  return {whole};
}

}  // namespace icsim
