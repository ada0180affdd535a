#pragma once

#include "icsim/report/run_report.hpp"

// report.html: one file that needs no network. Users' text reaches it only as JSON data.
namespace icsim {

std::string run_page(const RunReport& report, const Node& inputs);
std::string sweep_page(const std::string& scenario_name, const SweepResult& sweep, const Node& inputs);

}  // namespace icsim
