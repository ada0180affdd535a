#include "icsim/report/summary.hpp"

#include <span>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/limit_text.hpp"
#include "icsim/report/stall_report.hpp"
#include "icsim/report/table.hpp"
#include "icsim/report/text_timeline.hpp"
#include "icsim/report/workload_report.hpp"

namespace icsim {
namespace {

std::string bar(double fraction) {
  constexpr double full_width = 40;
  std::string blocks;
  for (std::int64_t left = std::llround(fraction * full_width); left > 0; --left) blocks += "█";
  return blocks;
}

std::string time_table(const RunResult& run) {
  const std::string note = run.fidelity == Fidelity::analytic && run.stack == Stack::ideal
                               ? ""
                               : fmt::format("(textbook: {})", to_text(run.textbook));
  std::vector<Row> rows{{run.step ? "Step time" : "Time", to_text(run.time), "", note}};
  for (const Activity activity : activities) {
    const bool is_optional = activity == Activity::compute || activity == Activity::waiting;
    // A part that is a difference of two times keeps their rounding, which is not worth printing.
    const Seconds part = run.split[activity] > run.time * 1e-9 ? run.split[activity] : Seconds();
    if (run.time == Seconds() || (is_optional && part == Seconds())) continue;
    const double share = part / run.time;
    rows.push_back({fmt::format("  {}", activity_names.at(static_cast<std::size_t>(activity))), to_text(part),
                    percent(share), bar(share)});
  }
  return format_table(rows, "lrrl", "");
}

/// Tabulates the runs in the columns and units of nccl-tests.
std::string size_table(std::span<const RunResult> runs) {
  std::vector<Row> rows{
      {"size", "time", "algbw", "busbw", "algorithm", "protocol", "channels", "stalled", "limit"},
      {"(B)", "(us)", "(GB/s)", "(GB/s)"}};
  for (const RunResult& run : runs) {
    if (!run.collective) continue;
    const CollectiveResult& collective = *run.collective;
    const double stalled = run.time > Seconds() ? run.split[Activity::stall] / run.time : 0;
    rows.push_back({std::to_string(collective.size.value()), fmt::format("{:.2f}", run.time.value() * 1e6),
                    fmt::format("{:.2f}", collective.algbw.value() / 1e9),
                    fmt::format("{:.2f}", collective.busbw.value() / 1e9), collective.algorithm,
                    std::string(collective.protocol ? name_of(*collective.protocol) : "-"),
                    std::to_string(collective.channels), percent(stalled),
                    std::string(limit_name(run.limit.kind))});
  }
  return format_table(rows, "rrrrllrrl");
}

std::string describe_method(const CollectiveResult& collective) {
  std::string text = collective.algorithm;
  if (collective.protocol) text += fmt::format(" with {}", name_of(*collective.protocol));
  return collective.channels > 1 ? text + " on " + counted(collective.channels, "channel") : text;
}

std::string finish_times(const RunResult& run) {
  constexpr std::size_t most = 8;
  std::vector<std::string> times;
  for (const TransferResult& transfer : run.transfers) times.push_back(to_text(transfer.finish));
  return join_some(times, most) + ", in the order given.";
}

std::string what_if_table(const std::vector<WhatIf>& what_ifs, Seconds time) {
  std::vector<Row> rows{{"What if we", "time", "saved", ""}};
  for (const WhatIf& what_if : what_ifs) {
    const double share = time > Seconds() ? what_if.saved / time : 0;
    rows.push_back(
        {"  " + what_if.change, to_text(what_if.time), to_text(what_if.saved), percent(share), bar(share)});
  }
  return format_table(rows, "lrrrl", "");
}

}  // namespace

std::string summary_text(const RunReport& report) {
  const Platform& platform = report.platform;
  const std::vector<RunResult>& runs = report.runs;
  const RunResult& run = runs.back();
  std::string text = runs.size() > 1 ? size_table(runs) + '\n' : "";
  text += fmt::format("{}; {}, {} stack, {} fidelity\n\n{}\n", run.description, platform.name(),
                      name_of(run.stack), fidelity_names.at(static_cast<std::size_t>(run.fidelity)),
                      time_table(run));
  const WorkloadReport workload = report_workload(run);
  if (!workload.table.empty())
    text +=
        format_table(workload.table, 'l' + std::string(workload.table.front().size() - 1, 'r'), "") + '\n';
  if (run.collective) {
    text += labelled("Rate", fmt::format("algbw {}, busbw {}, by {}.", to_text(run.collective->algbw),
                                         to_text(run.collective->busbw), describe_method(*run.collective)));
  }
  if (run.transfers.size() > 1) text += labelled("Finish", finish_times(run));
  text += labelled("Limit", describe_limit(platform, run));
  if (const std::string relief = describe_relief(run); !relief.empty()) text += labelled("Relief", relief);
  text += labelled("Buffers", describe_buffers(platform, run));
  for (const Finding& finding : more_findings(platform, run)) text += labelled(finding.topic, finding.text);
  for (const Finding& finding : workload.findings) text += labelled(finding.topic, finding.text);
  if (const std::string stalls = stall_table(platform, run); !stalls.empty()) text += '\n' + stalls;
  const std::string timeline = text_timeline(platform, run);
  if (!timeline.empty()) text += '\n' + timeline;
  if (!report.what_ifs.empty()) text += '\n' + what_if_table(report.what_ifs, run.time);
  return text;
}

}  // namespace icsim
