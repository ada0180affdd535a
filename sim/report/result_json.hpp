#pragma once

#include "icsim/report/run_report.hpp"

namespace icsim {

/// The text of result.json.
std::string result_json(const RunReport& report);

}  // namespace icsim
