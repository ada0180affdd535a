#include "fit/stack_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/yaml.hpp"
#include "icsim/study/least_squares.hpp"

namespace icsim::fit {
namespace {

constexpr std::string_view first_guesses = R"(
nccl: {kernel: 5us, launch: 5us, peer_latency: 0.1us, copy_rate: 35GB/s, link_efficiency: 0.9, network_efficiency: 0.95}
ll: {latency: 0.2us, network_latency: 5us, slice_cost: 0.3us, channel_rate: 6GB/s}
ll128: {latency: 0.5us, network_latency: 6us, slice_cost: 2us, channel_rate: 25GB/s}
simple: {latency: 2us, network_latency: 10us, slice_cost: 3us, channel_rate: 25GB/s}
nvls: {latency: 12us, network_latency: 15us, slice_cost: 0.7us, channel_rate: 30GB/s, efficiency: 0.75}
send: {latency: 3us, network_latency: 15us, slice_cost: 2us, channel_rate: 18GB/s, setup: 1us, efficiency: 0.9,
       network_rate: 25GB/s}
direct: {latency: 4us, copy_rate: 1500GB/s}
multimem: {latency: 6us}
pat: {piece_cost: 2.8us}
)";

/// These figures follow a GPU's clock, memory and links. The rest are the same for all generations.
constexpr std::array<std::string_view, 18> generational{
    "nccl.kernel",       "nccl.copy_rate",      "nccl.link_efficiency", "nccl.network_efficiency",
    "ll.latency",        "ll.channel_rate",     "ll128.slice_cost",     "ll128.channel_rate",
    "simple.slice_cost", "simple.channel_rate", "nvls.latency",         "multimem.latency",
    "nvls.channel_rate", "send.slice_cost",     "send.channel_rate",    "send.setup",
    "direct.latency",    "direct.copy_rate"};
/// Volta has only two curves, which can determine no more figures than these.
constexpr std::array<std::string_view, 4> of_volta{"nccl.kernel", "nccl.link_efficiency", "simple.slice_cost",
                                                   "simple.channel_rate"};
constexpr std::array generations{Generation::pascal, Generation::volta, Generation::ampere,
                                 Generation::hopper, Generation::blackwell};

/// Beyond this size an error counts only linearly, so that the fit aims at the median error.
constexpr double noise = 0.03;
/// These are the residuals for a factor of e between a figure and its first guess, and between one generation
/// and the others.
constexpr double pull_to_guess = 0.15;
constexpr double pull_to_common = 0.08;

bool is_generational(const Figure& figure) {
  return std::ranges::find(generational, figure.key) != generational.end();
}

double weight_of(const Sample& sample) {
  if (sample.role == Sample::Role::supporting) return 0.35;
  if (sample.role == Sample::Role::forced) return 1.5;
  if (sample.role == Sample::Role::racks) return 0.7;
  // There are few curves across nodes.
  return sample.curve().nodes > 1 ? 1.3 : 1;
}

void add_errors(const Sample& sample, const Costs& costs, std::vector<double>& errors) {
  for (std::size_t i = 0; i < sample.curve().points.size(); ++i) {
    if (const std::optional<CollectiveCosts>& bill = sample.comparison.predictions[i].how.bill)
      errors.push_back(weight_of(sample) *
                       softened(std::log(bill->time(costs) / sample.curve().points[i].time), noise));
  }
}

/// Gives the errors of the samples of one generation.
std::vector<double> errors_of(const std::vector<Sample>& samples, Generation generation, const Costs& costs) {
  std::vector<double> errors;
  for (const Sample& sample : samples) {
    if (sample.generation == generation) add_errors(sample, costs, errors);
  }
  return errors;
}

/// Gives the generations whose samples' times change if a figure is halved.
std::set<Generation> find_measured(const std::vector<Sample>& samples, Costs guesses, std::size_t figure) {
  Costs changed = guesses;
  const Figure varied = collective_figures(changed)[figure];
  varied.set(varied.value() / 2);
  std::set<Generation> found;
  for (const Generation generation : generations) {
    const bool is_told_apart =
        generation != Generation::volta || std::ranges::find(of_volta, varied.key) != of_volta.end();
    if (is_told_apart && errors_of(samples, generation, guesses) != errors_of(samples, generation, changed))
      found.insert(generation);
  }
  return found;
}

/// Gives the measured generation that lies nearest, and of two the later.
Generation nearest(const std::set<Generation>& measured, Generation generation) {
  const auto later = measured.lower_bound(generation);
  return later != measured.end() ? *later : *measured.rbegin();
}

/// A Parameter is one fitted number, with the figures that take its value.
struct Parameter {
  std::size_t figure = 0;
  std::vector<Figure> places;
};

std::vector<Parameter> list_parameters(const std::vector<Sample>& samples, Costs guesses,
                                       FittedCosts& fitted) {
  std::vector<Parameter> parameters;
  const std::vector<Figure> figures = collective_figures(guesses);
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const std::set<Generation>& measured = fitted.measured[figures[i].key] =
        find_measured(samples, guesses, i);
    if (measured.empty()) continue;
    std::map<Generation, Parameter> by_source;
    for (auto& [generation, costs] : fitted.by_generation) {
      Parameter& parameter =
          by_source[is_generational(figures[i]) ? nearest(measured, generation) : Generation()];
      parameter.figure = i;
      parameter.places.push_back(collective_figures(costs)[i]);
    }
    for (auto& [source, parameter] : by_source) parameters.push_back(std::move(parameter));
  }
  return parameters;
}

