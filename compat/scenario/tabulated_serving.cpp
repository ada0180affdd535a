// Runs a Serving that a program built or changed by hand, as release 0.1.0 allowed. Such a Serving follows no
// pools, and says only what a whole step costs. So a grid of its steps is simulated, and the queue
// interpolates between them.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/scenario/runs.hpp"
#include "icsim/serving/queue.hpp"
#include "icsim/serving/step_table.hpp"

namespace icsim {
namespace {

/// Counts each simulated step as often as the mean instance took it. For the rest of the time it waits.
void add_up_steps(const std::vector<RunResult>& steps, const ServingResult& served, RunResult& result) {
  std::map<std::size_t, ChannelUse> channels;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double times = served.steps[i].weight / static_cast<double>(served.instances);
    result.split += steps[i].split.scaled(times);
    result.engine.add_work(steps[i].engine);
    if (times == 0) continue;
    for (const ChannelUse& use : steps[i].channels) {
      ChannelUse& sum = channels[use.channel];
      sum.channel = use.channel;
      sum.payload += scaled(use.payload, times);
      sum.busy += use.busy * times;
      sum.stalled += use.stalled * times;
      sum.peak_buffered = std::max(sum.peak_buffered, use.peak_buffered);
      sum.peak_in_flight = std::max(sum.peak_in_flight, use.peak_in_flight);
      if (sum.causes.empty() && !use.causes.empty()) sum.causes = {use.causes.front()};
      if (!sum.causes.empty()) sum.causes.front().time = sum.stalled;
    }
  }
  for (auto& [channel, use] : channels) result.channels.push_back(std::move(use));
  if (const Seconds idle = result.time - result.split.total(); idle > result.time * 1e-9)
    result.split[Activity::waiting] += idle;
}

/// Gives the Serving as release 0.1.0 would read it, or refuses one that needs more than that release had.
Serving as_released(Serving serving) {
  if (serving.pools.size() > 1 || serving.concurrency > 0)
    throw Error(
        ExitStatus::bad_input,
        "a Serving with a prefill pool or with clients cannot be changed through the members of release "
        "0.1.0; set the scenario's keys instead");
  // A window that the program has set replaces the model's own rule.
  if (serving.as_read && serving.windowed_share > 0) serving.kv_demand = nullptr;
  return serving;
}

RunResult run_tabulated_serving(const Platform& platform, const Program& program,
                                const Conditions& conditions, const RunSettings& settings,
                                std::size_t workers) {
  const Serving serving = as_released(*program.serving);
  // The queue handles failures, so a step sees only the speeds that hold from the start.
  Conditions steady = conditions;
  std::erase_if(steady.events.gpus,
                [](const GpuEvent& event) { return event.speed == 0 || event.at > Seconds(); });
  std::vector<ServingResult::Step> grid = StepTable::grid_for(serving);
  const std::vector<RunResult> steps = run_apart(grid.size(), workers, [&](std::size_t i) {
    return run_program(platform, serving.step(grid[i].point), steady,
                       {.exact = settings.exact, .textbook = settings.textbook});
  });
  const auto serve_on = [&](Seconds RunResult::*time) {
    for (std::size_t i = 0; i < grid.size(); ++i)
      grid[i] = {grid[i].point, steps[i].*time, 0, steps[i].limit};
    return serve(serving, serving.instances, grid, conditions.events.gpus);
  };
  const ServingResult served = serve_on(&RunResult::time);
  if (served.unfinished == served.requests)
    throw Error(ExitStatus::cannot_finish, "no request ends; bring a failed GPU back with 'state: up'");
  RunResult result{.description = program.description,
                   .fidelity = conditions.fidelity,
                   .stack = conditions.stack,
                   .launch = conditions.launch,
                   .time = served.last_finish,
                   .textbook = settings.textbook ? serve_on(&RunResult::textbook).last_finish : Seconds(),
                   .warnings = program.warnings,
                   .serving = served};
  result.limit = served.limit();
  add_up_steps(steps, served, result);
  if (serving.as_read)
    result.warnings.emplace_back(
        "the program changed its Serving, so the requests were served from a table of steps, as in release "
        "0.1.0; set the scenario's keys to use the present model");
  if (served.unfinished > 0)
    result.warnings.push_back(
        fmt::format("{} did not end: an instance never came back", counted(served.unfinished, "request")));
  return result;
}

}  // namespace

/// No code names this variable. compat/CMakeLists.txt makes the linker keep it, so that it is initialised.
extern "C" const bool icsim_tabulates_serving = (runner_without_pools() = run_tabulated_serving) != nullptr;

}  // namespace icsim
