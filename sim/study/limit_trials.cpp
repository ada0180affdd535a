#include "icsim/study/limit_trials.hpp"

#include <algorithm>
#include <set>

#include "icsim/serving/run_serving.hpp"

namespace icsim {
namespace {

/// Work is counted in units of about one microsecond of a processor. A scenario's trials may take the work of
/// a few of its runs, within these bounds. A run that is too long to be repeated that often gets no trials.
constexpr double least_work_for_trials = 4e5;
constexpr double most_work_for_trials = 1e6;
constexpr double runs_for_trials = 4;
/// Trials of a run below this work cost about as much as the program's start, so they are always made.
constexpr double slight_work = 6e4;
/// A longer run gets no trials if its inferred limit saves this many times as much as the next relief.
constexpr double decisive_lead = 3;
/// A packet event takes about this much work.
constexpr double packet_event_work = 0.25;
/// Two trials keep two cores busy, and a fixed number makes the answer the same on any machine.
constexpr std::size_t trials_at_once = 2;
/// A relief is not tried unless it could beat the best so far by this factor.
constexpr double worthwhile_lead = 1.1;

/// Gives the most streams that may be under way at once, beyond the one that is counted for each link.
std::size_t crossing_streams(const Program& program) {
  std::size_t transfers = 0;
  std::size_t pairs = 0;
  for (const Task& task : program.tasks) {
    transfers += std::holds_alternative<Transfer>(task.work) && task.after.empty() ? 1 : 0;
    const auto* collective = std::get_if<Collective>(&task.work);
    if (collective == nullptr || collective->op != Op::all_to_all) continue;
    const std::size_t ranks = program.groups[collective->group].size();
    pairs = std::max(pairs, ranks * ranks / collective->copies);
  }
  return transfers + pairs;
}

/// Estimates the work of running a program again from what its run counted. The weights are rough
/// measurements.
double work_of(const Platform& platform, const Program& program, const RunResult& run) {
  const auto events = static_cast<double>(run.engine.events);
  const std::size_t links = run.channels.size();
  const double to_set_up =
      5000 + static_cast<double>(5 * (platform.channels().size() + program.tasks.size()) + 20 * links);
  const double by_messages =
      (run.fidelity == Fidelity::flow ? 50 : 0.1) * static_cast<double>(run.engine.messages);
  // A step of the rate solver is one event, but it visits every stream of a component. Events are not counted
  // by method, and beyond this many they are nearly all packets'.
  constexpr double most_rate_steps = 2000;
  const double rate_steps =
      run.engine.parts_by_rates + run.engine.parts_lumped > 0 ? std::min(events, most_rate_steps) : 0;
  const double streams = static_cast<double>(links) / 2 + static_cast<double>(crossing_streams(program));
  const double by_rates = rate_steps * 0.3 * streams;
  return std::round(to_set_up + by_messages + packet_event_work * events + by_rates);
}

/// LimitTrials runs the trials of one run, and pays for them out of the work that is left for the scenario.
class LimitTrials {
 public:
  LimitTrials(const TrialSetup& setup, std::size_t index, RunResult& run, double& work_left)
      : setup_(setup),
        index_(index),
        run_(run),
        work_left_(work_left),
        work_(work_of(*setup.scenario.platform, setup.scenario.programs[index], run)) {}

  void run() {
    // A change can make a run several times as much work, which only a short one can risk.
    if (work_ * runs_for_trials > most_work_for_trials) return;
    if (work_ > slight_work && has_decisive_lead()) return;
    for (std::vector<Relief*> batch = next_batch(); !batch.empty(); batch = next_batch()) {
      const WorkLimits limits = limits_for(batch.size());
      run_in_workers(
          batch.size(), setup_.workers, [&](std::size_t i) { return encode(run_with(*batch[i], limits)); },
          [&](std::size_t i, const JobOutcome& outcome) { take(*batch[i], outcome); });
    }
    run_.rank_reliefs();
  }

 private:
  bool has_decisive_lead() const {
    const std::vector<Relief>& ranked = run_.reliefs;
    return ranked.size() > 1 && ranked[0].worth(run_.time) > ranked[1].worth(run_.time) * decisive_lead;
  }

