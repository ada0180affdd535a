#include "fit/serving_fit.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "fit/collection.hpp"
#include "fit/simulated_step.hpp"
#include "fit/stack_fit.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/program/validation.hpp"
#include "icsim/scenario/runs.hpp"
#include "icsim/study/least_squares.hpp"

namespace icsim::fit {
namespace {

/// Misses are the natural logarithms of predicted over measured: the time for each token, the time to the
/// first token, and for a disaggregated run the tokens a second.
using Misses = std::array<double, 3>;

/// The fit starts from these round values, which come from the runs with one client and from reading the
/// engines' code.
constexpr ServingCosts serving_guesses{Seconds(10e-3),  Seconds(3e-6),  Seconds(0.5e-3),
                                       Seconds(1.5e-3), Seconds(50e-3), 0.5};

bool is_disaggregated(const Record& row) { return !row.at("prefill_workers").text.empty(); }
std::size_t clients_of(const Record& row) { return std::stoul(row.at("concurrency").text); }

std::string pool_layout(const std::string& gpus, const std::string& ep, bool has_dp_attention) {
  return has_dp_attention ? fmt::format("{{ep: {}}}", gpus)
                          : fmt::format("{{tp: {}{}}}", gpus, ep != "1" ? ", expert_tp: 1" : "");
}

/// The benchmarks send ten requests for each client. The largest runs here send four, to save time.
std::string serving_yaml(const Record& row, Costs costs) {
  const auto at = [&](const char* key) { return row.at(key).text; };
  const auto lengths = [&](const char* key) {
    return fmt::format("[{:.0f}, {}]",
                       std::stod(at(key)) * (at("length_ratio").empty() ? 1 : std::stod(at("length_ratio"))),
                       at(key));
  };
  std::vector<std::string> figures;
  for (const Figure& figure : serving_figures(costs))
    figures.push_back(fmt::format("{}: {}", split(figure.key, '.').back(), figure.text()));
  const std::size_t clients = clients_of(row);
  const std::size_t per_node = at("platform") == "gb200_nvl72" ? 4 : 8;
  const bool has_dp = at("attention_dp") != "1";
  const std::string prefill =
      !is_disaggregated(row)
          ? "none"
          : fmt::format("{{instances: {}, parallel: {}}}", at("prefill_workers"),
                        pool_layout(at("prefill_gpus"), at("prefill_ep"), at("prefill_attention") == "DP"));
  return fmt::format(
      "{{platform: {{base: {}, software: {{serving: {{{}}}}}}}, nodes: {}, stack: vllm, fidelity: analytic, "
      "workload: {{kind: serving, model: {}, "
      "dtype: {}, parallel: {}, instances: {}, prefill: {}, batch: {}, requests: {{count: {}, concurrency: "
      "{}, prompt: {}, output: {}}}}}}}",
      at("platform"), fmt::join(figures, ", "), (std::stoul(at("gpus")) + per_node - 1) / per_node,
      at("model") == "deepseek-r1" ? "deepseek-v3" : at("model"), at("dtype"),
      pool_layout(at(has_dp ? "attention_dp" : "tp"), at("ep"), has_dp),
      is_disaggregated(row) ? at("decode_workers") : "1", prefill, clients,
      clients * (clients < 1000 ? 10 : 4), clients, lengths("prompt"), lengths("output"));
}

std::vector<Misses> misses_of(const std::vector<Record>& rows, const Costs& costs) {
  const std::vector<RunResult> runs = run_apart(rows.size(), available_cores(), [&](std::size_t i) {
    return RunResult{
        .serving =
            run_scenario(scenario_of(serving_yaml(rows[i], costs)), {.textbook = false}).front().serving};
  });
  std::vector<Misses> all;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ServingResult served = runs[i].serving.value_or(ServingResult());
    const auto miss = [&](double predicted, const char* key) {
      return std::log(predicted / std::stod(rows[i].at(key).text));
    };
    all.push_back(
        {miss(served.per_token.mean.value() * 1e3, "tpot_ms"),
         miss(served.first_token.mean.value() * 1e3, "ttft_ms"),
         is_disaggregated(rows[i]) ? miss(served.tokens / served.span().value(), "tokens_per_s") : 0});
  }
  return all;
}

/// Gives a figure's upper bound. Mean times to the first token include queueing and seconds of warming up.
/// Without a bound, the handover and the launching would absorb that, though the fastest disaggregated run
/// answers in 187 ms in all, and DeepSeek-V3's 61 layers answer a lone client in 160 ms.
double most_for(const Figure& figure) {
  if (figure.key == "serving.handover") return 0.1;
  if (figure.key == "serving.latent_layer") return 2e-3;
  return std::holds_alternative<double*>(figure.place) ? 0.9 : figure.value() * 2;
}

/// A queue's times do not change smoothly with a figure, so each figure's effect is measured by one large
/// step from the bundled figures, and the fit takes the misses to be linear in the figures' logarithms.
class ServingFit {
 public:
  ServingFit(const std::vector<Record>& rows, const Costs& bundled)
      : rows_(rows), bundled_(bundled), misses_(misses_of(rows, bundled)) {
    for (std::size_t i = 0; i < serving_figures(bundled_).size(); ++i) {
      Costs lower = bundled;
      const Figure figure = serving_figures(lower)[i];
      figure.set(figure.value() * step);
      stepped_.push_back(misses_of(rows, lower));
    }
  }

