#include "icsim/study/plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/scenario/runs.hpp"
#include "icsim/study/plan_option.hpp"

namespace icsim {
namespace {

using Status = Candidate::Status;

std::vector<Parallel> layouts_to_try(const PlanSetup& setup, const Node& workload, std::size_t gpus) {
  const Model model = read_model(
      require_key(workload, "a workload to plan", {"model", "that of an llm or a serving workload"}));
  std::vector<Parallel> layouts;
  layouts.reserve(setup.layouts.size());
  for (const Node& map : setup.layouts) layouts.push_back(read_parallel(map, model));
  if (!layouts.empty()) return layouts;
  layouts = instance_layouts(model, gpus);
  const Node* own = workload.find("parallel");
  // Under TP attention, each GPU may hold whole experts instead of a part of each.
  for (std::size_t i = 0, count = layouts.size(); i < count; ++i) {
    Parallel whole = layouts[i];
    whole.expert_tp = 1;
    if (whole.tp > 1 && model.experts.count > 0 && model.experts.count % whole.expert_ranks() == 0)
      layouts.push_back(whole);
  }
  const bool splits_sequence = own != nullptr && read_parallel(*own, model).sequence;
  for (Parallel& layout : layouts) layout.sequence = splits_sequence;
  return layouts;
}

/// A program's description ends with its layout, which is the plan's to choose.
std::string describe_job(const Program& program) {
  std::string job = program.description.substr(0, program.description.rfind(", "));
  if (!program.serving) return job;
  const Serving::Deadline& deadline = program.serving->deadline;
  std::vector<std::string> limits;
  for (const auto& [time, of] : {std::pair(deadline.first_token, "to the first token"),
                                 {deadline.per_token, "for each later token"},
                                 {deadline.total, "in all"}}) {
    if (time < max_simulated_time) limits.push_back(to_text(time) + ' ' + of);
  }
  if (limits.empty()) return job + " with no deadline";
  return job + ", if " + percent(program.serving->required_share) + " must take at most " +
         join_some(limits, limits.size(), " and ");
}

/// Pairs the layouts that need the fewest GPUs to decode with those that need the fewest to prefill.
void add_disaggregated(const std::vector<PlanOption>& layouts, std::vector<PlanOption>& options) {
  constexpr std::size_t decode_layouts = 4;
  constexpr std::size_t prefill_layouts = 2;
  const auto leanest = [&](const auto& as_pool, std::size_t count) {
    std::vector<const PlanOption*> found;
    for (const PlanOption& layout : layouts) {
      if ((layout.*as_pool)()) found.push_back(&layout);
    }
    std::ranges::stable_sort(found, {}, [&](const PlanOption* layout) {
      const ServingResult& pool = *(layout->*as_pool)();
      return std::pair(pool.gpus, pool.total.mean);
    });
    found.resize(std::min(found.size(), count));
    return found;
  };
  for (const PlanOption* decode : leanest(&PlanOption::as_decode_pool, decode_layouts)) {
    for (const PlanOption* prefill : leanest(&PlanOption::as_prefill_pool, prefill_layouts)) {
      if (std::optional<PlanOption> both = PlanOption::disaggregated(*decode, *prefill))
        options.push_back(std::move(*both));
    }
  }
}

/// Moves the best option of each platform, with a prefill pool and without, to the front. The plan is meant
/// to compare those, and their estimates fall short by different amounts.
void favour_first_of_each_kind(std::vector<PlanOption>& options) {
  std::set<std::pair<std::vector<std::string>, bool>> kinds;
  std::vector<PlanOption> others;
  for (PlanOption& option : std::exchange(options, {})) {
    const Candidate& best = option.best();
    const bool is_first = best.served && kinds.emplace(best.site, best.prefill_layout.empty()).second;
    (is_first ? options : others).push_back(std::move(option));
  }
  std::ranges::move(others, std::back_inserter(options));
}

void add_options(const TrialRunner& runner, const PlanSetup& setup, const PlanSetup::Site& site,
                 std::vector<PlanOption>& options, CapacityPlan& plan) {
  // The scenario is first read with one GPU, so that any mistake is its own and not a layout's.
  Node resolved = runner.resolve(site.changes);
  const Node workload = require_key(resolved, "a scenario", {"workload", "what to plan"});
  for (const char* key : {"parallel", "instances", "prefill"}) resolved.find("workload")->erase(key);
  if (const Node* named = workload.find("gpus"))
    reject(named->key_at, "a plan places each layout itself; remove 'gpus'");
  const Scenario base = read_scenario(resolved);
  if (!base.platform->is_calibrated() && base.conditions.stack != Stack::ideal)
    plan.warnings.push_back(base.platform->name() + " is not calibrated on its own machine");
  plan.job = describe_job(base.programs.front());
  Router router(*base.platform);
  std::vector<PlanOption> own;
  std::set<std::array<std::size_t, 3>> fitting;
  for (const Parallel& layout : layouts_to_try(setup, workload, base.platform->gpus().size())) {
    // Each stage adds to a token's time, so a long pipeline serves only where a shorter one lacks the memory.
    const std::array widths{layout.tp, layout.ep, layout.expert_tp};
    if (base.programs.front().serving && setup.layouts.empty() && layout.pp > 2 && fitting.contains(widths))
      continue;
    own.emplace_back(PlanOption::Unsampled(), runner, setup, site, base, layout, workload, router);
    if (own.back().best().status != Status::dropped) fitting.insert(widths);
  }
  if (base.programs.front().serving) {
    const std::vector<RunResult> samples =
        run_apart(own.size(), runner.workers(), [&](std::size_t i) { return own[i].sample(); });
    for (std::size_t i = 0; i < own.size(); ++i) own[i].take_samples(samples[i]);
  }
  add_disaggregated(own, options);
  for (PlanOption& option : own) {
    if (setup.disaggregate != PlanSetup::Disaggregate::always || option.best().status == Status::dropped)
      options.push_back(std::move(option));
  }
}

/// Rates within a hundredth of each other count as the same.
bool gives_as_much(const ServingResult& one, const ServingResult& other) {
  return one.tokens_a_second_for_user() >= other.tokens_a_second_for_user() * 0.99 &&
         one.tokens_a_second_for_gpu() >= other.tokens_a_second_for_gpu() * 0.99;
}

void mark_rivals(CapacityPlan& plan) {
  const Goal spending =
      std::ranges::all_of(plan.candidates,
                          [](const Candidate& each) { return each.cost || each.status == Status::dropped; })
          ? Goal::cost
          : Goal::gpu_seconds;
  const Candidate& best = plan.candidates.front();
  for (Candidate& candidate : plan.candidates) {
    if (candidate.status != Status::meets_goal) continue;
    const auto beats = [&](const Candidate& other) {
      return other.status == Status::meets_goal && other.latency <= candidate.latency &&
             other.score(spending) < candidate.score(spending);
    };
    candidate.is_on_frontier = std::ranges::none_of(plan.candidates, beats);
    const auto gives_more = [&](const Candidate& other) {
      return other.status == Status::meets_goal && other.served && candidate.served && &other != &candidate &&
             gives_as_much(*other.served, *candidate.served) &&
             (&other < &candidate || !gives_as_much(*candidate.served, *other.served));
    };
    candidate.is_on_token_frontier = candidate.served && std::ranges::none_of(plan.candidates, gives_more);
    candidate.is_too_close =
        &candidate != &best &&
        candidate.score(plan.goal) <= best.score(plan.goal) * (1 + std::max(best.error, candidate.error));
  }
}

}  // namespace

CapacityPlan plan_capacity(TrialRunner& runner) {
  const Node scenario = runner.resolve({});
  const PlanSetup setup = read_plan_setup(scenario.find("plan"));
  CapacityPlan plan{setup.goal};
  std::vector<PlanOption> options;
  for (const PlanSetup::Site& site : setup.sites) add_options(runner, setup, site, options, plan);
  const auto is_better = [&](const Candidate& one, const Candidate& other) {
    return ranks_before(one, other, setup.goal);
  };
  if (options.empty())
    reject(scenario.location_of("plan"),
           "no decode pool and prefill pool meet the deadline together on these GPUs; add nodes, or allow "
           "'disaggregate: either'");
  std::ranges::stable_sort(options, is_better, &PlanOption::best);
  favour_first_of_each_kind(options);

  std::vector<Changes> shortlist;
  for (const PlanOption& option : options) {
    if (option.best().status == Status::pruned && shortlist.size() < setup.shortlist)
      shortlist.push_back(option.changes());
  }
  const std::vector<Trial> trials = runner.run("simulating", shortlist);
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (i < trials.size()) options[i].take_result(trials[i]);
    std::ranges::copy(options[i].candidates(), std::back_inserter(plan.candidates));
  }
  std::ranges::stable_sort(plan.candidates, is_better);
  mark_rivals(plan);

  const Candidate& best = plan.candidates.front();
  std::size_t hopeful = 0;
  for (Candidate& candidate : plan.candidates) {
    if (candidate.status != Status::pruned) continue;
    // The estimate from a sample of a load is good only to a few percent.
    const bool may_win = candidate.meets_deadline() &&
                         (best.status != Status::meets_goal ||
                          candidate.score(plan.goal) < best.score(plan.goal) * (candidate.served ? 0.97 : 1));
    candidate.reason = !candidate.meets_deadline() ? "it misses the deadline even as estimated"
                       : may_win                   ? "the shortlist was full"
                                                   : "even its estimate is worse than the best";
    hopeful += may_win ? 1 : 0;
  }
  if (hopeful > 0)
    plan.warnings.push_back(fmt::format(
        "by their estimates, which run short, {} could still win; raise plan.shortlist to {} to be sure",
        counted(hopeful, "pruned layout"), setup.shortlist + hopeful));
  return plan;
}

}  // namespace icsim
