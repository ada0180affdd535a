#include "icsim/program/stand_ins.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace icsim {
namespace {

std::string label_in(ServingPool::Role role, std::string_view operation) {
  return fmt::format("{}{}", operation, role == ServingPool::Role::prefill ? " in prefill" : "");
}

/// Gives the operations of a pool's steps that use the network.
std::vector<std::string_view> traffic_of(const ServedModel& model, std::span<const std::size_t> gpus) {
  std::vector<std::string_view> operations;
  const auto add = [&](std::size_t stage, StagePart part, bool has_prompts) {
    for (const Task& task :
         model.write(gpus, stage, part, {std::vector<double>(model.ranks, 2), has_prompts}).tasks) {
      const bool sends =
          std::holds_alternative<Collective>(task.work) || std::holds_alternative<Transfer>(task.work);
      if (sends && std::ranges::count(operations, task.operation) == 0) operations.push_back(task.operation);
    }
  };
  for (std::size_t stage = 0; stage < model.stages.size(); ++stage) {
    add(stage, StagePart::layers, false);
    if (model.prefills) add(stage, StagePart::layers, true);
    if (stage + 1 < model.stages.size()) add(stage, StagePart::send, false);
  }
  return operations;
}

}  // namespace

std::span<const std::size_t> gpus_of_pool(const Serving& serving, std::size_t pool) {
  return std::span(serving.gpus)
      .subspan(pool > 0 ? serving.pools.front().gpus() : 0, serving.pools[pool].gpus());
}

std::string pools_text(const Serving& serving) {
  std::string text;
  for (const ServingPool& pool : serving.pools) {
    const std::string own = fmt::format("{} x {}", pool.instances, pool.model->layout);
    text += text.empty() ? own : fmt::format(" and {} for prefill", own);
  }
  return text;
}

Program stand_in_program(const Serving& serving) {
  Program program;
  const auto add = [&](std::string label, std::size_t pool) {
    program.tasks.push_back(
        {.label = std::move(label), .work = Compute{.group = pool, .time = Seconds()}, .stage = pool});
  };
  for (const char* label : {"decode steps", "steps with prompts", "KV transfer"}) add(label, 0);
  if (serving.pools.size() > 1) add("prefill steps", 1);
  for (std::size_t pool = 0; pool < serving.pools.size(); ++pool) {
    const std::span<const std::size_t> gpus = gpus_of_pool(serving, pool);
    const ServedModel& model = *serving.pools[pool].model;
    program.groups.emplace_back(gpus.begin(), gpus.end());
    for (const std::string_view operation : traffic_of(model, gpus.first(model.gpus())))
      add(label_in(serving.pools[pool].role, operation), pool);
  }
  program.tasks.push_back({"serving", Pause{}});
  return program;
}

TaskId StandIns::of_operation(std::string_view operation) const {
  const std::string label = label_in(role_, operation);
  // A workload's name may stand before its labels.
  const auto task = std::ranges::find_if(
      tasks_, [&](const Task& each) { return each.label == label || each.label.ends_with(": " + label); });
  return task != tasks_.end() ? first_ + static_cast<std::size_t>(task - tasks_.begin()) : of_steps(false);
}

}  // namespace icsim
