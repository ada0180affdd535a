#include "icsim/scenario/forecast.hpp"

#include "icsim/engine/all_pairs.hpp"
#include "icsim/serving/step_table.hpp"

namespace icsim {

Forecast forecast_of(const Scenario& scenario, const RunOptions& options, double times) {
  Forecast forecast;
  for (const Program& program : scenario.programs) {
    check_exact(program, options.exact);
    const std::size_t steps = program.serving ? StepTable::grid_for(*program.serving).size() : 1;
    forecast.add(*scenario.platform, program, scenario.conditions,
                 {.exact = options.exact, .limits = options.limits}, times * static_cast<double>(steps));
  }
  return forecast;
}

}  // namespace icsim
