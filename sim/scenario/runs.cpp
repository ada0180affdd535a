#include "icsim/scenario/runs.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "icsim/core/lists.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/engine/run_timeline.hpp"
#include "icsim/engine/stalls.hpp"
#include "icsim/serving/queue.hpp"
#include "icsim/serving/step_table.hpp"

namespace icsim {
namespace {

/// Each simulated step counts as often as the mean instance took it. The rest of the time it waits.
void add_up_steps(const std::vector<RunResult>& steps, const ServingResult& served, RunResult& result) {
  std::map<std::size_t, ChannelUse> channels;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double times = served.steps[i].weight / static_cast<double>(served.instances);
    for (const Activity activity : activities) result.split[activity] += steps[i].split[activity] * times;
    for (const ChannelUse& use : times != 0 ? steps[i].channels : std::vector<ChannelUse>()) {
      ChannelUse& sum = channels[use.channel];
      sum = {use.channel,
             sum.payload + scaled(use.payload, times),
             sum.busy + use.busy * times,
             sum.stalled + use.stalled * times,
             std::max(sum.peak_buffered, use.peak_buffered),
             std::max(sum.peak_in_flight, use.peak_in_flight),
             sum.causes};
      for (const StallCause& cause : use.causes) {
        auto known = std::ranges::find(sum.causes, cause.root, &StallCause::root);
        if (known == sum.causes.end()) known = sum.causes.insert(known, {cause.root, {}, true});
        *known = {cause.root, known->time + cause.time * times, known->is_feeding && cause.is_feeding};
      }
    }
    result.engine.add_work(steps[i].engine);
    for (const std::string& reason : steps[i].approximate) {
      if (std::ranges::count(result.approximate, reason) == 0) result.approximate.push_back(reason);
    }
  }
  for (auto& [id, use] : channels) {
    std::ranges::stable_sort(use.causes, std::greater(), &StallCause::time);
    result.channels.push_back(std::move(use));
  }
  if (const Seconds idle = result.time - result.split.total(); idle > result.time * 1e-9)
    result.split[Activity::waiting] += idle;
}

/// The steps' stalls add up as their times do. They belong to no one moment of the run.
void add_up_stalls(const Platform& platform, const std::vector<RunResult>& steps, const ServingResult& served,
                   RunResult& result) {
  std::map<std::tuple<std::size_t, std::size_t, bool>, Stall> sums;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double times = served.steps[i].weight / static_cast<double>(served.instances);
    for (const Stall& stall : times != 0 ? steps[i].stalls : std::span<const Stall>()) {
      const std::size_t operation = find_or_append(result.operations, steps[i].operations[stall.operation]);
      const Stall first{.operation = operation,
                        .root = stall.root,
                        .is_own_buffer = stall.is_own_buffer,
                        .is_feeding = true,
                        .link = stall.link};
      Stall& sum = sums.try_emplace({operation, stall.root, stall.is_own_buffer}, first).first->second;
      sum.is_feeding = sum.is_feeding && stall.is_feeding;
      sum.stalled += stall.stalled * times;
      sum.cost += stall.cost * times;
    }
  }
  for (const auto& [key, sum] : sums) result.stalls.push_back(sum);
  rank_stalls(platform, result.stalls);
}

/// The queue knows when each step ran but not what its links did then, so each link's track is its totals.
void add_totals_as_timeline(const Platform& platform, const Program& program, const Conditions& conditions,
                            RunResult& result) {
  const auto source = [](std::span<const ChannelId> channels, Recording& recording) {
    for (const ChannelId id : channels) recording.links.push_back({id});
  };
  add_timeline({platform, program, conditions, {}, {}, result}, Operations(program), {}, source, {}, result);
}

/// The steps' reliefs add up as their times do. No step shows a full KV cache, since requests wait for that.
void add_up_reliefs(const Platform& platform, const std::vector<RunResult>& steps,
                    const ServingResult& served, RunResult& result) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double times = served.steps[i].weight / static_cast<double>(served.instances);
    for (const Relief& relief : steps[i].reliefs) {
      auto sum = std::ranges::find_if(result.reliefs, [&](const Relief& other) {
        return other.set == relief.set && other.limit.kind == relief.limit.kind;
      });
      if (sum == result.reliefs.end())
        sum = result.reliefs.insert(sum, {relief.limit, relief.change, relief.set});
      if (relief.saving * times > sum->saving) sum->limit = relief.limit;
      sum->saving += relief.saving * times;
      sum->most += relief.most * times;
    }
  }
  if (served.limit().kind == Limit::Kind::kv_capacity) {
    result.reliefs.push_back({served.limit(), "double GPU memory",
                              scale_assignment("memory", platform.scale().memory, 2), result.time,
                              result.time});
  }
  result.rank_reliefs();
}

RunResult run_serving(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings, std::size_t workers) {
  const Serving& serving = *program.serving;
  // A failure is the queue's business, and a step sees only the speeds that hold from the start.
  Conditions steady = conditions;
  std::erase_if(steady.events.gpus,
                [](const GpuEvent& event) { return event.speed == 0 || event.at > Seconds(); });
  std::vector<ServingResult::Step> grid = StepTable::grid_for(serving);
  const std::vector<RunResult> steps = run_apart(grid.size(), workers, [&](std::size_t i) {
    if (settings.on_progress) settings.on_progress(static_cast<double>(i) / static_cast<double>(grid.size()));
    return run_program(platform, serving.step(grid[i].point), steady,
                       {.exact = settings.exact, .textbook = settings.textbook, .limits = settings.limits});
  });
  const auto serve_on = [&](Seconds RunResult::*time) {
    for (std::size_t i = 0; i < grid.size(); ++i)
      grid[i] = {grid[i].point, steps[i].*time, 0, steps[i].limit};
    return serve(serving, serving.instances, grid, conditions.events.gpus);
  };
  const ServingResult served = serve_on(&RunResult::time);
  if (served.unfinished == served.requests)
    throw Error(ExitStatus::cannot_finish,
                "no request ends within a million seconds; bring a failed GPU back with 'state: up'");
  RunResult result{.description = program.description,
                   .fidelity = conditions.fidelity,
                   .stack = conditions.stack,
                   .launch = conditions.launch,
                   .time = served.last_finish,
                   .textbook = settings.textbook ? serve_on(&RunResult::textbook).last_finish : Seconds(),
                   .warnings = program.warnings,
                   .serving = served,
                   .notes = program.notes};
  add_up_steps(steps, served, result);
  add_up_stalls(platform, steps, served, result);
  add_up_reliefs(platform, steps, served, result);
  if (settings.timeline) add_totals_as_timeline(platform, program, conditions, result);
  if (served.unfinished > 0)
    result.warnings.push_back(
        fmt::format("{} did not end: an instance never came back", counted(served.unfinished, "request")));
  return result;
}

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

RunResult run_whole(const Platform& platform, const Program& program, const Conditions& conditions,
                    const RunSettings& settings, std::size_t workers) {
  if (program.serving) return run_serving(platform, program, conditions, settings, workers);
  const std::optional<Events::Rewiring>& rewiring = conditions.events.rewiring;
  const std::optional<RewiringResult> weighed =
      rewiring ? std::optional(weigh_rewiring(platform, program, conditions, *rewiring, workers))
               : std::nullopt;
  RunResult result = run_program(platform, program, conditions, settings);
  result.rewiring = weighed;
  return result;
}

}  // namespace icsim
