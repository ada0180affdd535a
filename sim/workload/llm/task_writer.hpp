#pragma once

#include <map>
#include <string>
#include <vector>

#include "icsim/workload/llm/step.hpp"

namespace icsim {

using TaskIds = std::vector<TaskId>;

/// Rejects the step if `tasks` is over the limit on a step's tasks.
void check_task_count(const Step& step, std::size_t tasks);

/// An Axis says which GPUs of a stage communicate: those that differ only in that coordinate of the layout.
/// `gradients` spans CP, EP and DP, and `expert_gradients` spans the sets of experts. `next_stage` and
/// `previous_stage` pair each GPU with its counterpart in another stage. `expert_tensor` joins the GPUs that
/// split the same experts.
enum class Axis {
  tensor,
  context,
  expert,
  gradients,
  expert_gradients,
  next_stage,
  previous_stage,
  expert_tensor
};

/// A TaskWriter writes one pipeline stage's tasks into a program. Each task stands for all of the stage's
/// GPUs. The GPUs of one replica keep in step, and the replicas wait for each other only where they exchange
/// gradients or weights.
class TaskWriter {
 public:
  TaskWriter(const Step& step, const Platform& platform, std::size_t stage, Program& program);

  /// Sets the text, like "layer 3", that the labels of the next tasks start with.
  void set_place(std::string place) { place_ = std::move(place); }
  void set_direction(Direction direction) { direction_ = direction; }
  /// Each of these adds a task that follows what the stage last did.
  void then(std::string_view operation, Compute compute);
  void then(std::string_view operation, Pause pause);
  void then(std::string_view operation, Axis axis, const Collective& collective);
  /// Starts a collective now, but not before `earlier` has ended. The stage goes on meanwhile, unless the
  /// step has overlap turned off.
  TaskIds beside(std::string_view operation, Axis axis, const Collective& collective,
                 const TaskIds& earlier = {});
  /// Adds the host's work of launching kernels, while the stage goes on. The first form takes a number of
  /// forward passes through layers with experts, and the second takes a time.
  TaskId launch(double layers);
  TaskId launch(Seconds time);
  /// Starts to read rows of a table into the stage's first GPU from its host.
  TaskIds prefetch(std::string_view operation, Bytes size, Bytes row);
  void wait_for(const TaskIds& tasks);

  std::size_t size_of(Axis axis) { return classes_of(axis).front().size; }

 private:
  /// A GroupClass is the groups that lie alike on the hardware, and so can follow one plan of a collective.
  struct GroupClass {
    GroupId group = 0;
    std::size_t size = 0;
    std::size_t copies = 0;
  };

  void note_replicas(GroupId group);
  std::vector<std::vector<DeviceId>> groups_along(Axis axis) const;
  const std::vector<GroupClass>& classes_of(Axis axis);
  TaskId add(std::string_view operation, decltype(Task::work) work, const TaskIds& after, bool overlaps);
  TaskIds add(std::string_view operation, Axis axis, Collective collective, const TaskIds& after,
              bool overlaps);

  const Step& step_;
  const Platform& platform_;
  std::size_t stage_;
  Program& program_;
  GroupId all_;
  std::map<Axis, std::vector<GroupClass>> classes_;
  std::string place_;
  Direction direction_ = Direction::none;
  TaskIds last_;
  std::map<DeviceId, std::uint32_t> replica_of_;
};

/// Starts to read the rows of a step's look-up tables from the host. They are known from the start, and are
/// not needed before the second layer.
TaskIds prefetch_tables(const Step& step, TaskWriter& writer);

}  // namespace icsim
