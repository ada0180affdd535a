#include "icsim/scenario/runs.hpp"

#include "icsim/core/workers.hpp"
#include "icsim/serving/run_serving.hpp"

namespace icsim {
namespace {

RewiringResult weigh_rewiring(const Platform& platform, Program once, const Conditions& conditions,
                              const Events::Rewiring& rewiring, std::size_t workers) {
  if (auto* collective = std::get_if<Collective>(&once.tasks.front().work);
      collective != nullptr && once.tasks.size() == 1)
    collective->repeats = 1;
  const std::vector<RunResult> runs = run_apart(2, workers, [&](std::size_t i) {
    Conditions steady = conditions;
    steady.events.links = i == 0 ? rewiring.before : rewiring.after;
    try {
      return run_program(platform, once, steady, {.textbook = false});
    } catch (const Error& error) {
      if (error.status() != ExitStatus::cannot_finish) throw;
      return RunResult{.time = max_simulated_time};
    }
  });
  return {rewiring.outage, runs[0].time, runs[1].time};
}

}  // namespace

std::vector<RunResult> run_apart(std::size_t count, std::size_t workers,
                                 const std::function<RunResult(std::size_t)>& run) {
  std::vector<RunResult> results(count);
  run_in_workers(
      count, workers, [&](std::size_t i) { return encode(run(i)); },
      [&](std::size_t i, const JobOutcome& outcome) {
        if (outcome.status != ExitStatus::done) throw Error(outcome.status, outcome.output);
        results[i] = decode_result(outcome.output);
      });
  return results;
}

decltype(&run_whole)& runner_without_pools() {
  static decltype(&run_whole) runner = nullptr;
  return runner;
}

RunResult run_whole(const Platform& platform, const Program& program, const Conditions& conditions,
                    const RunSettings& settings, std::size_t workers) {
  if (program.serving && !program.serving->follows_pools()) {
    ensure(runner_without_pools() != nullptr,
           "a program that builds or changes a Serving links icsim::compat");
    return runner_without_pools()(platform, program, conditions, settings, workers);
  }
  if (serves_requests(program)) return run_serving(platform, program, conditions, settings);
  const std::optional<Events::Rewiring>& rewiring = conditions.events.rewiring;
  const std::optional<RewiringResult> weighed =
      rewiring ? std::optional(weigh_rewiring(platform, program, conditions, *rewiring, workers))
               : std::nullopt;
  RunResult result = run_program(platform, program, conditions, settings);
  result.rewiring = weighed;
  return result;
}

}  // namespace icsim
