// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/forecast.hpp"
#include "icsim/scenario/scenario.hpp"

namespace icsim {

/// Gives the forecast for running all of a scenario `times` times. It rejects a scenario that these options
/// cannot run.
Forecast forecast_of(const Scenario& scenario, const RunOptions& options, double times = 1);

}  // namespace icsim
