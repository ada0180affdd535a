// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/instance.hpp"
#include "icsim/serving/instance_steps.hpp"
#include "icsim/serving/kv_transfers.hpp"
#include "icsim/serving/statistics.hpp"

namespace icsim::serving {

/// Models the instances of one serving workload in a run, with their clients and the engine's front end.
///
/// Under a real stack a request spends `request` + `prompt_token` x its prompt's tokens in the front end, by
/// the figures of `software.serving`. Requests are then dealt to the instances in turn. With a prefill pool a
/// request goes to a prefill instance first, and after `handover` waits in a decode instance's queue. Once
/// that instance has room, it fetches the KV cache.
///
/// The model omits prefix caching, and any router that looks at the instances' loads.
class Deployment {
 public:
  struct Setup {
    const RunContext& context;
    const SideRuns& runs;
    InstanceClasses& classes;
    LinkSharing& sharing;
    const Serving& serving;
    /// The tasks that stand in for the workload lie from `first` up to `end`.
    TaskId first = 0;
    TaskId end = 0;
    bool is_live = false;
    /// Other workloads or events may use or change the deployment's links.
    bool has_company = false;
    bool is_drawn = false;
    bool is_reported = false;
  };
  struct Member {
    std::unique_ptr<InstanceSteps> steps;
    std::unique_ptr<Instance> scheduler;
    /// This track shows the KV caches that the instance fetched.
    SpanTrack fetches;
  };

  explicit Deployment(const Setup& given);
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;

  void start(OnExecuted on_end);
  void follow(const Health& health);
  /// Ends the workload's task, even if some requests are left.
  void give_up();
  StandIns tasks_of(ServingPool::Role role = ServingPool::Role::both) const;
  /// Gives how the mean stage of an instance spent the time from the start to the last finish.
  TimeSplit mean_split() const;
  std::size_t stages() const;

  const Setup setup;
  /// The decoding instances come first.
  std::vector<Member> members;
  std::vector<RequestTimes> times;
  std::size_t restarts = 0;
  KvTransfers kv;
  Seconds started;
  Seconds last_finish;

 private:
  /// This says on which rank of which prefill instance a KV cache waits.
  struct Held {
    std::size_t member = 0;
    std::size_t rank = 0;
  };

  void add_member(std::size_t pool, std::size_t instance);
  void await_next_arrival();
  void send_next();
  void deal(std::size_t request);
  Instance& instance_for(std::size_t pool, std::size_t request);
  void hand_over(Sequence sequence, std::size_t member, std::size_t rank);
  void fetch(const Sequence& sequence, std::size_t member, std::size_t rank);
  void finish(std::size_t request);
  void fail(std::size_t member);

  const Serving& serving_ = setup.serving;
  Clock& clock_ = setup.context.clock;
  OnExecuted on_end_;
  std::unordered_map<std::size_t, Held> held_;
  std::size_t sent_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace icsim::serving
