#include "icsim/report/calibration_report.hpp"

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/table.hpp"

namespace icsim {

std::string calibration_text(const Calibration& calibration) {
  std::vector<Row> rows{{"value", "was", "fitted", "95 % interval"}};
  for (const FittedValue& fitted : calibration.values)
    rows.push_back({printable(fitted.key()), fitted.text(fitted.before), fitted.text(fitted.value),
                    fmt::format("{} to {}", fitted.text(fitted.low), fitted.text(fitted.high))});
  std::string text = fmt::format(
      "Calibration of {}\n\n{}\n", calibration.platform,
      calibration.values.empty() ? "The measurements determine no value.\n" : format_table(rows, "lrrl"));
  rows = {{"error", "points", "median before", "after", "90th percentile before", "after"}};
  for (const auto& [name, errors] :
       {std::pair{"left out of the fit", calibration.left_out}, {"all", calibration.all}}) {
    if (errors.after.points > 0)
      rows.push_back({name, std::to_string(errors.after.points), percent(errors.before.median),
                      percent(errors.after.median), percent(errors.before.p90), percent(errors.after.p90)});
  }
  text += format_table(rows, "lrrrrr") + '\n';
  std::vector<std::string> kept = calibration.undetermined;
  kept.emplace_back("wire latencies and buffers, which no timing separates from software");
  text += labelled("Kept",
                   fmt::format("Not determined, and so as they were: {}.", printable(join_some(kept, 20))));
  if (calibration.crossover)
    text += labelled("Paths", describe_crossover(calibration.crossover->fast, calibration.crossover->slow,
                                                 calibration.crossover->bytes));
  std::vector<std::string> slow;
  for (const SlowPair& pair : calibration.slow_pairs)
    slow.push_back(fmt::format("{}, {}", name_of(pair.test), pair.text()));
  if (!slow.empty()) text += labelled("Slow", join_some(slow, 8, "; ") + '.');
  for (const std::string& note : calibration.notes) text += labelled("Note", printable(note));
  return text;
}

std::string calibration_json(const Calibration& calibration) {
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
  return dump(json, 2) + '\n';
}

}  // namespace icsim
