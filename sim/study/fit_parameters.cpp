#include "icsim/study/fit_parameters.hpp"

#include <algorithm>
#include <cmath>

#include "icsim/study/device_tests.hpp"
#include "icsim/study/pricing.hpp"

namespace icsim {
namespace {

using Kind = FitParameter::Kind;

bool has_duplex_test(const std::vector<Comparison>& comparisons) {
  return std::ranges::any_of(comparisons,
                             [](const Comparison& each) { return each.curve.test == Test::host_duplex; });
}

FitParameter figure_parameter(const Figure& figure, std::size_t index, Kind kind) {
  const std::size_t dot = figure.key.find('.');
  const bool is_share = std::holds_alternative<double*>(figure.place);
  const bool is_time = std::holds_alternative<Seconds*>(figure.place);
  const double value = figure.value();
  return {kind,
          {{"software", figure.key.substr(0, dot), figure.key.substr(dot + 1)},
           is_share  ? ""
           : is_time ? "s"
                     : "B/s",
           value},
          is_time    ? 0
          : is_share ? 0.02
                     : value / 10,
          is_share  ? 1
          : is_time ? value * 20 + 10e-6
                    : value * 10,
          "",
          index};
}

double value_of(const Evidence& evidence, const Estimates& estimates, std::size_t parameter) {
  const auto found = estimates.find(parameter);
  return found != estimates.end() ? found->second.value : evidence.knobs[parameter].value.before;
}

/// A Pricer gives the times of simulated points after some parameters have changed.
class Pricer {
 public:
  Pricer(const Evidence& evidence, const Estimates& estimates) : costs_(evidence.costs) {
    // These are static because listing the figures with their names takes far longer than pricing a curve.
    static Costs scratch;
    static const std::vector<Figure> figures = figures_of(scratch);
    scratch = costs_;
    for (std::size_t i = 0; i < evidence.knobs.size(); ++i) {
      const FitParameter& parameter = evidence.knobs[i];
      const double value = value_of(evidence, estimates, i);
      const double simulated = value_of(evidence, evidence.simulated, i);
      if (parameter.kind == Kind::rate) changes_[parameter.link_type].speed = value / simulated;
      if (parameter.kind == Kind::overhead)
        changes_[parameter.link_type].more_latency = Seconds(value - simulated);
      if (parameter.kind == Kind::duplex_share) duplex_speed_ = value / std::min(1.0, simulated);
      if (!parameter.is_of_a_link()) figures[parameter.figure].set(value);
    }
    costs_ = scratch;
  }

  double error(const Comparison& comparison, std::size_t point) {
    PathChange local = change_of(comparison.predictions[point].local);
    if (comparison.curve.test == Test::host_duplex) local.speed *= duplex_speed_;
    const Seconds time =
        price(comparison, point, costs_, local, change_of(comparison.predictions[point].network));
    return std::log(std::max(1e-9, time / comparison.curve.points[point].time));
  }

 private:
  PathChange change_of(const Comparison::LinkTypes& types) {
    return {changes_[types.of_rate].speed, changes_[types.of_overhead].more_latency};
  }

  Costs costs_;
  std::map<std::string, PathChange> changes_;
  double duplex_speed_ = 1;
};

}  // namespace

std::vector<const Link*> host_links(const Platform& platform) {
  Router router(platform);
  std::vector<const Link*> links;
  for (const DeviceId gpu : platform.gpus()) {
    const Route& route = main_route(platform, router, {host_of(platform, gpu, {}), gpu}, {});
    const Link* link = &platform.links()[route.paths.front().hops.front().channel / 2];
    if (std::ranges::find(links, link) == links.end()) links.push_back(link);
  }
  return links;
}

std::vector<FitParameter> parameters_of(const Platform& platform,
                                        const std::vector<Comparison>& comparisons) {
  std::vector<FitParameter> parameters;
  for (const LinkSpec& type : platform.link_types()) {
    const double rate = type.bandwidth.value();
    parameters.push_back(
        {Kind::rate, {{"link_types", type.type, "bandwidth"}, "B/s", rate}, rate / 50, rate * 5, type.type});
    parameters.push_back(
        {Kind::overhead,
         {{"link_types", type.type, "software_overhead"}, "s", type.software_overhead.value()},
         0,
         type.software_overhead.value() + 200e-6,
         type.type});
  }
  if (const auto cpu = std::ranges::find(platform.devices(), true, &Device::drains_to_memory);
      cpu != platform.devices().end()) {
    const double rate = 2 * cpu->drain_rate.value_or(Rate()).value();
    parameters.push_back({Kind::rate,
                          {{"devices", "cpu", "memory_bandwidth"}, "B/s", rate},
                          rate / 50,
                          rate * 5,
                          std::string(host_memory_type)});
  }
  if (has_duplex_test(comparisons)) {
    const LinkSpec& spec = *host_links(platform).front()->spec;
    const double share =
        std::min(1.0, spec.duplex_bandwidth.value_or(spec.bandwidth * 2) / (spec.bandwidth * 2));
    parameters.push_back(
        {Kind::duplex_share, {{"links", "duplex_bandwidth"}, "", share}, 0.1, 1.3, spec.type});
  }
  Costs costs = platform.software().costs;
  const std::size_t collectives = collective_figures(costs).size();
  const std::vector<Figure> figures = figures_of(costs);
  for (std::size_t i = 0; i < figures.size(); ++i)
    parameters.push_back(
        figure_parameter(figures[i], i, i < collectives ? Kind::collective_figure : Kind::device_figure));
  std::ranges::stable_sort(parameters, {}, &FitParameter::kind);
  return parameters;
}

std::vector<double> Evidence::errors(const Estimates& estimates) const {
  Pricer pricer(*this, estimates);
  std::vector<double> found;
  for (const Comparison& comparison : comparisons) {
    for (std::size_t i = 0; i < comparison.predictions.size(); ++i) {
      if (!leaves_points_out || !is_left_out(i)) found.push_back(pricer.error(comparison, i));
    }
  }
  return found;
}

std::vector<std::string> Evidence::sources_of(std::size_t parameter, const Estimates& estimates) const {
  Estimates turned = estimates;
  turned[parameter].value = value_of(*this, estimates, parameter) * 0.9 + knobs[parameter].most * 1e-3;
  Pricer before(*this, estimates);
  Pricer after(*this, turned);
  std::vector<std::string> names;
  for (const Comparison& comparison : comparisons) {
    bool depends = false;
    for (std::size_t i = 0; i < comparison.predictions.size(); ++i)
      depends |= std::abs(before.error(comparison, i) - after.error(comparison, i)) > 1e-3;
    if (depends) names.push_back(comparison.curve.name);
  }
  return names;
}

}  // namespace icsim
