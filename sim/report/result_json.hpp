#pragma once

#include "icsim/report/run_report.hpp"

namespace icsim {

/// Gives the text of result.json.
std::string result_json(const RunReport& report);

}  // namespace icsim
