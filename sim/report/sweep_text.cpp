#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/report/sweep_findings.hpp"
#include "icsim/report/sweep_report.hpp"

namespace icsim {

std::string sweep_text(const std::string& scenario_name, const SweepResult& sweep) {
  std::vector<std::string> keys;
  keys.reserve(sweep.axes.size());
  for (const SweepAxis& axis : sweep.axes) keys.push_back(axis.key);
  const PointTable table = point_table(sweep);
  std::string text =
      fmt::format("{}: {} over {}\n\n{}\n", printable(scenario_name), counted(sweep.points.size(), "point"),
                  printable(join_some(keys, keys.size())), format_table(table.rows, table.alignment));
  for (const Finding& finding : sweep_findings(sweep)) text += labelled(finding.topic, finding.text);
  return text;
}

}  // namespace icsim