/// Pulls the mean of a figure's values towards its first guess, and each value towards that mean.
void add_pulls(const std::vector<Parameter>& parameters, const std::vector<Unknown>& unknowns,
               std::span<const double> values, std::vector<double>& residuals) {
  for (std::size_t first = 0, end = 0; first < parameters.size(); first = end) {
    // A share is judged by its odds, since nothing real reaches all of a link's rate.
    const bool is_share = std::holds_alternative<double*>(parameters[first].places.front().place);
    const auto scaled = [&](double value) { return std::log(is_share ? value / (1 - value + 1e-9) : value); };
    double mean = 0;
    for (; end < parameters.size() && parameters[end].figure == parameters[first].figure; ++end)
      mean += scaled(values[end]);
    mean /= static_cast<double>(end - first);
    residuals.push_back(pull_to_guess * (mean - scaled(unknowns[first].start)));
    for (std::size_t i = first; i < end; ++i)
      residuals.push_back(pull_to_common * (scaled(values[i]) - mean));
  }
}

}  // namespace

std::string yaml_section(std::string_view name, const std::vector<Figure>& figures,
                         const std::function<bool(const Figure&)>& is_assumed) {
  std::string text = fmt::format("{}:\n", name);
  std::string group;
  for (const Figure& figure : figures) {
    const std::size_t dot = figure.key.find('.');
    if (std::exchange(group, figure.key.substr(0, dot)) != figure.key.substr(0, dot))
      text += fmt::format("  {}:\n", group);
    text += fmt::format("    {}: {}{}\n", figure.key.substr(dot + 1), figure.text(),
                        is_assumed && is_assumed(figure) ? "   # assumed" : "");
  }
  return text;
}

Sample FittedCosts::reprice(Sample sample) const {
  for (Comparison::Prediction& prediction : sample.comparison.predictions)
    prediction.time =
        prediction.how.bill.value_or(CollectiveCosts()).time(by_generation.at(sample.generation));
  return sample;
}

std::string FittedCosts::to_yaml() const {
  const auto section = [&](std::optional<Generation> generation) {
    Costs costs = by_generation.at(generation.value_or(Generation::hopper));
    std::vector<Figure> figures = collective_figures(costs);
    std::erase_if(figures,
                  [&](const Figure& figure) { return is_generational(figure) != generation.has_value(); });
    return yaml_section(generation ? name_of(*generation) : "all", figures, [&](const Figure& figure) {
      return generation ? !measured.at(figure.key).contains(*generation) : measured.at(figure.key).empty();
    });
  };
  std::string text = fmt::format(
      "# scripts/fit.sh writes this file. It has fitted {} parameters to measured collectives, and "
      "docs/stacks.md\n"
      "# explains each. No measurement bears on a figure marked as assumed: it is the nearest measured "
      "generation's,\n"
      "# or else a first guess.\n{}",
      parameters, section({}));
  for (const Generation generation : generations) text += section(generation);
  return text;
}

FittedCosts fit_costs(const std::vector<Sample>& samples) {
  const Node written = parse_yaml(std::string(first_guesses), "first guesses");
  const Costs guesses = read_software(&written).costs;
  FittedCosts fitted;
  for (const Generation generation : generations) fitted.by_generation[generation] = guesses;
  const std::vector<Parameter> parameters = list_parameters(samples, guesses, fitted);
  fitted.parameters = parameters.size();
  std::vector<Unknown> unknowns;
  for (const Parameter& parameter : parameters) {
    const Figure& figure = parameter.places.front();
    unknowns.push_back({figure.value(), figure.value() / 50,
                        std::holds_alternative<double*>(figure.place) ? 1 : figure.value() * 20});
  }

  // Most steps of the search change one generation's figure, and the others' errors then stay.
  std::map<Generation, std::pair<std::vector<double>, std::vector<double>>> figures_and_errors;
  least_squares(unknowns, [&](std::span<const double> values, std::vector<double>& residuals) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      for (const Figure& place : parameters[i].places) place.set(values[i]);
    }
    add_pulls(parameters, unknowns, values, residuals);
    for (auto& [generation, costs] : fitted.by_generation) {
      std::vector<double> figures;
      for (const Figure& figure : collective_figures(costs)) figures.push_back(figure.value());
      auto& [known, errors] = figures_and_errors[generation];
      if (std::exchange(known, figures) != figures) errors = errors_of(samples, generation, costs);
      residuals.insert(residuals.end(), errors.begin(), errors.end());
    }
  });
  return fitted;
}

}  // namespace icsim::fit
