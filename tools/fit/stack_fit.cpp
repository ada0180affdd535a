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
nccl: {kernel: 5us, launch: 5us, peer_latency: 0.1us, copy_rate: 35GB/s, link_efficiency: 0.9, network_efficiency: 0.95,
       contention: 0.1, jitter: 0.2}
ll: {latency: 0.2us, network_latency: 3us, channel_rate: 6GB/s, exposure: 0.3}
ll128: {latency: 1us, network_latency: 6us, channel_rate: 25GB/s, exposure: 0.5}
simple: {latency: 2us, network_latency: 10us, slice_cost: 3us, channel_rate: 25GB/s, exposure: 0.3}
nvls: {latency: 12us, network_latency: 15us, slice_cost: 0.7us, channel_rate: 30GB/s, exposure: 0.7, efficiency: 0.75}
send: {latency: 3us, network_latency: 15us, slice_cost: 2us, channel_rate: 18GB/s, exposure: 0.7, setup: 1us,
       proxy_share: 0.5, efficiency: 0.9, network_rate: 25GB/s}
direct: {latency: 4us, copy_rate: 1500GB/s}
)";

/// The figures that follow a GPU's clock, memory and links. The rest are the same for all generations.
constexpr std::array<std::string_view, 19> generational{
    "nccl.kernel",        "nccl.copy_rate",    "nccl.link_efficiency", "nccl.network_efficiency",
    "nccl.jitter",        "ll.latency",        "ll.channel_rate",      "ll128.latency",
    "ll128.channel_rate", "simple.slice_cost", "simple.channel_rate",  "nvls.latency",
    "nvls.slice_cost",    "nvls.efficiency",   "send.slice_cost",      "send.channel_rate",
    "send.setup",         "direct.latency",    "direct.copy_rate"};
constexpr std::array fitted_generations{Generation::volta, Generation::ampere, Generation::hopper,
                                        Generation::blackwell};

/// Errors count in proportion from here on, which aims at their median.
constexpr double noise = 0.03;
/// What a factor of e costs, between a figure and its first guess, and between a generation and the others.
constexpr double pull_to_guess = 0.05;
constexpr double pull_to_common = 0.08;

bool is_generational(const Figure& figure) {
  return std::ranges::find(generational, figure.key) != generational.end();
}

double weight_of(const Sample& sample) {
  if (sample.role == Sample::Role::supporting) return 0.35;
  if (sample.role == Sample::Role::forced) return 1.5;
  // There are few curves across nodes.
  return sample.curve().nodes > 1 ? 1.3 : 1;
}

std::string section(std::string_view name, Costs costs, bool is_common) {
  std::vector<Figure> figures = collective_figures(costs);
  std::erase_if(figures, [&](const Figure& figure) { return is_generational(figure) == is_common; });
  return yaml_section(name, figures);
}

}  // namespace

std::string yaml_section(std::string_view name, const std::vector<Figure>& figures) {
  std::string text = fmt::format("{}:\n", name);
  std::string group;
  for (const Figure& figure : figures) {
    const std::size_t dot = figure.key.find('.');
    if (std::exchange(group, figure.key.substr(0, dot)) != figure.key.substr(0, dot))
      text += fmt::format("  {}:\n", group);
    text += fmt::format("    {}: {}\n", figure.key.substr(dot + 1), figure.text());
  }
  return text;
}

Sample FittedCosts::reprice(Sample sample) const {
  for (Comparison::Prediction& prediction : sample.comparison.predictions)
    prediction.time = prediction.how.bill.value_or(Bill()).total(by_generation.at(sample.generation));
  return sample;
}

std::string FittedCosts::to_yaml() const {
  std::string text =
      "# Fitted to measured collectives by scripts/fit.sh, which writes this file. docs/stacks.md explains "
      "each figure.\n" +
      section("all", common, true);
  for (const auto& [generation, costs] : by_generation) text += section(name_of(generation), costs, false);
  return text + "# Assumed to be like Volta: no curve was measured on it.\n" +
         section("pascal", by_generation.at(Generation::volta), false);
}

FittedCosts fit_costs(const std::vector<Sample>& samples) {
  const Node guesses = parse_yaml(std::string(first_guesses), "first guesses");
  FittedCosts fitted{read_software(&guesses).costs};
  const std::vector<Figure> common = collective_figures(fitted.common);
  std::vector<Figure> varied = common;
  // For each figure of a generation, the common one.
  std::vector<std::size_t> anchors;
  for (const Generation generation : fitted_generations) {
    const std::vector<Figure> own = collective_figures(fitted.by_generation[generation] = fitted.common);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!is_generational(own[i])) continue;
      varied.push_back(own[i]);
      anchors.push_back(i);
    }
  }
  std::vector<Unknown> unknowns;
  unknowns.reserve(varied.size());
  for (const Figure& figure : varied)
    unknowns.push_back({figure.value(), figure.value() / 50,
                        std::holds_alternative<double*>(figure.place) ? 1 : figure.value() * 20});

  const auto residuals = [&](std::span<const double> values, std::vector<double>& into) {
    for (std::size_t i = 0; i < varied.size(); ++i) {
      const bool is_common = i < common.size();
      into.push_back(is_common ? pull_to_guess * std::log(values[i] / unknowns[i].start)
                               : pull_to_common * std::log(values[i] / values[anchors[i - common.size()]]));
      varied[i].set(values[i]);
      if (i + 1 != common.size()) continue;
      for (auto& [generation, costs] : fitted.by_generation) costs = fitted.common;
    }
    for (const Sample& sample : samples) {
      const Costs& costs = fitted.by_generation.at(sample.generation);
      for (std::size_t i = 0; i < sample.curve().points.size(); ++i) {
        const std::optional<Bill>& bill = sample.comparison.predictions[i].how.bill;
        if (bill)
          into.push_back(weight_of(sample) *
                         softened(std::log(bill->total(costs) / sample.curve().points[i].time), noise));
      }
    }
  };
  least_squares(unknowns, residuals);
  return fitted;
}

}  // namespace icsim::fit
