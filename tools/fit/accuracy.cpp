#include "fit/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "fit/stack_fit.hpp"
#include "icsim/core/text.hpp"

namespace icsim::fit {
namespace {

constexpr std::string_view heading =
    "| Points | Median | 90th percentile | Median: to 512 KiB | to 16 MiB | from 32 MiB "
    "|\n|---|---|---|---|---|---|---|\n";

std::string row(std::string_view name, const std::vector<Sample>& samples,
                const std::function<bool(const Sample&)>& belongs) {
  std::vector<Comparison> comparisons;
  for (const Sample& sample : samples) {
    if (sample.role == Sample::Role::scored && belongs(sample)) comparisons.push_back(sample.comparison);
  }
  const ErrorSummary all = errors_in(comparisons);
  if (all.points == 0) return {};
  std::string text =
      fmt::format("| {} | {} | {} | {} |", name, all.points, percent(all.median), percent(all.p90));
  for (const SizeBand& band : std::span(size_bands).subspan(1)) {
    const ErrorSummary errors = errors_in(comparisons, band);
    text += fmt::format(" {} |", errors.points > 0 ? percent(errors.median) : "-");
  }
  return text + '\n';
}

std::string total_rows(std::string_view prefix, const std::vector<Sample>& samples) {
  return row(fmt::format("{}one node", prefix), samples,
             [](const Sample& sample) { return sample.curve().nodes == 1; }) +
         row(fmt::format("{}several nodes", prefix), samples,
             [](const Sample& sample) { return sample.curve().nodes > 1; });
}

std::string machine_of(const Sample& sample) {
  return fmt::format("`{}`, {} in {}", sample.platform, counted(sample.curve().ranks, "GPU"),
                     counted(sample.curve().nodes, "node"));
}

std::string forced_table(const std::vector<Sample>& samples) {
  std::string text = "| Forced all-reduce | Points | Worst |\n|---|---|---|\n";
  for (const Sample& sample : samples) {
    if (sample.role != Sample::Role::forced) continue;
    const Curve& curve = sample.curve();
    const ErrorSummary errors = errors_in({&sample.comparison, 1});
    text += fmt::format("| {}, {} | {} | {} |\n", curve.protocol ? name_of(*curve.protocol) : curve.algorithm,
                        counted(curve.ranks, "H100"), errors.points, percent(errors.worst));
  }
  return text;
}

std::string rack_table(const std::vector<Sample>& samples) {
  std::string text = "| GB200 racks | Points | Median | Worst |\n|---|---|---|---|\n";
  for (const Sample& sample : samples) {
    if (sample.role != Sample::Role::racks) continue;
    const ErrorSummary errors = errors_in({&sample.comparison, 1});
    text += fmt::format("| `{}` | {} | {} | {} |\n", sample.curve().name, errors.points,
                        percent(errors.median), percent(errors.worst));
  }
  return text;
}

std::string worst_table(const std::vector<Sample>& samples) {
  constexpr std::size_t shown = 10;
  std::vector<std::pair<double, std::string>> points;
  for (const Sample& sample : samples) {
    for (std::size_t i = 0; i < sample.curve().points.size() && sample.role == Sample::Role::scored; ++i) {
      const Curve::Point& point = sample.curve().points[i];
      const Seconds time = sample.comparison.predictions[i].time;
      const CollectiveResult& how = sample.comparison.predictions[i].how;
      points.emplace_back(
          std::abs(sample.comparison.error(i)),
          fmt::format("| {} | {} by {} | {} | {} | {} |\n", machine_of(sample), name_of(how.op),
                      how.algorithm, to_text(point.size), to_text(point.time), to_text(time)));
    }
  }
  std::ranges::sort(points, std::greater());
  std::string text = "| Worst points | Operation | Size | Measured | Predicted |\n|---|---|---|---|---|\n";
  for (std::size_t i = 0; i < std::min(shown, points.size()); ++i) text += points[i].second;
  return text;
}

std::vector<Sample> leave_out(const std::vector<Sample>& samples, Sample::Role role,
                              const std::function<std::string(std::size_t)>& fold_of) {
  std::set<std::string> folds;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].role == role) folds.insert(fold_of(i));
  }
  std::vector<Sample> unseen;
  for (const std::string& fold : folds) {
    std::array<std::vector<Sample>, 2> parts;
    for (std::size_t i = 0; i < samples.size(); ++i)
      parts.at(fold_of(i) == fold ? 1 : 0).push_back(samples[i]);
    const FittedCosts fitted = fit_costs(parts[0]);
    for (const Sample& sample : parts[1]) unseen.push_back(fitted.reprice(sample));
  }
  return unseen;
}

}  // namespace

std::string accuracy_tables(const std::vector<Sample>& samples) {
  std::string text = fmt::format("| Fitted {}{}", heading, total_rows("all, ", samples));
  std::set<std::tuple<std::string, bool, std::optional<Stack>>> groups;
  const auto group_of = [](const Sample& sample) {
    return std::tuple(sample.platform, sample.curve().nodes > 1, sample.curve().stack);
  };
  for (const Sample& sample : samples) groups.insert(group_of(sample));
  for (const auto& group : groups) {
    const auto& [platform, spans, stack] = group;
    text += row(fmt::format("`{}`, {}{}", platform, spans ? "several nodes" : "one node",
                            stack == Stack::vllm ? ", vllm" : ""),
                samples, [&](const Sample& sample) { return group_of(sample) == group; });
  }
  return fmt::format("{}\n{}\n{}\n{}", text, forced_table(samples), rack_table(samples),
                     worst_table(samples));
}

std::string held_out_table(const std::vector<Sample>& samples) {
  constexpr std::size_t folds = 5;
  const auto fifth = [](std::size_t i) { return std::to_string(i % folds); };
  const auto machine = [&](std::size_t i) { return machine_of(samples[i]); };
  const auto curve = [&](std::size_t i) { return samples[i].curve().name; };
  return fmt::format("| Held out {}{}{}\n{}", heading,
                     total_rows("a fifth of the curves, ", leave_out(samples, Sample::Role::scored, fifth)),
                     total_rows("a whole machine, ", leave_out(samples, Sample::Role::scored, machine)),
                     rack_table(leave_out(samples, Sample::Role::racks, curve)));
}

std::string point_errors(const std::vector<Sample>& samples) {
  std::string text;
  for (const Sample& sample : samples) {
    text += sample.curve().name;
    std::string last;
    for (std::size_t i = 0; i < sample.curve().points.size(); ++i) {
      const CollectiveResult& how = sample.comparison.predictions[i].how;
      const std::string method =
          fmt::format("{}/{}", how.algorithm, how.protocol ? name_of(*how.protocol) : "");
      if (std::exchange(last, method) != method)
        text += fmt::format(" [{} {}]", to_text(sample.curve().points[i].size), method);
      text += fmt::format(" {:+.0f}", sample.comparison.error(i) * 100);
    }
    text += '\n';
  }
  return text;
}

}  // namespace icsim::fit
