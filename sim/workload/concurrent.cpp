#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/program/stand_ins.hpp"
#include "icsim/workload/kinds.hpp"
#include "icsim/workload/workload.hpp"

namespace icsim {
namespace {

/// A Listed is one entry of the list of workloads.
struct Listed {
  const Node* map = nullptr;
  std::string name;
  Program program;
  /// The workload starts when those at these positions in the list have ended.
  std::vector<std::size_t> after;
};

Listed read_listed(const Node& item, const Platform& platform) {
  Node keys = item;
  for (const char* key : {"name", "at", "after"}) keys.erase(key);
  std::vector<Program> programs = read_workload(keys, platform);
  if (programs.size() > 1)
    reject(item.location_of("size"), "a workload beside others takes one size; vary it with icsim sweep");
  if (const std::shared_ptr<const Serving> serving = programs.front().serving) {
    if (std::ranges::any_of(serving->pools, &ServingPool::seeks_fewest))
      reject(item.location_of("instances"),
             "instances: a workload beside others takes a number; find the fewest with it alone");
    Program stand_ins = stand_in_program(*serving);
    programs.front().tasks = std::move(stand_ins.tasks);
    programs.front().groups = std::move(stand_ins.groups);
    programs.front().replicas_of_groups.clear();
    programs.front().memory.reset();
  }
  const Node* name = item.find("name");
  return {&item, name != nullptr ? read_name(*name) : programs.front().description,
          std::move(programs.front())};
}

std::size_t place_named(const Node& name, const std::vector<Listed>& all) {
  std::vector<std::string> names;
  for (const Listed& each : all) {
    if (each.map->find("name") != nullptr) names.push_back(each.name);
  }
  const auto count = std::ranges::count(names, name.scalar());
  if (count > 1)
    reject(name.at, fmt::format("after: {} workloads are named '{}'; rename all but one", count,
                                printable(name.text)));
  if (count == 0) {
    reject(name.at,
           fmt::format("after: no workload is named '{}'; {}", printable(name.text),
                       names.empty() ? "give the one to wait for a 'name'" : suggest(name.text, names)));
  }
  return static_cast<std::size_t>(std::ranges::find(all, name.text, &Listed::name) - all.begin());
}

/// Gives all the workloads that one waits for, directly or through others.
std::set<std::size_t> awaited_by(std::size_t place, const std::vector<Listed>& all) {
  std::set<std::size_t> found;
  for (std::vector<std::size_t> open = all[place].after; !open.empty();) {
    const std::size_t next = open.back();
    open.pop_back();
    if (found.insert(next).second) std::ranges::copy(all[next].after, std::back_inserter(open));
  }
  return found;
}

void read_order(std::vector<Listed>& all) {
  for (Listed& each : all) {
    const Node* after = each.map->find("after");
    if (after == nullptr) continue;
    for (const Node& name : after->is_scalar() ? std::span(after, 1) : std::span(after->items()))
      each.after.push_back(place_named(name, all));
  }
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (awaited_by(place, all).contains(place)) {
      reject(all[place].map->location_of("after"),
             fmt::format("after: '{}' would wait for itself, and never start; remove a name from the circle",
                         all[place].name));
    }
  }
}

/// Models keep their weights on their GPUs whether they run or wait, so those that share a GPU must fit
/// together.
void warn_of_shared_memory(const std::vector<Listed>& all, const Platform& platform, Program& whole) {
  struct Tenants {
    Bytes size;
    std::vector<std::string> names;
  };
  std::map<DeviceId, Tenants> by_gpu;
  for (const Listed& each : all) {
    std::set<std::size_t> stages;
    for (const Task& task : each.program.memory ? std::span(each.program.tasks) : std::span<const Task>()) {
      const auto* compute = std::get_if<Compute>(&task.work);
      if (compute == nullptr || !stages.insert(task.stage).second) continue;
      for (const DeviceId gpu : each.program.groups[compute->group]) {
        by_gpu[gpu].size += each.program.stage_memory[task.stage].total();
        by_gpu[gpu].names.push_back(each.name);
      }
    }
  }
  for (const auto& [gpu, tenants] : by_gpu) {
    const Device& device = platform.device(gpu);
    const Bytes room = device.memory.value_or(max_size) + device.kv_memory.value_or(Bytes());
    if (tenants.names.size() < 2 || tenants.size <= room) continue;
    return whole.warnings.push_back(fmt::format(
        "the workloads {} share {}, and together need {} of its {}; give each its own 'gpus'",
        join_some(tenants.names, 4), device.name, decimal_text(tenants.size), decimal_text(room)));
  }
}

/// A workload that waits for others starts with a gate: a task that takes no time, and follows theirs.
void append(Listed& listed, Program& whole) {
  const Node* start = listed.map->find("at");
  ProgramPart part{.name = listed.name, .at = start != nullptr ? read_time(*start) : Seconds()};
  if (!listed.after.empty()) {
    part.gate = whole.tasks.size();
    whole.tasks.push_back({fmt::format("{}: start", listed.name), Pause{whole.groups.size()}, {}, part.at});
    whole.groups.emplace_back();
  }
  Program& own = listed.program;
  const TaskId first_task = whole.tasks.size();
  for (Task& task : own.tasks) {
    if (auto* compute = std::get_if<Compute>(&task.work)) compute->group += whole.groups.size();
    if (auto* collective = std::get_if<Collective>(&task.work)) collective->group += whole.groups.size();
    if (auto* pause = std::get_if<Pause>(&task.work)) pause->group += whole.groups.size();
    for (TaskId& earlier : task.after) earlier += first_task;
    if (task.after.empty() && part.gate) task.after = {*part.gate};
    if (task.counts_from) {
      *task.counts_from += first_task;
    } else {
      task.counts_from = part.gate;
      task.not_before += part.gate ? Seconds() : part.at;
    }
    if (listed.name != own.description) task.label = fmt::format("{}: {}", listed.name, task.label);
    whole.tasks.push_back(std::move(task));
  }
  whole.replicas_of_groups.resize(whole.groups.size());
  std::ranges::move(own.replicas_of_groups, std::back_inserter(whole.replicas_of_groups));
  std::ranges::move(own.groups, std::back_inserter(whole.groups));
  const auto named = [&](const std::string& text) {
    return listed.name != own.description ? fmt::format("{}: {}", listed.name, text) : text;
  };
  std::ranges::transform(own.warnings, std::back_inserter(whole.warnings), named);
  std::ranges::transform(own.notes, std::back_inserter(whole.notes), named);
  part.end = whole.tasks.size();
  part.serving = own.serving;
  part.replay = own.replay;
  whole.parts.push_back(std::move(part));
}

void connect_gates(const std::vector<Listed>& all, Program& whole) {
  std::vector<bool> is_followed(whole.tasks.size());
  for (const Task& task : whole.tasks) {
    for (const TaskId earlier : task.after) is_followed[earlier] = true;
  }
  for (std::size_t place = 0; place < all.size(); ++place) {
    for (const std::size_t awaited : all[place].after) {
      for (TaskId id = awaited > 0 ? whole.parts[awaited - 1].end : 0; id < whole.parts[awaited].end; ++id) {
        if (!is_followed[id]) whole.tasks[whole.parts[place].gate.value_or(0)].after.push_back(id);
      }
    }
  }
}

}  // namespace

std::vector<Program> read_concurrent(const Node& map, const Platform& platform) {
  check_keys(map, "a concurrent workload",
             {workload_kind_key,
              {"workloads", "a list of workloads, each with an optional name, at and after", true}});
  const Node& list = *map.find("workloads");
  if (list.items().empty())
    reject(list.at, "the list is empty; add a workload like {kind: collective, op: all_reduce, size: 1MiB}");
  std::vector<Listed> all;
  for (const Node& item : list.children) all.push_back(read_listed(item, platform));
  read_order(all);
  const bool has_order = std::ranges::any_of(all, [](const Listed& each) { return !each.after.empty(); });
  std::vector<Program> whole{{counted(all.size(), "workload") + (has_order ? "" : " at once")}};
  warn_of_shared_memory(all, platform, whole.front());
  for (Listed& each : all) append(each, whole.front());
  connect_gates(all, whole.front());
  return whole;
}

}  // namespace icsim