  /// Gives the saving to beat. Before any trial it trusts the inferred saving of the likeliest relief, so
  /// that a clear favourite is run alone.
  Seconds best_so_far() const {
    Seconds best;
    for (const Relief& relief : run_.reliefs) {
      if (!relief.set.empty() && (tried_.empty() || tried_.contains(&relief)))
        best = std::max(best, relief.worth(run_.time));
    }
    return best;
  }

  std::vector<Relief*> next_batch() {
    const Seconds best = best_so_far();
    const Seconds to_beat = std::max(best * worthwhile_lead, run_.time * least_saving);
    std::vector<Relief*> batch;
    for (Relief& relief : run_.reliefs) {
      if (batch.size() == trials_at_once || work_ * static_cast<double>(batch.size() + 1) > work_left_) break;
      if (relief.set.empty() || tried_.contains(&relief)) continue;
      const bool may_lead = relief.saving > Seconds() && relief.worth(run_.time) >= best;
      if (may_lead || relief.most * relief.weight() > to_beat) batch.push_back(&relief);
    }
    tried_.insert(batch.begin(), batch.end());
    return batch;
  }

  /// A change can make a run need the packet model where it did not before, so each trial may spend only its
  /// share of the work on packets.
  WorkLimits limits_for(std::size_t trials) const {
    return {.packet_events = std::llround(work_left_ / static_cast<double>(trials) / packet_event_work)};
  }

  RunResult run_with(const Relief& relief, const WorkLimits& limits) const {
    Changes changes = setup_.changes;
    changes.push_back(parse_override(relief.set, "--set"));
    const Scenario eased = read_scenario(setup_.file.resolved_with(changes));
    return run_program(*eased.platform, eased.programs.at(index_), eased.conditions,
                       {.exact = setup_.exact, .textbook = false, .limits = limits});
  }

  void take(Relief& relief, const JobOutcome& outcome) {
    // A change that deadlocks or is refused relieves nothing, and must not cost the user the run itself.
    if (outcome.status != ExitStatus::done) {
      work_left_ -= work_;
      relief.saving = {};
      return;
    }
    const RunResult trial = decode_result(outcome.output);
    work_left_ -= work_of(*setup_.scenario.platform, setup_.scenario.programs[index_], trial);
    relief.saving = run_.time - trial.time;
    // A trial that used up its packet events improves the estimate, but does not count as measured, since the
    // user's own run of it could differ.
    relief.is_measured = trial.approximate.size() <= run_.approximate.size();
  }

  const TrialSetup& setup_;
  std::size_t index_;
  RunResult& run_;
  double& work_left_;
  double work_;
  std::set<const Relief*> tried_;
};

/// Says whether the inferred limit is so far ahead that no other relief could save much more.
bool is_clear(const RunResult& run) {
  return std::ranges::all_of(
      run.reliefs, [&](const Relief& other) { return other.most * 0.7 <= run.reliefs.front().saving; });
}

}  // namespace

void measure_limits(const TrialSetup& setup, std::vector<RunResult>& runs) {
  double work_left = std::clamp(
      runs_for_trials * work_of(*setup.scenario.platform, setup.scenario.programs.back(), runs.back()),
      least_work_for_trials, most_work_for_trials);
  // The summary is about the last run, so it goes first, and the others are tried only where in doubt.
  for (std::size_t i = runs.size(); i-- > 0;) {
    RunResult& run = runs[i];
    if (std::ranges::any_of(run.reliefs, &Relief::is_measured)) continue;
    if (serves_requests(setup.scenario.programs[i]) || run.time == Seconds() ||
        (i + 1 < runs.size() && is_clear(run)))
      continue;
    LimitTrials(setup, i, run, work_left).run();
  }
}

void adopt_what_ifs(const std::vector<WhatIf>& what_ifs, RunResult& run) {
  // Served requests end when the last has arrived and been answered, which says little about their steps'
  // limit.
  if (run.serving) return;
  for (Relief& relief : run.reliefs) {
    const auto what_if = std::ranges::find(what_ifs, relief.set, &WhatIf::assignment);
    if (what_if == what_ifs.end()) continue;
    relief.saving = what_if->saved;
    relief.is_measured = true;
  }
  run.rank_reliefs();
}

}  // namespace icsim
