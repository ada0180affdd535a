#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "icsim/core/csv.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/sweep_findings.hpp"
#include "icsim/report/sweep_report.hpp"

namespace icsim {
namespace {

/// A spreadsheet runs a cell that starts like a formula, even if it is quoted, so such a cell gets an
/// apostrophe in front.
std::string text_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  return text.find_first_of(",;\"\r\n\t") == std::string::npos ? text : quoted_cell(text);
}

using Cells = std::vector<std::pair<std::string, std::string>>;

Cells cells_of(const SweepResult& sweep, const SweepPoint& point) {
  Cells cells;
  const auto number = [&](const char* name, auto value) {
    cells.emplace_back(name, fmt::format("{}", value));
  };
  const auto text = [&](const std::string& name, std::string_view value) {
    cells.emplace_back(name, text_cell(std::string(value)));
  };
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis)
    text(sweep.axes[axis].key, sweep.axes[axis].values[point.place[axis]]);
  if (!point.succeeded()) {
    text("error", point.error);
    return cells;
  }
  const RunResult& run = point.run;
  number("time_s", run.time.value());
  number("textbook_s", run.textbook.value());
  if (const std::optional<BufferFigures>& figures = point.figures) {
    cells.emplace_back("buffer_bytes", figures->buffer ? std::to_string(figures->buffer->value()) : "");
    number("bdp_bytes", figures->bdp.value());
    number("efficiency", figures->efficiency);
    number("formula_efficiency", figures->formula);
    number("link_efficiency", figures->link_efficiency);
    text("differs_by", describe_deviations(*figures));
  }
  if (run.collective) {
    number("size_bytes", run.collective->size.value());
    text("algorithm", run.collective->algorithm);
    if (run.collective->protocol) text("protocol", name_of(*run.collective->protocol));
    number("algbw_bytes_per_s", run.collective->algbw.value());
    number("busbw_bytes_per_s", run.collective->busbw.value());
  }
  number("compute_s", run.split[Activity::compute].value());
  number("startup_s", run.split[Activity::startup].value());
  number("wire_s", run.split[Activity::wire].value());
  number("credit_stall_s", run.split[Activity::stall].value());
  number("waiting_s", run.split[Activity::waiting].value());
  if (run.step) {
    number("tokens_per_s", run.step->facts.tokens / run.time.value());
    number("fits", run.step->memory.fits());
  }
  if (const std::optional<ServingResult>& served = run.serving) {
    number("on_time_share", served->on_time_share());
    number("fits", served->memory.fits());
    number("gpu_seconds", served->gpu_seconds());
    number("first_token_p99_s", served->first_token.p99.value());
    number("per_token_p99_s", served->per_token.p99.value());
  }
  text("limit", limit_name(run.limit.kind));
  const ChannelUse* worst = most_stalled(run);
  text("most_stalled_link", worst != nullptr ? point.platform->channel_name(worst->channel) : "");
  if (point.figures) number("communication_s", run.communication().value());
  text("limit_set", run.reliefs.empty() ? "" : run.reliefs.front().set);
  return cells;
}

}  // namespace

std::string sweep_csv(const SweepResult& sweep) {
  std::vector<Cells> rows;
  std::vector<std::string> columns;
  for (const SweepPoint& point : sweep.points) {
    for (const auto& cell : rows.emplace_back(cells_of(sweep, point))) {
      if (std::ranges::find(columns, cell.first) == columns.end()) columns.push_back(cell.first);
    }
  }
  std::erase(columns, "error");
  columns.emplace_back("error");

  std::string csv;
  const auto add_line = [&](const std::function<std::string(const std::string&)>& cell_for) {
    for (const std::string& column : columns)
      csv += cell_for(column) + (&column == &columns.back() ? '\n' : ',');
  };
  add_line(text_cell);
  for (const Cells& row : rows) {
    add_line([&](const std::string& column) {
      const auto cell = std::ranges::find(row, column, &Cells::value_type::first);
      return cell != row.end() ? cell->second : "";
    });
  }
  return csv;
}

}  // namespace icsim
