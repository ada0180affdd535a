#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/workload_report.hpp"

namespace icsim {
namespace {

double model_flops_use(const RunResult& run, const StepFacts& facts) {
  return run.time > Seconds() ? facts.model_flops / facts.peak / run.time : 0;
}
double tokens_a_second(const RunResult& run, const StepFacts& facts) {
  return run.time > Seconds() ? facts.tokens / run.time.value() : 0;
}

Json breakdown_json(const Breakdown& breakdown) {
  Json json;
  for (std::size_t i = 0; i < Breakdown::names.size(); ++i)
    json[std::string(Breakdown::names.at(i))] = breakdown.parts().at(i);
  return json;
}

Json memory_json(const MemoryUse& memory) {
  return {{"weights_bytes", memory.weights},
          {"kv_cache_bytes", memory.kv_cache},
          {"activations_bytes", memory.activations},
          {"optimizer_bytes", memory.optimizer},
          {"workspace_bytes", memory.workspace},
          {"total_bytes", memory.total()},
          {"fits", memory.fits()}};
}

std::vector<Row> breakdown_rows(const RunResult& run, const StepResult& step) {
  static constexpr std::array<std::string_view, 5> names{"matrix products", "attention", "other compute",
                                                         "exposed communication", "pipeline bubble"};
  std::vector<Row> rows{{"Where it goes", "predicted", "textbook", "difference"}};
  const auto add = [&](std::string_view name, Seconds time, Seconds textbook) {
    const Seconds gap = std::max(time, textbook) - std::min(time, textbook);
    if (time + textbook > Seconds())
      rows.push_back({fmt::format("  {}", name), to_text(time), to_text(textbook),
                      gap < run.time * 1e-9 ? "" : (time > textbook ? "+" : "-") + to_text(gap)});
  };
  for (std::size_t i = 0; i < names.size(); ++i)
    add(names.at(i), step.parts().at(i), step.textbook.parts().at(i));
  add("all", run.time, run.textbook);
  return rows;
}

std::vector<Finding> step_findings(const RunResult& run, const StepResult& step) {
  const StepFacts& facts = step.facts;
  const double rate = tokens_a_second(run, facts);
  std::vector<std::string> longest;
  longest.reserve(step.critical.size());
  for (const CriticalOperation& operation : step.critical)
    longest.push_back(fmt::format("{} {}", operation.name, percent(operation.time / run.time)));
  std::vector<Finding> findings{
      {"Rate", fmt::format("{} tokens a second, {:.4g} a GPU; MFU {}.", with_commas(std::llround(rate)),
                           rate / static_cast<double>(facts.gpus), percent(model_flops_use(run, facts)))},
      {"Critical", join_some(longest, 5, "; ") + '.'}};
  if (step.hidden_communication > Seconds())
    findings.push_back(
        {"Overlap", fmt::format("Compute hides {} of communication.", to_text(step.hidden_communication))});
  if (facts.has_measured_times)
    findings.push_back({"Measured", "Some times are the scenario's own, and are not simulated."});
  const bool has_limit =
      facts.largest_batch > 0 && (step.memory.capacity < max_size || step.memory.kv_capacity);
  findings.push_back(
      {"Memory", describe_memory(step.memory) +
                     (has_limit ? fmt::format(" The largest {} that fits is {}.",
                                              facts.trains ? "micro-batch" : "batch",
                                              with_commas(static_cast<std::int64_t>(facts.largest_batch)))
                                : "")});
  return findings;
}

}  // namespace

WorkloadReport report_step(const RunResult& run, const StepResult& step) {
  return {breakdown_rows(run, step), step_findings(run, step)};
}

WorkloadReport report_workload(const RunResult& run) {
  WorkloadReport report = run.step      ? report_step(run, *run.step)
                          : run.serving ? report_serving(*run.serving)
                          : run.replay  ? report_replay(*run.replay, run.time)
                                        : WorkloadReport();
  for (const PartResult& part : run.parts) {
    if (!part.serving && !part.replay) continue;
    WorkloadReport own =
        part.serving ? report_serving(*part.serving) : report_replay(*part.replay, part.finish - part.start);
    own.table.front().front() = (part.serving ? "Latency of " : "The mean rank of ") + part.name;
    std::ranges::move(own.table, std::back_inserter(report.table));
    for (const Finding& finding : own.findings)
      report.findings.push_back({finding.topic, fmt::format("{}: {}", part.name, finding.text)});
  }
  if (!run.notes.empty()) report.findings.push_back({"Model", fmt::format("{}", fmt::join(run.notes, " "))});
  return report;
}

Json step_json(const RunResult& run, const StepResult& step) {
  const StepFacts& facts = step.facts;
  Json json{{"breakdown_s", breakdown_json(step)},
            {"textbook_breakdown_s", breakdown_json(step.textbook)},
            {"hidden_communication_s", step.hidden_communication},
            {"gpus", facts.gpus},
            {"tokens_per_s", tokens_a_second(run, facts)},
            {"mfu", model_flops_use(run, facts)},
            {"memory_bytes", step.memory.total()},
            {"fits", step.memory.fits()},
            {"largest_batch", facts.largest_batch},
            {"has_measured_times", facts.has_measured_times}};
  if (facts.parameters > 0)
    json.update({{"parameters", std::llround(facts.parameters)},
                 {"active_parameters", std::llround(facts.active_parameters)}});
  for (const MemoryUse& memory : step.stage_memory) json["memory_by_stage"].push_back(memory_json(memory));
  for (const CriticalOperation& operation : step.critical)
    json["critical_operations"].push_back(
        {{"name", operation.name}, {"count", operation.count}, {"time_s", operation.time}});
  return json;
}

}  // namespace icsim
