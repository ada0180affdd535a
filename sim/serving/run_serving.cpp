#include "icsim/serving/run_serving.hpp"

#include <algorithm>

#include "icsim/program/stand_ins.hpp"
#include "icsim/serving/sizing.hpp"

namespace icsim {

bool serves_requests(const Program& program) {
  return program.serving ||
         std::ranges::any_of(program.parts, [](const ProgramPart& part) { return part.serving != nullptr; });
}

RunResult run_serving(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings) {
  serving::ServingRuns runs(platform, program, conditions, settings);
  Program sized = program;
  std::vector<ServingResult> tried;
  if (program.serving && std::ranges::any_of(program.serving->pools, &ServingPool::seeks_fewest)) {
    Serving serving = *program.serving;
    tried = serving::size_pools(runs, serving);
    sized.description =
        program.description.substr(0, program.description.rfind(", ") + 2) + pools_text(serving);
    sized.serving = std::make_shared<const Serving>(std::move(serving));
  }
  RunResult result = runs.run(sized, Account::whole, true);
  if (result.serving) {
    for (ServingResult& other : tried) {
      for (ServingResult::Step& step : other.steps) step.limit = result.serving->steps.front().limit;
    }
    result.serving->tried = std::move(tried);
  }
  if (conditions.fidelity == Fidelity::analytic && conditions.stack == Stack::ideal) {
    result.textbook = result.time;
  } else if (settings.textbook) {
    serving::ServingRuns textbook(
        platform, sized,
        {Fidelity::analytic, conditions.path, conditions.events, Stack::ideal, conditions.launch},
        {.limits = settings.limits});
    result.textbook = textbook.run(sized, Account::times_only).time;
  }
  return result;
}

}  // namespace icsim
