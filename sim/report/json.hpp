#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "icsim/report/run_report.hpp"

// Only the files of this folder include this header, which keeps the JSON library out of the other headers.
namespace icsim {

using Json = nlohmann::ordered_json;

template <class Unit, class Number>
void to_json(Json& json, const Quantity<Unit, Number>& quantity) {
  json = quantity.value();
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// Gives the JSON as text. File names can hold bytes that are not UTF-8, and those are replaced.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

struct ErrorSummary;
struct Validation;
Json report_json(const Validation& validation);
Json errors_json(const ErrorSummary& errors);
Json step_json(const RunResult& run, const StepResult& step);
Json serving_json(const ServingResult& served);
Json serving_details_json(const ServingResult& served);
Json replay_json(const ReplayResult& replay);
Json ends_of(const Platform& platform, ChannelId id);
Json run_json(const Platform& platform, const RunResult& run, bool lists_all_links = false);
Json report_json(const RunReport& report);
Json report_json(const std::string& scenario_name, const SweepResult& sweep);

}  // namespace icsim
