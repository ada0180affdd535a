#pragma once

#include "icsim/report/run_report.hpp"

// These functions give the text of report.html, a single file that needs no network. Users' text reaches it
// only as JSON data.
namespace icsim {

std::string run_page(const RunReport& report, const Node& inputs);
std::string sweep_page(const std::string& scenario_name, const SweepResult& sweep, const Node& inputs);

}  // namespace icsim
