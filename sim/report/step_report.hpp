#pragma once

#include <string>
#include <vector>

#include "icsim/program/result.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/table.hpp"

namespace icsim {

/// The step's parts beside the textbook's.
std::vector<Row> breakdown_rows(const RunResult& run, const StepResult& step);
std::vector<Finding> step_findings(const RunResult& run, const StepResult& step);

}  // namespace icsim
