#pragma once

#include <optional>
#include <vector>

#include "icsim/platform/router.hpp"
#include "icsim/study/plan_setup.hpp"
#include "icsim/workload/llm/parallel.hpp"

namespace icsim {

/// A PlanOption is one layout on one platform, with any number of instances.
class PlanOption {
 public:
  /// Estimates the option, or finds why it cannot run.
  PlanOption(const TrialRunner& runner, const PlanSetup& setup, const PlanSetup::Site& site,
             const Scenario& base, Parallel layout, const Node& workload, Router& router);

  /// The constructor with this tag leaves a serving workload's estimate to `sample` and `take_samples`, so
  /// that another process can make it.
  struct Unsampled {};
  PlanOption(Unsampled /*tag*/, const TrialRunner& runner, const PlanSetup& setup,
             const PlanSetup::Site& site, const Scenario& base, Parallel layout, const Node& workload,
             Router& router);
  RunResult sample() const;
  void take_samples(const RunResult& samples);

  /// Pairs two layouts of one platform as a decode and a prefill pool. It gives nothing if they do not fit
  /// together.
  static std::optional<PlanOption> disaggregated(const PlanOption& decode, const PlanOption& prefill);
  /// These give the estimated pools of this layout that sustain the load, for decode and for prefill. They
  /// are empty if no number of instances does.
  const std::optional<ServingResult>& as_decode_pool() const { return as_decode_pool_; }
  const std::optional<ServingResult>& as_prefill_pool() const { return as_prefill_pool_; }

  /// Gives the candidate with the best number of instances, as estimated or simulated.
  const Candidate& best() const { return candidates_.front(); }
  const std::vector<Candidate>& candidates() const { return candidates_; }
  /// Gives the changes to the scenario that simulate this option.
  const Changes& changes() const { return changes_; }
  void take_result(const Trial& trial);

 private:
  void estimate(const Node& resolved, Router& router);
  void drop(std::string reason);
  /// Lists a candidate for each of the results.
  void rate_served(const std::vector<ServingResult>& results);
  void rate_step(Seconds time);
  Candidate rated(std::size_t gpus, Seconds busy, double requests, double tokens) const;
  void set_error(const Platform& platform, const Limit& limit, Candidate& candidate) const;

  Goal goal_;
  std::optional<double> price_;
  Candidate blank_;
  std::optional<double> given_error_;
  Stack stack_;
  bool may_disaggregate_;
  std::size_t instance_gpus_;
  std::size_t gpus_of_node_ = 1;
  std::optional<Power> power_;
  Changes changes_;
  /// This is a serving scenario that has yet to be sampled.
  std::optional<Scenario> unsampled_;
  std::size_t usable_gpus_ = 0;
  std::string prefill_parallel_;
  std::optional<ServingResult> as_decode_pool_;
  std::optional<ServingResult> as_prefill_pool_;
  StepFacts facts_;
  double sequences_ = 1;
  std::vector<Candidate> candidates_;
};

/// Orders candidates: those that meet the deadline come first, and among them the better for the goal.
bool ranks_before(const Candidate& one, const Candidate& other, Goal goal);

}  // namespace icsim
