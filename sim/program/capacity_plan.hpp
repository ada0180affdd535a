#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/program/result.hpp"

namespace icsim {

enum class Goal { latency, gpu_seconds, cost };
inline constexpr std::array<std::string_view, 3> goal_names{"latency", "gpu_seconds", "cost"};

/// A candidate is one way to run a job: a number of instances of a parallel layout on a platform.
struct Candidate {
  enum class Status { meets_goal, misses_deadline, pruned, dropped };
  static constexpr std::array<std::string_view, 4> status_names{"feasible", "misses_deadline", "pruned",
                                                                "dropped"};

  std::string platform;
  bool is_calibrated = false;
  /// The model's prediction for this candidate may have this relative error.
  double error = 0;
  std::string layout;
  /// This is the value of `workload.parallel`.
  std::string parallel;
  std::size_t instances = 1;
  std::size_t gpus = 0;
  std::optional<Watts> power;
  Status status = Status::dropped;
  std::string reason;

  /// The latency is a step's time, or the 90th percentile of whole requests. It is simulated, unless the
  /// candidate is pruned and has only an estimate.
  Seconds latency;
  /// Each request that is on time, or each sequence of a step, uses this many GPU-seconds.
  double gpu_seconds = 0;
  /// A million tokens cost this much.
  std::optional<double> cost;
  std::optional<ServingResult> served;
  Limit::Kind limit = Limit::Kind::none;
  bool is_on_frontier = false;
  bool is_too_close = false;
  /// These KEY=VALUE changes select the candidate's platform, if that is not the scenario's.
  std::vector<std::string> site;

  /// These are empty unless the candidate has a prefill pool, whose instances `served` counts.
  std::string prefill_layout;
  std::string prefill_parallel;
  /// The scenario has a prefill pool of its own, which this candidate does without.
  bool drops_prefill = false;
  /// The candidate was judged on more requests than the scenario draws.
  bool is_lengthened = false;
  /// No other candidate gives both a user and a GPU more tokens a second.
  bool is_on_token_frontier = false;

  bool meets_deadline() const { return !served || served->is_sustainable(); }
  double score(Goal goal) const {
    return goal == Goal::latency ? latency.value() : goal == Goal::cost ? cost.value_or(0) : gpu_seconds;
  }
};

struct CapacityPlan {
  Goal goal = Goal::gpu_seconds;
  /// The candidates that meet the goal come first, beginning with the best.
  std::vector<Candidate> candidates;
  std::vector<std::string> warnings;
  /// This says what is to be run, without its layout.
  std::string job;
  /// These are the words of a command that runs the scenario, to which a candidate's changes are added.
  std::vector<std::string> command;
};

}  // namespace icsim
