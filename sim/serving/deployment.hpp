// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/instance.hpp"
#include "icsim/serving/instance_steps.hpp"
#include "icsim/serving/kv_transfers.hpp"
#include "icsim/serving/statistics.hpp"

namespace icsim::serving {

/// The instances of one serving workload in a run, with their clients.
///
/// A request passes the engine's front end and is dealt to an instance in turn. With a prefill pool it goes
/// to a prefill instance first, and then waits in a decode instance's queue. Once that has room, it fetches
/// the KV cache.
class Deployment {
 public:
  struct Setup {
    const RunContext& context;
    const SideRuns& runs;
    InstanceClasses& classes;
    LinkSharing& sharing;
    const Serving& serving;
    /// The tasks that stand in for it lie from `first` up to `end`.
    TaskId first = 0;
    TaskId end = 0;
    bool is_live = false;
    /// Other workloads or events may use or change its links.
    bool has_company = false;
    bool is_drawn = false;
    bool is_reported = false;
  };
  struct Member {
    std::unique_ptr<InstanceSteps> steps;
    std::unique_ptr<Instance> scheduler;
    /// This has the KV caches that it fetched.
    SpanTrack fetches;
  };

  explicit Deployment(const Setup& given);
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;

  void start(OnExecuted on_end);
  void follow(const Health& health);
  /// Ends its task, though some requests are left.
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
  /// A cache that waits on a rank of a prefill instance.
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
