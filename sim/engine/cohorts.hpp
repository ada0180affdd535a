// This header is internal: it may change in any release.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "icsim/engine/gpu_sharing.hpp"

namespace icsim {

/// A *cohort* is a set of a job's data-parallel replicas that are in step. One execution of a task covers a
/// whole cohort, so like replicas cost no more than one. A cohort splits when some of its replicas are held
/// up, and the parts join again at a task that needs them all. A task with no replicas has the one cohort
/// {0}.
using CohortId = std::size_t;
using Replicas = std::vector<std::uint32_t>;

/// A team holds the GPUs of a group that belong to one cohort.
struct Team {
  /// These are the GPUs' indices in the group, and the GPUs themselves.
  std::vector<std::size_t> places;
  std::vector<DeviceId> gpus;
  /// For each GPU, this gives the position of its replica in the cohort.
  std::vector<std::uint32_t> replica_places;
  /// These divide the cohort into the replicas that have a GPU in the group and those that have none.
  CohortId present = 0;
  std::optional<CohortId> absent;
  /// The timeline shows the GPUs at these indices of the group.
  std::vector<std::size_t> drawn;
  std::shared_ptr<const Partition::Cells> cells;
};

/// Numbers the cohorts of a run, and keeps their teams.
class Cohorts {
 public:
  /// `is_drawn` says whether the timeline shows a GPU.
  Cohorts(const Program& program, GpuSharing& sharing, std::function<bool(DeviceId)> is_drawn)
      : program_(program), sharing_(sharing), is_drawn_(std::move(is_drawn)) {}

  /// Gives the cohort of these replicas, which must be sorted. There must be at least one.
  CohortId of(const Replicas& replicas);
  CohortId whole(std::size_t replicas);
  const Replicas& replicas(CohortId cohort) const { return replicas_[cohort]; }
  /// Gives a cohort's GPUs in a group. If `by_replica` is false, the whole group counts as replica 0.
  const Team& team(GroupId group, CohortId cohort, bool by_replica);

 private:
  const Program& program_;
  GpuSharing& sharing_;
  std::function<bool(DeviceId)> is_drawn_;
  std::map<Replicas, CohortId> numbers_;
  std::deque<Replicas> replicas_;
  std::unordered_map<std::size_t, CohortId> wholes_;
  std::map<std::tuple<GroupId, CohortId, bool>, Team> teams_;
};

}  // namespace icsim
