#include <algorithm>

#include "icsim/report/json.hpp"
#include "icsim/report/sweep_findings.hpp"
#include "icsim/report/sweep_report.hpp"
#include "icsim/report/switch_memory.hpp"

namespace icsim {
namespace {

/// Gives a plain number as a JSON number, and any other value as the text that the user wrote.
Json value_json(const SweepAxis& axis, std::size_t index) {
  if (axis.numbers.empty() || !axis.unit.empty()) return axis.values[index];
  const double number = axis.numbers[index];
  return number == std::floor(number) && std::abs(number) < 1e15 ? Json(std::llround(number)) : Json(number);
}

Json place_json(const SweepResult& sweep, const SweepPoint& point, std::optional<std::size_t> without = {}) {
  Json json = Json::object();
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    if (axis != without) json[sweep.axes[axis].key] = value_json(sweep.axes[axis], point.place[axis]);
  }
  return json;
}

Json switch_memory_json(const Platform& platform, const BufferSeries& series) {
  Json json = Json::array();
  for (const SwitchMemory& like : swept_switches(platform, series)) {
    json.push_back({{"devices", name_devices(platform, like.members)},
                    {"count", like.members.size()},
                    {"ports", like.ports},
                    {"buffer_memory_bytes", or_null(like.memory)}});
  }
  return json;
}

/// Gives the buffer series of each point, or null for one that is in none.
std::vector<const BufferSeries*> series_by_point(const SweepResult& sweep) {
  std::vector<const BufferSeries*> all(sweep.points.size());
  for (const BufferSeries& series : sweep.buffer_series) {
    for (const std::size_t i : series.points) all[i] = &series;
  }
  return all;
}

Json point_json(const SweepResult& sweep, const SweepPoint& point, const BufferSeries* series) {
  Json json{{"point", place_json(sweep, point)}};
  if (const std::optional<BufferFigures>& figures = point.figures; figures && series != nullptr) {
    json.update({{"buffer_bytes", or_null(figures->buffer)},
                 {"bdp_bytes", figures->bdp},
                 {"efficiency", figures->efficiency},
                 {"formula_efficiency", figures->formula},
                 {"link_efficiency", figures->link_efficiency},
                 {"differs_by", describe_deviations(*figures)},
                 {"communication_s", point.run.communication()},
                 {"switches", switch_memory_json(*point.platform, *series)}});
  }
  json.update(run_json(*point.platform, point.run));
  return json;
}

Json knee_json(const Knee& knee, ChannelId id) {
  const Channel& channel = knee.trial.platform->channel(id);
  return {{"knee_bytes", knee.buffer},
          {"bdp_bytes", channel.bdp()},
          {"latency_s", channel.spec->latency},
          {"time_s", knee.trial.run.time},
          {"communication_s", knee.trial.run.communication()}};
}

Json series_json(const SweepResult& sweep, const BufferSeries& series) {
  const Channel& channel = series.best.platform->channel(series.channel);
  Json json{{"point", place_json(sweep, sweep.points[series.points.front()], sweep.buffer_axis)},
            {"link", ends_of(*series.best.platform, series.channel)},
            {"metric", series.rule.metric_name()},
            {"tolerance", series.rule.tolerance},
            {"best_time_s", series.best.run.time},
            {"best_communication_s", series.best.run.communication()},
            {"knee_bytes", nullptr},
            {"bdp_bytes", channel.bdp()},
            {"latency_is_assumed", std::ranges::count(channel.spec->assumed, "latency") > 0}};
  if (const std::optional<MeasuredBound> measured = measured_bound(series))
    json.update({{"measured_round_trip_s", measured->round_trip}, {"bdp_bound_bytes", measured->bdp}});
  if (series.knee) {
    json.update(knee_json(*series.knee, series.channel));
    json["switches"] = switch_memory_json(*series.knee->trial.platform, series);
  }
  for (const Knee& knee : series.knees_by_latency)
    json["by_latency"].push_back(knee_json(knee, series.channel));
  return json;
}

}  // namespace

Json report_json(const std::string& scenario_name, const SweepResult& sweep) {
  Json json{{"version", 1}, {"scenario", scenario_name}, {"findings", Json::array()}};
  for (const Finding& finding : sweep_findings(sweep))
    json["findings"].push_back({{"topic", finding.topic}, {"text", finding.text}});
  if (sweep.buffer_axis) json["knees"] = Json::array();
  for (const BufferSeries& series : sweep.buffer_series) json["knees"].push_back(series_json(sweep, series));
  if (sweep.choice_axis) json["crossovers"] = Json::array();
  for (const Crossover& crossover : sweep.crossovers) {
    json["crossovers"].push_back({{"series", crossover.label},
                                  {"size_bytes", crossover.size},
                                  {"time_s", crossover.time},
                                  {"faster_below", crossover.faster_below},
                                  {"faster_above", crossover.faster_above}});
  }
  for (const SeedSpread& spread : seed_spreads(sweep)) {
    json["spreads"].push_back({{"series", spread.label},
                               {"seeds", spread.seeds},
                               {"least_s", spread.least},
                               {"median_s", spread.median},
                               {"most_s", spread.most}});
  }
  json["failed"] = Json::array();
  const std::vector<const BufferSeries*> series_of = series_by_point(sweep);
  for (std::size_t i = 0; i < sweep.points.size(); ++i) {
    const SweepPoint& point = sweep.points[i];
    if (point.succeeded()) {
      json["runs"].push_back(point_json(sweep, point, series_of[i]));
    } else {
      json["failed"].push_back(
          {{"point", place_json(sweep, point)}, {"status", point.status}, {"error", point.error}});
    }
  }
  return json;
}

std::string sweep_json(const std::string& scenario_name, const SweepResult& sweep) {
  return dump(report_json(scenario_name, sweep), 2) + '\n';
}

}  // namespace icsim
