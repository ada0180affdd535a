#include "icsim/study/load_figures.hpp"

#include <algorithm>
#include <cmath>

#include "icsim/core/lists.hpp"

namespace icsim {
namespace {

struct Loads {
  std::vector<double> round_trips;
  std::vector<double> beyond_both_ways;
  std::vector<double> beyond_one_way;
  std::vector<std::string> sources;
};

FittedValue median_of(std::vector<std::string> path, Seconds before, const std::vector<double>& times,
                      const Loads& loads) {
  // The margin is the 95 % interval of a median, from the spread of the quartiles. A single time gets a
  // probe's usual scatter.
  const double spread =
      std::max(quantile(times, 0.75) - quantile(times, 0.25), 0.02 * quantile(loads.round_trips, 0.5));
  const double margin = 1.57 * spread / std::sqrt(static_cast<double>(times.size()));
  const double value = std::max(0.0, quantile(times, 0.5));
  return {std::move(path), "s",          before.value(), value, std::max(0.0, value - margin),
          value + margin,  loads.sources};
}

/// Gives how much faster than predicted a link type moved the largest sizes of each curve that `takes` picks.
template <class Takes>
std::vector<double> speeds_of(const std::vector<Comparison>& comparisons, const std::string& type,
                              Takes takes) {
  std::vector<double> by_curve;
  for (const Comparison& comparison : comparisons) {
    const Curve& curve = comparison.curve;
    if (!takes(curve)) continue;
    const Bytes least =
        is_window(curve.test) ? WindowFigures::of(curve).knee * 3 / 2 : size_bands.back().from;
    std::vector<double> speeds;
    for (std::size_t i = 0; i < curve.points.size(); ++i) {
      const Comparison::Prediction& predicted = comparison.predictions[i];
      if (curve.points[i].size >= least && !curve.points[i].is_staged && predicted.local.of_rate == type)
        speeds.push_back(predicted.at_ceiling / curve.points[i].time);
    }
    if (!speeds.empty()) by_curve.push_back(quantile(speeds, 0.5));
  }
  return by_curve;
}

void add_ceiling(const std::vector<Comparison>& comparisons, const LinkSpec& type,
                 const std::vector<std::string>& sources, CalibratedFile& file) {
  const auto copies_one_way = [](const Curve& curve) {
    return curve.test == Test::host_to_device || curve.test == Test::device_to_host ||
           curve.test == Test::peer_write;
  };
  const std::vector<double> of_reads =
      speeds_of(comparisons, type.type, [](const Curve& curve) { return is_window(curve.test); });
  if (of_reads.empty()) return;
  // Between two sweeps of one link, the ceiling differs by about this much.
  constexpr double scatter = 0.02;
  const auto add = [&](const char* key, const char* unit, double before, double value) {
    file.values.push_back({{"link_types", type.type, key},
                           unit,
                           before,
                           value,
                           value * (1 - scatter),
                           value * (1 + scatter),
                           sources});
  };
  const double reads = quantile(of_reads, 0.5) * type.load_efficiency;
  const double speed = std::max(reads, quantile(speeds_of(comparisons, type.type, copies_one_way), 1));
  add("bandwidth", "B/s", type.bandwidth.value(), type.bandwidth.value() * speed);
  if (reads < speed || type.load_efficiency < 1)
    add("load_efficiency", "", type.load_efficiency, std::max(0.001, reads / speed));
}

}  // namespace

void add_load_figures(const std::vector<Comparison>& comparisons, const Platform& base,
                      CalibratedFile& file) {
  std::map<std::pair<std::string, bool>, Loads> by_type;
  for (const auto& comparison : comparisons) {
    const Curve& curve = comparison.curve;
    for (std::size_t i = 0; i < curve.points.size() && (is_latency(curve.test) || is_window(curve.test));
         ++i) {
      if (is_window(curve.test) && curve.points[i].size > curve.read_size * 8) continue;
      const Comparison::Prediction& path = comparison.predictions[i];
      Loads& loads = by_type[{path.local.of_overhead, is_window(curve.test)}];
      loads.round_trips.push_back(curve.points[i].time.value());
      loads.beyond_both_ways.push_back((curve.points[i].time - path.bare_round_trip).value());
      loads.beyond_one_way.push_back((curve.points[i].time - path.one_way).value());
      find_or_append(loads.sources, curve.name);
    }
  }
  for (const LinkSpec& type : base.link_types()) {
    const auto found = by_type.find({type.type, by_type.contains({type.type, true})});
    if (found == by_type.end()) continue;
    const Loads& loads = found->second;
    file.values.push_back(median_of({"link_types", type.type, "software_overhead"}, type.software_overhead,
                                    loads.beyond_one_way, loads));
    file.values.push_back(median_of({"link_types", type.type, "load_overhead"},
                                    type.load_overhead.value_or(type.software_overhead * 2),
                                    loads.beyond_both_ways, loads));
    add_ceiling(comparisons, type, loads.sources, file);
    file.record.round_trips[type.type] = Seconds(quantile(loads.round_trips, 0.5));
  }
}

}  // namespace icsim
