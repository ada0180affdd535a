#include "icsim/report/plan_report.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/page_frame.hpp"
#include "icsim/report/table.hpp"

namespace icsim {
namespace {

/// A layout that serves no request on time has no cost for each one.
bool has_cost(const Candidate& each) { return !each.served || each.served->on_time > 0; }

using Status = Candidate::Status;

std::string label_of(const Candidate& candidate) {
  if (!candidate.served) return candidate.layout;
  const std::string own = fmt::format("{} x {}", candidate.instances, candidate.layout);
  return candidate.prefill_layout.empty()
             ? own
             : fmt::format("{} + prefill {} x {}", own, candidate.served->prefill_instances,
                           candidate.prefill_layout);
}
bool was_simulated(const Candidate& candidate) { return candidate.status <= Status::misses_deadline; }

std::vector<Row> ranking_rows(const CapacityPlan& plan, std::size_t most) {
  std::vector<Row> rows{
      {"layout", "platform", "GPUs", "latency", "on time", "GPU-seconds", "a million tokens", "limit", ""}};
  std::set<std::pair<std::string, bool>> kinds;
  for (const Candidate& each : plan.candidates) {
    // The best of each platform is always shown, with a prefill pool and without.
    if (!was_simulated(each) ||
        (!kinds.emplace(each.platform, each.prefill_layout.empty()).second && rows.size() > most))
      continue;
    rows.push_back({label_of(each), each.platform + (each.is_calibrated ? "" : " *"),
                    std::to_string(each.gpus), to_text(each.latency),
                    each.served ? percent(each.served->on_time_share()) : "-",
                    has_cost(each) ? fmt::format("{:.3g}", each.gpu_seconds) : "-",
                    each.cost && has_cost(each) ? fmt::format("{:.3g}", *each.cost) : "-",
                    std::string(limit_name(each.limit)),
                    each.status == Status::misses_deadline
                        ? (each.reason.empty() ? "misses the deadline" : "never settles")
                    : &each == &plan.candidates.front() ? "best"
                    : each.is_too_close                 ? "too close to call"
                                                        : ""});
  }
  return rows;
}

/// Gives the share by which the second best that meets the goal is worse than the best, if there is one.
std::optional<double> margin_of(const CapacityPlan& plan) {
  if (plan.candidates.size() < 2 || plan.candidates[1].status != Status::meets_goal) return std::nullopt;
  return plan.candidates[1].score(plan.goal) / plan.candidates[0].score(plan.goal) - 1;
}

std::string describe_margin(const CapacityPlan& plan) {
  const std::optional<double> margin = margin_of(plan);
  if (!margin) return "No other that was simulated meets the goal.";
  const Candidate& second = plan.candidates[1];
  return fmt::format("The next, {} on {}, {} {} more.", label_of(second), second.platform,
                     plan.goal == Goal::cost ? "costs" : "takes", percent(*margin));
}

std::string question_of(const CapacityPlan& plan) {
  static constexpr std::array<std::string_view, 3> aims{"has the lowest latency",
                                                        "takes the fewest GPU-seconds", "costs the least"};
  return fmt::format("Which layout {} for {}?", aims.at(static_cast<std::size_t>(plan.goal)), plan.job);
}

std::string describe_best(const CapacityPlan& plan) {
  const Candidate& best = plan.candidates.front();
  if (best.status != Status::meets_goal)
    return was_simulated(best)
               ? "None meets the deadline; add nodes, and power if it has a budget, or relax it."
               : "None can run.";
  const std::string figure = plan.goal == Goal::latency ? to_text(best.latency)
                             : plan.goal == Goal::cost
                                 ? fmt::format("{:.3g} for a million tokens", best.score(plan.goal))
                                 : fmt::format("{:.3g} GPU-seconds for each {}", best.gpu_seconds,
                                               best.served ? "request on time" : "sequence");
  return fmt::format("{} on {}, at {}. {}", label_of(best), best.platform, figure, describe_margin(plan));
}

std::string command_for(const CapacityPlan& plan, const Candidate& candidate) {
  std::vector<std::string> changes = candidate.site;
  changes.push_back("workload.parallel=" + candidate.parallel);
  if (candidate.served) changes.push_back(fmt::format("workload.instances={}", candidate.instances));
  if (candidate.served && !candidate.prefill_layout.empty()) {
    changes.push_back(fmt::format("workload.prefill={{instances: {}, parallel: {}}}",
                                  candidate.served->prefill_instances, candidate.prefill_parallel));
  } else if (candidate.drops_prefill) {
    changes.emplace_back("workload.prefill=none");
  }
  if (candidate.served && candidate.is_lengthened)
    changes.push_back(fmt::format("workload.requests.count={}", candidate.served->requests));
  std::vector<std::string> words = plan.command;
  for (const std::string& change : changes) words.insert(words.end(), {"--set", change});
  for (std::string& word : words) word = shell_word(word);
  return join_some(words, words.size(), " ");
}

std::string describe_load(const ServingResult& served) {
  if (!served.steady)
    return "These requests are no steady load, so each cost counts from the first arrival to the last "
           "answer.";
  return fmt::format(
      "Each is judged on {}, and priced in steady state: without the time that the last ones take to drain.",
      counted(served.requests, "request"));
}

/// Lists the candidates that no other beats in both rates, with the fastest for a user first.
std::vector<Row> frontier_rows(const CapacityPlan& plan) {
  std::vector<const Candidate*> frontier;
  for (const Candidate& each : plan.candidates) {
    if (each.is_on_token_frontier) frontier.push_back(&each);
  }
  const auto rates = [](const Candidate* each) {
    return each->served
               ? std::pair(each->served->tokens_a_second_for_user(), each->served->tokens_a_second_for_gpu())
               : std::pair(0.0, 0.0);
  };
  std::ranges::stable_sort(frontier, std::greater(), rates);
  std::vector<Row> rows{{"Frontier, in tokens a second", "platform", "for a user", "for a GPU"}};
  for (const Candidate* each : frontier)
    rows.push_back({label_of(*each), each->platform, fmt::format("{:.1f}", rates(each).first),
                    fmt::format("{:.1f}", rates(each).second)});
  return rows;
}

std::vector<Finding> plan_findings(const CapacityPlan& plan) {
  std::vector<Finding> findings{{"Best", describe_best(plan)}};
  if (const Candidate& best = plan.candidates.front(); best.served && was_simulated(best))
    findings.push_back({"Load", describe_load(*best.served)});
  std::vector<std::string> close;
  std::vector<std::string> dropped;
  std::size_t pruned = 0;
  for (const Candidate& each : plan.candidates) {
    if (each.is_too_close) close.push_back(fmt::format("{} on {}", label_of(each), each.platform));
    if (each.status == Status::dropped)
      dropped.push_back(fmt::format("{} on {} ({})", each.layout, each.platform, each.reason));
    pruned += each.status == Status::pruned ? 1 : 0;
  }
  if (!close.empty())
    findings.push_back({"Close", fmt::format("Too close to call, within the model's error: {}.",
                                             join_some(close, 4, "; "))});
  if (!dropped.empty()) findings.push_back({"Dropped", join_some(dropped, 4, "; ") + '.'});
  if (pruned > 0)
    findings.push_back(
        {"Pruned", fmt::format("{} by estimate, and not simulated.", counted(pruned, "layout"))});
  if (std::ranges::any_of(plan.candidates,
                          [](const Candidate& each) { return was_simulated(each) && !each.is_calibrated; }))
    findings.push_back({"*", "Not calibrated for what limits it."});
  return findings;
}

Json candidate_json(const Candidate& each) {
  Json json{{"name", label_of(each)},
            {"platform", each.platform},
            {"calibrated", each.is_calibrated},
            {"layout", each.layout},
            {"parallel", each.parallel},
            {"instances", each.instances},
            {"gpus", each.gpus},
            {"status", Candidate::status_names.at(static_cast<std::size_t>(each.status))}};
  if (each.served && !each.prefill_layout.empty())
    json["prefill"] = {{"layout", each.prefill_layout},
                       {"parallel", each.prefill_parallel},
                       {"instances", each.served->prefill_instances}};
  if (!each.reason.empty()) json["reason"] = each.reason;
  if (each.status == Status::dropped) return json;
  json.update({{"simulated", was_simulated(each)},
               {"latency_s", each.latency},
               {"gpu_seconds_per_request", has_cost(each) ? Json(each.gpu_seconds) : Json()},
               {"cost_per_million_tokens", has_cost(each) ? or_null(each.cost) : Json()},
               {"power_w", or_null(each.power)}});
  if (!was_simulated(each)) return json;
  json.update({{"limit", limit_name(each.limit)},
               {"frontier", each.is_on_frontier},
               {"too_close_to_call", each.is_too_close},
               {"error", each.error}});
  if (!each.served) return json;
  json.update({{"tokens_per_s_per_user", each.served->tokens_a_second_for_user()},
               {"tokens_per_s_per_gpu", each.served->tokens_a_second_for_gpu()},
               {"token_frontier", each.is_on_token_frontier},
               {"serving", serving_json(*each.served)}});
  return json;
}

Json report_json(const std::string& scenario_name, const CapacityPlan& plan) {
  const Candidate& best = plan.candidates.front();
  Json json{{"version", 1},
            {"scenario", scenario_name},
            {"goal", goal_names.at(static_cast<std::size_t>(plan.goal))},
            {"best", best.status == Status::meets_goal ? candidate_json(best) : Json()}};
  json.update({{"question", question_of(plan)},
               {"margin", or_null(margin_of(plan))},
               {"command", best.status == Status::meets_goal ? Json(command_for(plan, best)) : Json()}});
  for (const Candidate& each : plan.candidates) json["candidates"].push_back(candidate_json(each));
  json["warnings"] = plan.warnings;
  return json;
}

}  // namespace

std::string plan_text(const CapacityPlan& plan) {
  const std::vector<Row> rows = ranking_rows(plan, 12);
  std::string text =
      question_of(plan) + "\n\n" + (rows.size() > 1 ? format_table(rows, "llrrrrrll") + '\n' : "");
  if (const std::vector<Row> frontier = frontier_rows(plan); frontier.size() > 1)
    text += format_table(frontier, "llrr") + '\n';
  for (const Finding& finding : plan_findings(plan)) text += labelled(finding.topic, finding.text);
  // The command stays on one line, so that it can be pasted.
  const Candidate& best = plan.candidates.front();
  return best.status == Status::meets_goal
             ? fmt::format("{}\nTo run it:\n{}\n", text, command_for(plan, best))
             : text;
}

std::string plan_json(const std::string& scenario_name, const CapacityPlan& plan) {
  return dump(report_json(scenario_name, plan), 2) + '\n';
}

std::string plan_page(const std::string& scenario_name, const CapacityPlan& plan, const Node& inputs) {
  Json data = report_json(scenario_name, plan);
  data["ranking"] = ranking_rows(plan, plan.candidates.size());
  for (const Finding& finding : plan_findings(plan))
    data["findings"].push_back({finding.topic, finding.text});
  return frame_page(std::move(data), inputs, {"plan.js"});
}

}  // namespace icsim
