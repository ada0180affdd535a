// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/serving.hpp"

namespace icsim {

/// A serving workload's steps are not known before it runs. Its program has tasks that only *stand in* for
/// them, one for each operation, so that its stalls and its timeline have names like any others. All but the
/// last take no time. The last takes as long as the requests do.
Program stand_in_program(const Serving& serving);

/// Finds the stand-in tasks of one pool.
class StandIns {
 public:
  /// `tasks` are the workload's tasks in a run's program, where the first has the number `first`.
  StandIns(std::span<const Task> tasks, TaskId first, ServingPool::Role role)
      : tasks_(tasks), first_(first), role_(role) {}

  TaskId of_steps(bool has_prompts) const {
    return first_ + (role_ == ServingPool::Role::prefill ? 3 : has_prompts ? 1 : 0);
  }
  TaskId of_kv_transfers() const { return first_ + 2; }
  TaskId of_operation(std::string_view operation) const;
  TaskId of_all() const { return first_ + tasks_.size() - 1; }
  TaskId first() const { return first_; }

 private:
  std::span<const Task> tasks_;
  TaskId first_;
  ServingPool::Role role_;
};

/// Gives the GPUs of a pool's instances, one instance after another.
std::span<const std::size_t> gpus_of_pool(const Serving& serving, std::size_t pool);
/// Describes the pools in words, such as "2 x EP16 and 1 x TP8 for prefill".
std::string pools_text(const Serving& serving);

}  // namespace icsim
