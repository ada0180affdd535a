#pragma once

#include <vector>

#include "icsim/program/result.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/table.hpp"

namespace icsim {

/// What a model's step or its serving adds to a summary or a page; empty for any other workload.
struct WorkloadReport {
  std::vector<Row> table;
  std::vector<Finding> findings;
};

WorkloadReport report_workload(const RunResult& run);
WorkloadReport report_step(const RunResult& run, const StepResult& step);
WorkloadReport report_serving(const ServingResult& served);

}  // namespace icsim
