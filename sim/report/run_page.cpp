#include "icsim/report/page_data.hpp"
#include "icsim/report/page_frame.hpp"
#include "icsim/report/pages.hpp"
#include "icsim/report/stall_report.hpp"
#include "icsim/report/workload_report.hpp"

namespace icsim {

std::string run_page(const RunReport& report, const Node& inputs) {
  const RunResult& run = report.runs.back();
  // Even if result.json lists every link, the page needs only their classes.
  Json data = report_json({report.scenario_name, report.platform, {}, report.what_ifs});
  for (const RunResult& each : report.runs) {
    Json& json = data["runs"].emplace_back(run_json(report.platform, each));
    json.erase("stalls");
    if (&each != &run) json.erase("links");
  }
  const WorkloadReport workload = report_workload(run);
  data["workload_table"] = workload.table;
  for (const Finding& finding : workload.findings)
    data["workload_findings"].push_back({finding.topic, finding.text});
  data["stalls"] = main_stalls_json(report.platform, run);
  if (run.recording) {
    data["timeline"] = timeline_json(report.platform, run);
    data["topology"] = topology_json(report.platform, run);
  }
  return frame_page(std::move(data), inputs,
                    {"tracks.js", "track_painter.js", "in_flight.js", "timeline_input.js", "timeline.js",
                     "topology.js", "run.js"});
}

}  // namespace icsim
