#pragma once

#include "icsim/report/run_report.hpp"

namespace icsim {

/// Gives what the terminal shows of a scenario's runs. Several runs get a table, and the last one gets the
/// details.
std::string summary_text(const RunReport& report);

}  // namespace icsim
