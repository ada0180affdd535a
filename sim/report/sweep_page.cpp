#include <algorithm>

#include "icsim/report/page_frame.hpp"
#include "icsim/report/pages.hpp"
#include "icsim/report/sweep_findings.hpp"

namespace icsim {

std::string sweep_page(const std::string& scenario_name, const SweepResult& sweep, const Node& inputs) {
  Json data = report_json(scenario_name, sweep);
  auto run = data["runs"].begin();
  for (const SweepPoint& point : sweep.points) {
    if (!point.succeeded()) continue;
    run->erase("links");
    run->erase("stalls");
    (*run++)["place"] = point.place;
  }
  for (std::size_t i = 0; i < sweep.buffer_series.size(); ++i) {
    data["knees"][i]["label"] = sweep.buffer_series[i].label;
    data["knees"][i]["place"] = sweep.points[sweep.buffer_series[i].points.front()].place;
  }
  for (std::size_t i = 0; i < sweep.axes.size(); ++i) {
    const SweepAxis& axis = sweep.axes[i];
    data["axes"].push_back({{"key", axis.key},
                            {"name", sweep.short_key(i)},
                            {"values", axis.values},
                            {"numbers", axis.numbers},
                            {"unit", axis.unit}});
  }
  data["buffer_axis"] = sweep.buffer_series.empty() ? Json() : or_null(sweep.buffer_axis);
  data["size_axis"] = or_null(sweep.size_axis);
  const PointTable table = point_table(sweep);
  data["table"] = {{"rows", table.rows}, {"alignment", table.alignment}};
  return frame_page(std::move(data), inputs, {"sweep.js"});
}

}  // namespace icsim