  Costs without(const std::string& machine) const {
    constexpr std::array scatters{0.05, 0.15, 0.1};
    constexpr double pull = 0.5;
    Costs fitted = bundled_;
    Costs guessed{.serving = serving_guesses};
    const std::vector<Figure> figures = serving_figures(fitted);
    const std::vector<Figure> guesses = serving_figures(guessed);
    std::vector<Unknown> unknowns;
    unknowns.reserve(figures.size());
    for (const Figure& figure : figures)
      unknowns.push_back(
          {std::min(figure.value(), most_for(figure) * 0.999), figure.value() / 2, most_for(figure)});
    least_squares(unknowns, [&](std::span<const double> values, std::vector<double>& residuals) {
      std::vector<double> steps;
      for (std::size_t i = 0; i < values.size(); ++i) {
        figures[i].set(values[i]);
        steps.push_back(std::log(values[i] / unknowns[i].start) / std::log(step));
        residuals.push_back(pull * std::log(values[i] / guesses[i].value()));
      }
      for (std::size_t cell = 0; cell < rows_.size() * scatters.size(); ++cell) {
        const std::size_t row = cell / scatters.size();
        const std::size_t kind = cell % scatters.size();
        double miss = misses_[row].at(kind);
        for (std::size_t i = 0; i < steps.size(); ++i)
          miss += steps[i] * (stepped_[i][row].at(kind) - misses_[row].at(kind));
        if (rows_[row].at("platform").text != machine)
          residuals.push_back(softened(miss, scatters.at(kind)) / scatters.at(kind));
      }
    });
    return fitted;
  }

 private:
  static constexpr double step = 0.75;

  const std::vector<Record>& rows_;
  Costs bundled_;
  std::vector<Misses> misses_;
  /// For each figure, these are the misses of all runs with that figure lowered.
  std::vector<std::vector<Misses>> stepped_;
};

std::string serving_table(const std::vector<Record>& rows, const std::vector<Misses>& misses,
                          std::string_view suffix) {
  std::map<std::string, std::vector<double>> sets;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    sets["time for each token"].push_back(std::expm1(misses[i][0]));
    sets[is_disaggregated(rows[i]) ? "first token, disaggregated" : "first token, one pool"].push_back(
        std::expm1(misses[i][1]));
    if (is_disaggregated(rows[i])) sets["tokens a second, disaggregated"].push_back(std::expm1(misses[i][2]));
  }
  std::string text = fmt::format("| {} | Runs | Median | 90th percentile |\n|---|---|---|---|\n",
                                 suffix.empty() ? "Fitted" : "Held out");
  for (const auto& [name, errors] : sets) {
    const ErrorSummary summary = ErrorSummary::of(errors);
    text += fmt::format("| {}{} | {} | {} | {} |\n", name, suffix, errors.size(), percent(summary.median),
                        percent(summary.p90));
  }
  return text;
}

std::string serving_held_out(const std::vector<Record>& rows, const ServingFit& fit) {
  std::map<std::string, std::vector<Record>> by_machine;
  for (const Record& row : rows) by_machine[row.at("platform").text].push_back(row);
  std::vector<Record> in_order;
  std::vector<Misses> misses;
  for (const auto& [machine, own] : by_machine) {
    std::ranges::copy(own, std::back_inserter(in_order));
    std::ranges::copy(misses_of(own, fit.without(machine)), std::back_inserter(misses));
  }
  return serving_table(in_order, misses, ", held out");
}

}  // namespace

std::string answer_on_serving(const std::string& task, const std::filesystem::path& folder) {
  constexpr std::size_t few_clients = 100;
  std::vector<Record> rows = records_of(TextFile::load(folder / "serving_runs.csv"));
  // A row ends with its last cell that is not empty.
  for (Record& row : rows) {
    for (const char* key : {"length_ratio", "prefill_workers"}) row.try_emplace(key);
  }
  if (task == "quick") std::erase_if(rows, [](const Record& row) { return clients_of(row) > few_clients; });
  const Costs bundled = read_software(nullptr).costs;
  if (task == "held-out") return serving_held_out(rows, {rows, bundled});
  if (task == "figures") {
    Costs fitted = ServingFit(rows, bundled).without({});
    return "# Fitted to measured serving runs by scripts/fit.sh, which writes this file. docs/serving.md "
           "explains each figure.\n" +
           yaml_section("all", serving_figures(fitted));
  }
  const std::vector<Misses> misses = misses_of(rows, bundled);
  if (task != "points") return serving_table(rows, misses, "");
  std::string text;
  for (std::size_t i = 0; i < rows.size(); ++i)
    text += fmt::format(
        "run {}, {} on {}: each token {:+.1f} %, first token {:+.1f} %, throughput {:+.1f} %\n", i + 1,
        rows[i].at("model").text, rows[i].at("platform").text, std::expm1(misses[i][0]) * 100,
        std::expm1(misses[i][1]) * 100, std::expm1(misses[i][2]) * 100);
  return text;
}

}  // namespace icsim::fit
