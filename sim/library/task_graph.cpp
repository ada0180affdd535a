#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "icsim/core/lists.hpp"
#include "icsim/icsim.hpp"

namespace icsim {
namespace {

void require(bool holds, const std::string& task, std::string_view advice) {
  if (!holds) reject({}, fmt::format("the task '{}' {}", printable(task), advice));
}

void require_size(Bytes size, const std::string& task) {
  require(size > Bytes() && size <= max_size, task, "needs a size from 1 B to 1024 TiB");
}

}  // namespace

TaskId TaskGraph::add(Task task) {
  const TaskId id = program_.tasks.size();
  require(std::ranges::all_of(task.after, [&](TaskId earlier) { return earlier < id; }), task.label,
          "waits for a task that has not been added");
  program_.parts.push_back({.name = task.label, .end = id + 1});
  program_.tasks.push_back(std::move(task));
  return id;
}

GroupId TaskGraph::group_of(Gpus gpus, const std::string& task) {
  require(!gpus.empty() && std::set(gpus.begin(), gpus.end()).size() == gpus.size(), task,
          "needs one GPU or more, each named once");
  return find_or_append(program_.groups, gpus);
}

TaskId TaskGraph::compute(std::string name, Gpus gpus, Seconds time, Tasks after) {
  require(time >= Seconds() && time <= max_simulated_time, name, "needs a time from 0 to a million seconds");
  const Compute work{.group = group_of(std::move(gpus), name), .time = time};
  return add({std::move(name), work, std::move(after)});
}

TaskId TaskGraph::transfer(std::string name, std::size_t from, std::size_t to, Bytes size, Tasks after) {
  require(from != to, name, "needs two different GPUs");
  require_size(size, name);
  return add({std::move(name), Transfer{{from, to}, size}, std::move(after)});
}

TaskId TaskGraph::collective(std::string name, Op op, Gpus gpus, Bytes size, Tasks after,
                             std::string algorithm) {
  require(gpus.size() > 1, name, "needs two GPUs or more");
  require_size(size, name);
  const Collective work{group_of(std::move(gpus), name), op, size, {std::move(algorithm)}};
  return add({std::move(name), work, std::move(after)});
}

Program TaskGraph::program_for(const Platform& platform) const {
  if (program_.tasks.empty()) reject({}, "there are no tasks to run; add one");
  const auto to_devices = [&](std::vector<std::size_t>& ranks) {
    for (std::size_t& rank : ranks) {
      if (rank >= platform.gpus().size())
        reject({}, fmt::format("a task uses GPU {}, and the platform has {}, numbered from 0", rank,
                               counted(platform.gpus().size(), "GPU")));
      rank = platform.gpus()[rank];
    }
  };
  Program program = program_;
  program.description = counted(program.tasks.size(), "task");
  std::ranges::for_each(program.groups, to_devices);
  for (Task& task : program.tasks) {
    if (auto* transfer = std::get_if<Transfer>(&task.work)) to_devices(transfer->stops);
  }
  return program;
}

}  // namespace icsim
