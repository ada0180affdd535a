// This header is internal: it may change in any release.
#pragma once

#include <deque>

#include "icsim/serving/deployment_account.hpp"

namespace icsim::serving {

/// Serves the requests of a program's serving workloads inside its run, and tells their instances of the
/// run's events and of the other workloads' traffic.
class ServingWorkload final : public DynamicWorkload {
 public:
  struct Workload {
    const Serving& serving;
    /// The workload's tasks lie from `first` up to `end`.
    TaskId first = 0;
    TaskId end = 0;
    bool is_live = false;
  };

  ServingWorkload(const SideRuns& runs, InstanceClasses& classes, std::vector<Workload> workloads,
                  const Events& events, Account account, bool is_drawn)
      : runs_(runs),
        classes_(classes),
        workloads_(std::move(workloads)),
        events_(events),
        account_(account),
        is_drawn_(is_drawn) {}

  void join(const RunContext& context, Scheduler& scheduler) override;
  void give_up() override;
  void amend(std::vector<TaskRecord>& records) override;
  void add_counters(RunResult& result) override;
  void add_timelines(std::map<DeviceId, GpuTimeline>& timelines) override;
  void add_tracks(Recording& recording) override;

  /// These have an entry for each workload once the run has ended. The reliefs are empty unless the account
  /// is Account::whole.
  std::vector<ServingResult> results;
  std::vector<std::vector<Relief>> reliefs;
  /// This says why a step could not end, if one could not.
  std::string obstacle;

 private:
  void follow_events();
  void meet(TaskId task);
  Traffic traffic_of_collective(const Collective& collective);

  const SideRuns& runs_;
  InstanceClasses& classes_;
  std::vector<Workload> workloads_;
  const Events& events_;
  Account account_;
  bool is_drawn_;
  const RunContext* context_ = nullptr;
  std::optional<LinkSharing> sharing_;
  std::deque<Deployment> deployments_;
  std::deque<DeploymentAccount> accounts_;
  Health health_;
  std::size_t link_events_ = 0;
  std::size_t gpu_events_ = 0;
  /// These tasks of the other workloads are under way.
  std::unordered_map<TaskId, Traffic> others_;
  std::map<std::tuple<GroupId, Op, Bytes, const void*>, Traffic> collectives_;
};

/// Gives the events without the failures of GPUs, which stop instances and not operators.
Events without_failures(Events events);

}  // namespace icsim::serving
