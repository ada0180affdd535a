#include "icsim/study/plan_option.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/engine/estimate.hpp"
#include "icsim/serving/queue.hpp"
#include "icsim/serving/step_table.hpp"

namespace icsim {
namespace {

/// The held-out mean error of a decode step; about half of that on a calibrated machine, which is assumed;
/// and under the ideal stack, that of the shortcuts.
double model_error(bool is_calibrated, Stack stack) {
  return stack == Stack::ideal ? 0.01 : is_calibrated ? 0.035 : 0.07;
}

/// Says whether the part of a platform that limits a run has been measured. With no such part, kernels and
/// collectives both must have been.
bool is_calibrated_for(const Platform& platform, const Limit& limit) {
  using enum Limit::Kind;
  using Part = CalibrationRecord::Part;
  const auto has = [&](Part part) { return platform.calibration().parts.contains(part); };
  if (limit.kind == flops || limit.kind == memory_bandwidth || limit.kind == kernels)
    return has(Part::compute);
  if (limit.kind == latency || limit.kind == channels) return has(Part::collectives);
  if (limit.kind == bandwidth && limit.channel != no_index)
    return has(platform.channel(limit.channel).spec->type == "network" ? Part::network : Part::links);
  return has(Part::compute) && has(Part::collectives);
}

/// Every number up to 8, and then steps of a quarter at most.
std::vector<std::size_t> instance_counts(std::size_t most) {
  std::vector<std::size_t> counts;
  for (std::size_t count = 1; count < most; count += std::max<std::size_t>(1, std::bit_floor(count) / 4))
    counts.push_back(count);
  counts.push_back(most);
  return counts;
}

/// It is laid over the scenario's own map, and so names every key that either of them sets.
std::string parallel_yaml(const Parallel& layout, const Node* own) {
  std::string text = fmt::format("tp: {}", layout.tp);
  const auto is_set = [&](const char* key) { return own != nullptr && own->find(key) != nullptr; };
  for (const auto& [key, size] : {std::pair{"cp", layout.cp},
                                  {"ep", layout.ep},
                                  {"pp", layout.pp},
                                  {"dp", layout.dp},
                                  {"virtual_stages", layout.virtual_stages}}) {
    if (size > 1 || is_set(key)) text += fmt::format(", {}: {}", key, size);
  }
  if (layout.expert_tp > 0 || is_set("expert_tp"))
    text += fmt::format(", expert_tp: {}", layout.gpus_of_expert());
  if (layout.sequence || is_set("sequence")) text += fmt::format(", sequence: {}", layout.sequence);
  return fmt::format("{{{}}}", text);
}

bool has_word(const Node& map, std::string_view key, std::string_view word) {
  return map.find(key) != nullptr && lower_case(map.find(key)->text) == word;
}

}  // namespace

bool ranks_before(const Candidate& one, const Candidate& other, Goal goal) {
  const auto key_of = [goal](const Candidate& each) {
    const double late = each.served ? -static_cast<double>(each.served->on_time) : 0;
    // More instances often change no latency, and rounding must not decide then.
    const auto score = static_cast<float>(each.meets_deadline() ? each.score(goal) : each.latency.value());
    return std::tuple(each.status, !each.meets_deadline(), each.meets_deadline() ? 0 : late, score,
                      each.gpus);
  };
  return key_of(one) < key_of(other);
}

PlanOption::PlanOption(const Lab& lab, const PlanSetup& setup, const PlanSetup::Site& site,
                       const Scenario& base, Parallel layout, const Node& workload, Router& router)
    : goal_(setup.goal),
      price_(site.price),
      instance_gpus_(layout.gpus()),
      power_(base.platform->power()),
      changes_(site.changes) {
  const Platform& platform = *base.platform;
  gpus_of_node_ = platform.gpus().size() / platform.nodes();
  const std::optional<Watts> budget = setup.power_budget || !power_ ? setup.power_budget : power_->budget;
  if (budget && !power_)
    reject(workload.at,
           fmt::format("a power budget needs to know what {} draws; give it power: {{node: 10kW}}",
                       platform.name()));
  const std::size_t nodes =
      budget && power_ ? std::min(platform.nodes(), power_->nodes_within(*budget)) : platform.nodes();
  const std::size_t most = nodes * gpus_of_node_ / instance_gpus_;
  if (has_word(workload, "phase", "train") && layout.dp == 1) layout.dp = std::max<std::size_t>(1, most);
  instance_gpus_ = layout.gpus();
  errors_ = {setup.error.value_or(model_error(false, base.conditions.stack)),
             setup.error.value_or(model_error(true, base.conditions.stack))};
  blank_ = {platform.name(),
            is_calibrated_for(platform, {}),
            errors_.at(is_calibrated_for(platform, {}) ? 1 : 0),
            layout.text(),
            parallel_yaml(layout, workload.find("parallel")),
            1,
            instance_gpus_};
  for (const Override& change : site.changes)
    blank_.site.push_back(fmt::format("{}={}", change.key, to_yaml(change.value, true)));
  if (most == 0) {
    const std::size_t needed = (instance_gpus_ + gpus_of_node_ - 1) / gpus_of_node_;
    drop(needed > platform.nodes() || !power_
             ? fmt::format("size: it needs {}", counted(needed, "node"))
             : fmt::format("power: it draws {}, over the budget of {}", to_text(power_->of(needed)),
                           to_text(budget.value_or(Watts()))));
    return;
  }
  changes_.push_back({"workload.parallel", parse_yaml_argument(blank_.parallel, workload.at)});
  if (has_word(workload, "kind", "serving"))
    changes_.push_back(change_to("workload.instances", std::to_string(most)));
  try {
    estimate(lab.resolve(changes_), router);
  } catch (const Error& error) {
    drop(error.what());
  }
}

void PlanOption::drop(std::string reason) {
  candidates_ = {blank_};
  candidates_.front().reason = std::move(reason);
}

void PlanOption::estimate(const Node& resolved, Router& router) {
  Node smooth = resolved;
  Node& workload = *smooth.find("workload");
  if (read_model(*workload.find("model")).experts.count > 0) {
    workload.erase("dispatch");
    workload.erase("routing");
    set_at_path(workload, "routing", change_to("", "even").value);
  }
  const Scenario scenario = read_scenario(smooth);
  const Program& program = scenario.programs.front();
  const MemoryUse memory = program.memory.value_or(MemoryUse());
  if (!memory.fits())
    return drop(fmt::format("memory: a GPU needs {} and has {}", decimal_text(memory.total()),
                            decimal_text(memory.capacity)));
  if (!program.serving) {
    facts_ = program.facts;
    sequences_ =
        facts_.tokens / (has_word(workload, "phase", "train") || has_word(workload, "phase", "prefill")
                             ? static_cast<double>(read_whole_number(*workload.find("context"), 1, SIZE_MAX))
                             : 1);
    return rate_step(estimate_step(*scenario.platform, router, program, scenario.conditions));
  }
  serving_ = *program.serving;
  failures_ = scenario.conditions.events.gpus;
  std::vector<ServingResult::Step> steps = StepTable::grid_for(*serving_);
  for (ServingResult::Step& step : steps)
    step.time = estimate_step(*scenario.platform, router, serving_->step(step.point), scenario.conditions);
  serving_->step = nullptr;
  rate_serving(steps);
  candidates_.resize(1);
}

Candidate PlanOption::rated(std::size_t instances, Seconds busy, double requests, double tokens) const {
  Candidate candidate = blank_;
  candidate.status = Candidate::Status::pruned;
  candidate.instances = instances;
  candidate.gpus = instances * instance_gpus_;
  if (power_) candidate.power = power_->of((candidate.gpus + gpus_of_node_ - 1) / gpus_of_node_);
  const double gpu_seconds = static_cast<double>(candidate.gpus) * busy.value();
  candidate.gpu_seconds = gpu_seconds / std::max(1.0, requests);
  if (price_) candidate.cost = *price_ * gpu_seconds / 3600 / std::max(1.0, tokens) * 1e6;
  return candidate;
}

void PlanOption::rate_step(Seconds time) {
  candidates_ = {rated(1, time, sequences_, facts_.tokens)};
  candidates_.front().latency = time;
}

void PlanOption::rate_serving(const std::vector<ServingResult::Step>& steps) {
  if (!serving_) return;
  candidates_.clear();
  for (const std::size_t instances :
       instance_counts(std::min(serving_->instances, serving_->requests.size()))) {
    ServingResult served = serve(*serving_, instances, steps, failures_);
    Candidate& candidate = candidates_.emplace_back(
        rated(instances, served.span(), static_cast<double>(served.on_time), served.on_time_tokens));
    candidate.latency = served.total.p90;
    candidate.served = std::move(served);
  }
  std::ranges::stable_sort(candidates_, [&](const Candidate& one, const Candidate& other) {
    return ranks_before(one, other, goal_);
  });
}

void PlanOption::take_result(const Trial& trial) {
  if (!trial.succeeded()) return drop(trial.error);
  trial.run.serving ? rate_serving(trial.run.serving->steps) : rate_step(trial.run.time);
  for (Candidate& candidate : candidates_) {
    candidate.status =
        candidate.meets_deadline() ? Candidate::Status::meets_goal : Candidate::Status::misses_deadline;
    const Limit limit = candidate.served ? candidate.served->limit() : trial.run.limit;
    candidate.limit = limit.kind;
    candidate.is_calibrated = is_calibrated_for(*trial.platform, limit);
    candidate.error = errors_.at(candidate.is_calibrated ? 1 : 0);
  }
}

}  // namespace icsim
