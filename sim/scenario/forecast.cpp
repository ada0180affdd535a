#include "icsim/scenario/forecast.hpp"

#include "icsim/engine/all_pairs.hpp"

namespace icsim {

Forecast forecast_of(const Scenario& scenario, const RunOptions& options, double times) {
  Forecast forecast;
  for (const Program& program : scenario.programs) {
    check_exact(program, options.exact);
    // A serving workload simulates about 30 shapes of step.
    const std::size_t steps = program.serving ? 30 : 1;
    forecast.add(*scenario.platform, program, scenario.conditions,
                 {.exact = options.exact, .limits = options.limits}, times * static_cast<double>(steps));
  }
  return forecast;
}

}  // namespace icsim
