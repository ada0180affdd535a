#pragma once

#include <vector>

#include "icsim/program/result.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/table.hpp"

namespace icsim {

/// This is what a model's step, its serving or a trace adds to a summary or a page. Other workloads add
/// nothing.
struct WorkloadReport {
  std::vector<Row> table;
  std::vector<Finding> findings;
};

WorkloadReport report_workload(const RunResult& run);
WorkloadReport report_step(const RunResult& run, const StepResult& step);
/// Reports on a replay that took `time`.
WorkloadReport report_replay(const ReplayResult& replay, Seconds time);
WorkloadReport report_serving(const ServingResult& served);

}  // namespace icsim
