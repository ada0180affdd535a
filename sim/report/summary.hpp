#pragma once

#include "icsim/report/run_report.hpp"

namespace icsim {

/// What the terminal shows of a scenario's runs. Several runs get a table, and the last one the details.
std::string summary_text(const RunReport& report);

}  // namespace icsim
