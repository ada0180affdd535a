#include "icsim/workload/llm/task_writer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "icsim/platform/router.hpp"

namespace icsim {
namespace {

/// Describes how a group lies on the hardware: which ranks share an NVLink domain, and in a mesh, where each
/// lies in its node.
std::vector<std::size_t> shape_of(const Platform& platform, const std::vector<DeviceId>& gpus) {
  const auto leads_to_gpu = [&](ChannelId id) {
    return platform.device(platform.channel(id).to).kind == DeviceKind::gpu;
  };
  const bool is_mesh =
      !platform.torus() && std::ranges::any_of(platform.channels_from(gpus.front()), leads_to_gpu);
  std::map<std::size_t, std::size_t> domains;
  std::vector<std::size_t> shape;
  for (const DeviceId gpu : gpus) {
    shape.push_back(domains.try_emplace(platform.device(gpu).domain, domains.size()).first->second);
    if (is_mesh) shape.push_back(platform.rank_of(gpu) % (platform.gpus().size() / platform.nodes()));
  }
  return shape;
}

/// Gives the coordinates that a rank of a stage shares with the rest of its group.
std::array<std::size_t, 2> group_of_rank(const Step& step, Axis axis, std::size_t rank) {
  const Parallel& parallel = step.parallel;
  const ExpertPlace place = expert_place(parallel, rank, step.trains());
  switch (axis) {
    case Axis::tensor:
      return {rank / parallel.tp};
    case Axis::context:
      return {rank / (parallel.tp * parallel.cp), rank % parallel.tp};
    case Axis::gradients:
      return {rank % parallel.tp};
    case Axis::expert:
      return {place.set, place.shard};
    case Axis::expert_tensor:
      return {place.set, place.rank};
    case Axis::expert_gradients:
      return {place.rank, place.shard};
    case Axis::next_stage:
    case Axis::previous_stage:
      break;
  }
  return {rank};
}

}  // namespace

void check_task_count(const Step& step, std::size_t tasks) {
  constexpr std::size_t most_tasks = 3'000'000;
  if (tasks > most_tasks)
    reject(step.at, "this step has over the limit of 3 million operations; raise micro_batch");
}

TaskWriter::TaskWriter(const Step& step, const Platform& platform, std::size_t stage, Program& program)
    : step_(step), platform_(platform), stage_(stage), program_(program), all_(program.groups.size()) {
  const std::span<const DeviceId> gpus =
      std::span(step.gpus).subspan(stage * step.parallel.stage_gpus(), step.parallel.stage_gpus());
  program.groups.emplace_back(gpus.begin(), gpus.end());
  note_replicas(all_);
}

void TaskWriter::note_replicas(GroupId group) {
  const Parallel& parallel = step_.parallel;
  if (parallel.dp == 1) return;
  // A stage's groups hold only its own GPUs and those of its neighbouring stages.
  for (const std::size_t stage :
       {stage_, (stage_ + 1) % parallel.pp, (stage_ + parallel.pp - 1) % parallel.pp}) {
    const std::span<const DeviceId> gpus =
        std::span(step_.gpus).subspan(stage * parallel.stage_gpus(), parallel.stage_gpus());
    for (std::size_t rank = replica_of_.contains(gpus.front()) ? gpus.size() : 0; rank < gpus.size(); ++rank)
      replica_of_[gpus[rank]] = static_cast<std::uint32_t>(rank * parallel.dp / gpus.size());
  }
  program_.replicas_of_groups.resize(program_.groups.size());
  for (const DeviceId gpu : program_.groups[group])
    program_.replicas_of_groups[group].push_back(replica_of_.at(gpu));
}

std::vector<std::vector<DeviceId>> TaskWriter::groups_along(Axis axis) const {
  const Parallel& parallel = step_.parallel;
  std::map<std::array<std::size_t, 2>, std::vector<DeviceId>> groups;
  for (std::size_t rank = 0; rank < parallel.stage_gpus(); ++rank) {
    std::vector<DeviceId>& group = groups[group_of_rank(step_, axis, rank)];
    group.push_back(program_.groups[all_][rank]);
    if (axis != Axis::next_stage && axis != Axis::previous_stage) continue;
    const std::size_t other = (stage_ + (axis == Axis::next_stage ? 1 : parallel.pp - 1)) % parallel.pp;
    group.push_back(step_.gpus[other * parallel.stage_gpus() + rank]);
  }
  std::vector<std::vector<DeviceId>> list;
  list.reserve(groups.size());
  for (auto& [coordinates, gpus] : groups) list.push_back(std::move(gpus));
  return list;
}

const std::vector<TaskWriter::GroupClass>& TaskWriter::classes_of(Axis axis) {
  std::vector<GroupClass>& classes = classes_[axis];
  if (!classes.empty()) return classes;
  std::map<std::vector<std::size_t>, std::size_t> by_shape;
  for (const std::vector<DeviceId>& gpus : groups_along(axis)) {
    const auto [entry, is_new] = by_shape.try_emplace(shape_of(platform_, gpus), classes.size());
    if (is_new) {
      classes.push_back({program_.groups.size(), gpus.size()});
      program_.groups.emplace_back();
    }
    GroupClass& like = classes[entry->second];
    ++like.copies;
    std::ranges::copy(gpus, std::back_inserter(program_.groups[like.group]));
  }
  for (const GroupClass& like : classes) note_replicas(like.group);
  return classes;
}

TaskId TaskWriter::add(std::string_view operation, decltype(Task::work) work, const TaskIds& after,
                       bool overlaps) {
  check_task_count(step_, program_.tasks.size() + 1);
  const std::size_t replicas = std::holds_alternative<Transfer>(work) ? 1 : step_.parallel.dp;
  program_.tasks.push_back({place_.empty() ? std::string(operation) : fmt::format("{} {}", place_, operation),
                            std::move(work),
                            after,
                            {},
                            operation,
                            stage_,
                            overlaps,
                            replicas,
                            {},
                            direction_});
  return program_.tasks.size() - 1;
}

TaskIds TaskWriter::add(std::string_view operation, Axis axis, Collective collective, const TaskIds& after,
                        bool overlaps) {
  if (const auto measured = step_.measured.find(collective.op);
      measured != step_.measured.end() && (axis == Axis::tensor || axis == Axis::expert))
    return {add(operation, Pause{all_, measured->second * collective.repeats}, after, overlaps)};
  if (collective.algorithm.at.source == nullptr) collective.algorithm.at = step_.at;
  TaskIds added;
  for (const GroupClass& like : classes_of(axis)) {
    collective.group = like.group;
    collective.copies = like.copies;
    // The classes of groups run at once, so only the first counts as the stage's own time.
    added.push_back(add(operation, collective, after, overlaps || !added.empty()));
    // Gradients and weights travel between the replicas, so all wait for each other there.
    if (axis == Axis::gradients || axis == Axis::expert_gradients) program_.tasks.back().replicas = 1;
  }
  return added;
}

void TaskWriter::then(std::string_view operation, Compute compute) {
  compute.group = all_;
  last_ = {add(operation, std::move(compute), last_, false)};
}

void TaskWriter::then(std::string_view operation, Pause pause) {
  pause.group = all_;
  last_ = {add(operation, pause, last_, false)};
}

void TaskWriter::then(std::string_view operation, Axis axis, const Collective& collective) {
  if (size_of(axis) > 1) last_ = add(operation, axis, collective, last_, false);
}

TaskIds TaskWriter::beside(std::string_view operation, Axis axis, const Collective& collective,
                           const TaskIds& earlier) {
  if (size_of(axis) == 1) return earlier;
  TaskIds after = last_;
  std::ranges::copy(earlier, std::back_inserter(after));
  TaskIds added = add(operation, axis, collective, after, step_.overlaps);
  if (!step_.overlaps) last_ = added;
  return added;
}

TaskId TaskWriter::launch(double layers) {
  return add("launching by the host", Pause{all_, {}, false, layers}, last_, true);
}

TaskId TaskWriter::launch(Seconds time) {
  return add("launching by the host", Pause{all_, time, false, 0, true}, last_, true);
}

TaskIds prefetch_tables(const Step& step, TaskWriter& writer) {
  const Model::Tables& tables = step.model.tables;
  return writer.prefetch("table prefetch",
                         step.to_bytes(tables.row.real() * real(tables.rows_per_token) * step.tokens()),
                         tables.row);
}

TaskIds TaskWriter::prefetch(std::string_view operation, Bytes size, Bytes row) {
  const DeviceId gpu = program_.groups[all_].front();
  const std::optional<DeviceId> host = nearest_cpu(platform_, gpu);
  if (!host) reject(step_.at, "tables on the host need a device of 'kind: cpu' with a link to the GPU");
  TaskIds added{add(operation,
                    Transfer{{*host, gpu}, size, step_.at, false, Transfer::Reads{std::max(row, Bytes(1))}},
                    last_, step_.overlaps)};
  if (!step_.overlaps) last_ = added;
  return added;
}

void TaskWriter::wait_for(const TaskIds& tasks) { std::ranges::copy(tasks, std::back_inserter(last_)); }

}  // namespace icsim
