#pragma once

#include "icsim/report/run_report.hpp"

namespace icsim {

/// Gives what the terminal shows of a sweep.
std::string sweep_text(const std::string& scenario_name, const SweepResult& sweep);
std::string sweep_json(const std::string& scenario_name, const SweepResult& sweep);
std::string sweep_csv(const SweepResult& sweep);

}  // namespace icsim
