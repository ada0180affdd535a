#include "icsim/report/calibration_report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/platform/calibration_record.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/page_frame.hpp"
#include "icsim/report/table.hpp"
#include "icsim/report/window_report.hpp"

namespace icsim {
namespace {

/// Gives one table for each kind of value, so that a column has one kind of unit.
std::vector<std::vector<Row>> value_tables(const Calibration& calibration) {
  std::vector<std::vector<Row>> tables;
  for (const auto& [unit, heading] : {std::pair{"s", "time"}, {"B/s", "rate"}, {"", "factor"}}) {
    std::vector<Row> rows{{heading, "was", "fitted", "95 % interval"}};
    for (const FittedValue& fitted : calibration.values) {
      if (fitted.unit == unit)
        rows.push_back({printable(fitted.key()), fitted.text(fitted.before), fitted.text(fitted.value),
                        fitted.interval_text()});
    }
    if (rows.size() > 1) tables.push_back(std::move(rows));
  }
  return tables;
}

std::vector<Row> error_rows(const Calibration& calibration) {
  std::vector<Row> rows{{"error", "points", "median before", "after", "90th percentile before", "after"}};
  for (const auto& [name, errors] :
       {std::pair{"left out of the fit", calibration.left_out}, {"all", calibration.all}}) {
    if (errors.after.points > 0)
      rows.push_back({name, std::to_string(errors.after.points), percent(errors.before.median),
                      percent(errors.after.median), percent(errors.before.p90), percent(errors.after.p90)});
  }
  return rows;
}

std::string describe_parts(const Calibration& calibration) {
  std::vector<std::string> covered;
  std::vector<std::string> others(CalibrationRecord::part_names.begin(), CalibrationRecord::part_names.end());
  for (const auto& [part, error] : calibration.parts) {
    covered.push_back(fmt::format("{} (median error {})", part, percent(error)));
    std::erase(others, part);
  }
  if (covered.empty()) return "No part of the platform counts as calibrated by these files.";
  return fmt::format("These files calibrate: {}.{}", join_some(covered, 4),
                     others.empty() ? "" : " They do not: " + join_some(others, 4) + '.');
}

std::vector<Finding> calibration_findings(const Calibration& calibration) {
  std::vector<std::string> kept = calibration.undetermined;
  kept.emplace_back("wire latencies and buffers, which no timing separates from software");
  std::vector<Finding> findings{
      {"Covers", describe_parts(calibration)},
      {"Kept", fmt::format("Not determined, and so as they were: {}.", printable(join_some(kept, 20)))}};
  for (const Comparison& comparison : calibration.after) {
    if (is_window(comparison.curve.test))
      findings.push_back({"BDP", fmt::format("{}. The platform follows that sweep within a median {}.",
                                             describe_window(comparison.curve),
                                             percent(errors_in({&comparison, 1}).median))});
  }
  if (std::ranges::any_of(calibration.values,
                          [](const FittedValue& fitted) { return fitted.path.back() == "load_overhead"; }))
    findings.push_back(
        {"Bound",
         "A load's round trip crosses every link twice and the memory too, so it bounds each link's credit "
         "loop from above. "
         "The links' own latencies stay assumed, and buffer studies quote this bound beside them."});
  if (const auto& crossover = calibration.crossover)
    findings.push_back({"Paths", describe_crossover(crossover->fast, crossover->slow, crossover->bytes)});
  std::vector<std::string> slow;
  for (const SlowPair& pair : calibration.slow_pairs)
    slow.push_back(fmt::format("{}, {}", name_of(pair.test), pair.text()));
  if (!slow.empty()) findings.push_back({"Slow", join_some(slow, 8, "; ") + '.'});
  for (const std::string& note : calibration.notes) findings.push_back({"Note", printable(note)});
  return findings;
}

Json report_json(const Calibration& calibration) {
  Json json{{"version", 1},
            {"platform", calibration.platform},
            {"values", Json::array()},
            {"undetermined", calibration.undetermined}};
  for (const FittedValue& fitted : calibration.values) {
    json["values"].push_back({{"key", fitted.key()},
                              {"unit", fitted.unit},
                              {"before", fitted.before},
                              {"value", fitted.value},
                              {"interval", {fitted.low, fitted.high}},
                              {"sources", fitted.sources}});
  }
  for (const auto& [name, errors] : {std::pair{"left_out", calibration.left_out}, {"all", calibration.all}})
    json[name] = {{"points", errors.after.points},
                  {"before", errors_json(errors.before)},
                  {"after", errors_json(errors.after)}};
  if (const auto& crossover = calibration.crossover)
    json["path"] = {
        {"fast", crossover->fast}, {"slow", crossover->slow}, {"crossover_bytes", crossover->bytes}};
  json["slow_pairs"] = Json::array();
  for (const SlowPair& pair : calibration.slow_pairs)
    json["slow_pairs"].push_back({{"test", name_of(pair.test)},
                                  {"gpu", pair.gpu},
                                  {"peer", or_null(pair.peer)},
                                  {"factor", pair.factor}});
  json["notes"] = calibration.notes;
  json["calibrated"] = Json::object();
  for (const auto& [part, error] : calibration.parts) json["calibrated"][part] = {{"median_error", error}};
  json["windows"] = Json::array();
  for (const Comparison& comparison : calibration.after) {
    if (!is_window(comparison.curve.test)) continue;
    json["windows"]
        .emplace_back(window_json(comparison.curve))
        .update({{"name", comparison.curve.name},
                 {"link_type", comparison.predictions.front().local.of_overhead},
                 {"median_error", errors_in({&comparison, 1}).median}});
  }
  return json;
}

}  // namespace

std::string calibration_text(const Calibration& calibration) {
  std::string text = fmt::format("Calibration of {}\n\n", calibration.platform);
  if (calibration.values.empty()) text += "The measurements determine no value.\n\n";
  for (const std::vector<Row>& rows : value_tables(calibration)) text += format_table(rows, "lrrl") + '\n';
  text += format_table(error_rows(calibration), "lrrrrr") + '\n';
  for (const Finding& finding : calibration_findings(calibration))
    text += labelled(finding.topic, finding.text);
  return text;
}

std::string calibration_json(const Calibration& calibration) {
  return dump(report_json(calibration), 2) + '\n';
}

std::string calibration_page(const Calibration& calibration) {
  Json data = report_json(calibration);
  data.update({{"scenario", calibration.platform},
               {"value_tables", value_tables(calibration)},
               {"error_table", error_rows(calibration)},
               {"before", report_json(Validation{.comparisons = calibration.before})},
               {"after", report_json(Validation{.comparisons = calibration.after})},
               {"yaml", calibration.yaml}});
  for (const Finding& finding : calibration_findings(calibration))
    data["findings"].push_back({finding.topic, finding.text});
  return frame_page(std::move(data), {}, {"comparison.js", "calibration.js"});
}

}  // namespace icsim
