#include "icsim/study/plan_option.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/engine/estimate.hpp"
#include "icsim/serving/sizing.hpp"

namespace icsim {
namespace {

/// These follow the held-out errors in docs/accuracy.md: of a decode step, of the time for each token of
/// served requests, and of the throughput of disaggregated ones. A calibrated machine is assumed to have half
/// as much. Under the ideal stack, the error is that of the shortcuts.
double model_error(const Candidate& candidate, Stack stack) {
  const double error = !candidate.served ? 0.07 : candidate.prefill_layout.empty() ? 0.073 : 0.173;
  return stack == Stack::ideal ? 0.01 : candidate.is_calibrated ? error / 2 : error;
}

/// Multiplies the number of requests of a drawn load by `times`, within limits, since such a load stands for
/// one that goes on.
Changes lengthened(Changes changes, const Node& workload, std::size_t times) {
  constexpr std::size_t least_count = 200;
  constexpr std::size_t most_added = 200'000;
  const Node* requests = workload.find("requests");
  const auto has = [&](const char* key) { return requests != nullptr && requests->find(key) != nullptr; };
  if (!has("output") || !has("count") || !(has("rate") || has("concurrency"))) return changes;
  const std::size_t count = read_whole_number(*requests->find("count"), 1, SIZE_MAX);
  return with(
      std::move(changes),
      change_to("workload.requests.count",
                std::to_string(std::max(count, std::min(std::max(count, least_count) * times, most_added)))));
}

Override first_gpus(const Platform& platform, std::size_t count) {
  Override change = change_to("workload.gpus", {});
  change.value.kind = Node::Kind::list;
  for (const DeviceId gpu : std::span(platform.gpus()).first(count))
    change.value.children.push_back(
        {.kind = Node::Kind::scalar, .text = platform.device(gpu).name, .at = change.value.at});
  return change;
}

/// Says whether the part of a platform that limits a run has been measured. With no such part, kernels and
/// collectives both must have been.
bool is_calibrated_for(const Platform& platform, const Limit& limit) {
  using enum Limit::Kind;
  using Measured = CalibrationRecord::Part;
  const auto has = [&](Measured part) { return platform.calibration().parts.contains(part); };
  if (limit.kind == flops || limit.kind == memory_bandwidth || limit.kind == kernels)
    return has(Measured::compute);
  if (limit.kind == latency || limit.kind == channels) return has(Measured::collectives);
  if (limit.kind == bandwidth && limit.channel != no_index)
    return has(platform.channel(limit.channel).spec->type == "network" ? Measured::network : Measured::links);
  return has(Measured::compute) && has(Measured::collectives);
}

/// Writes a layout as YAML. The text is laid over the scenario's own map, and so names every key that either
/// of them sets.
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
    const double late = each.served ? -each.served->on_time_share() : 0;
    // More instances often leave the latency unchanged. The score is narrowed to a float so that rounding
    // errors do not decide then.
    const auto score = static_cast<float>(each.meets_deadline() ? each.score(goal) : each.latency.value());
    return std::tuple(each.status, !each.meets_deadline(), each.meets_deadline() ? 0 : late, score,
                      each.gpus);
  };
  return key_of(one) < key_of(other);
}

PlanOption::PlanOption(const TrialRunner& runner, const PlanSetup& setup, const PlanSetup::Site& site,
                       const Scenario& base, Parallel layout, const Node& workload, Router& router)
    : PlanOption({}, runner, setup, site, base, layout, workload, router) {
  take_samples(sample());
}

PlanOption::PlanOption(Unsampled /*tag*/, const TrialRunner& runner, const PlanSetup& setup,
                       const PlanSetup::Site& site, const Scenario& base, Parallel layout,
                       const Node& workload, Router& router)
    : goal_(setup.goal),
      price_(site.price),
      given_error_(setup.error),
      stack_(base.conditions.stack),
      may_disaggregate_(setup.disaggregate != PlanSetup::Disaggregate::never),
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
  usable_gpus_ = nodes * gpus_of_node_;
  blank_ = {.platform = platform.name(),
            .layout = layout.text(),
            .parallel = parallel_yaml(layout, workload.find("parallel")),
            .gpus = instance_gpus_};
  set_error(platform, {}, blank_);
  const Node* pool = workload.find("prefill");
  blank_.drops_prefill = pool != nullptr && pool->is_map();
  // Should it become a prefill pool, its layout is laid over that of the scenario's own.
  prefill_parallel_ = parallel_yaml(layout, pool != nullptr ? pool->find("parallel") : nullptr);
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
  if (has_word(workload, "kind", "serving")) {
    changes_.push_back(change_to("workload.instances", "fewest"));
    if (nodes < platform.nodes()) changes_.push_back(first_gpus(platform, usable_gpus_));
    if (blank_.drops_prefill) changes_.push_back(change_to("workload.prefill", "none"));
  }
  try {
    estimate(runner.resolve(lengthened(changes_, workload, 3)), router);
    blank_.is_lengthened = !lengthened({}, workload, 1).empty();
    changes_ = lengthened(changes_, workload, 15);
  } catch (const Error& error) {
    drop(error.what());
  }
}

std::optional<PlanOption> PlanOption::disaggregated(const PlanOption& decode, const PlanOption& prefill) {
  if (!decode.as_decode_pool_ || !prefill.as_prefill_pool_) return std::nullopt;
  ServingResult both = *decode.as_decode_pool_;
  both.gpus += prefill.as_prefill_pool_->gpus;
  both.prefill_instances = prefill.as_prefill_pool_->instances;
  both.total.p90 += prefill.as_prefill_pool_->total.mean;
  if (both.gpus > decode.usable_gpus_) return std::nullopt;
  PlanOption option = decode;
  option.blank_.prefill_layout = prefill.blank_.layout;
  option.blank_.prefill_parallel = prefill.prefill_parallel_;
  option.changes_ =
      with(option.changes_,
           {"workload.prefill",
            parse_yaml_argument(fmt::format("{{instances: fewest, parallel: {}}}", prefill.prefill_parallel_),
                                decode.changes_.back().value.at)});
  option.rate_served({both});
  return option;
}

void PlanOption::set_error(const Platform& platform, const Limit& limit, Candidate& candidate) const {
  candidate.is_calibrated = is_calibrated_for(platform, limit);
  candidate.error = given_error_.value_or(model_error(candidate, stack_));
}

void PlanOption::drop(std::string reason) {
  candidates_ = {blank_};
  candidates_.front().reason = std::move(reason);
}

void PlanOption::estimate(const Node& resolved, Router& router) {
  Node smooth = resolved;
  Node& workload = *smooth.find("workload");
  // An estimate uses even routing, which is cheap. A serving workload needs no such change, since its draws
  // are pooled.
  if (!has_word(workload, "kind", "serving") && read_model(*workload.find("model")).experts.count > 0) {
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
  unsampled_ = scenario;
  candidates_ = {blank_};
  candidates_.front().status = Candidate::Status::pruned;
}

/// Estimates a serving option. The result's `serving` has the samples of a single pool that both prefills and
/// decodes. Its two parts have the smallest decode pool and the smallest prefill pool.
RunResult PlanOption::sample() const {
  using enum ServingPool::Role;
  if (!unsampled_) return {};
  const Program& program = unsampled_->programs.front();
  const Serving& served = *program.serving;
  RunResult samples;
  try {
    serving::ServingRuns runs(*unsampled_->platform, program, unsampled_->conditions, {}, true);
    samples.serving = ServingResult{.tried = serving::sample_pool(runs, served, both)};
    const auto has_prompt = [](const ServedRequest& request) { return request.prompt > 0; };
    if (!may_disaggregate_ || instance_gpus_ == usable_gpus_ ||
        std::ranges::none_of(served.requests, has_prompt))
      return samples;
    const ServingResult decoding = serving::leanest(serving::sample_pool(runs, served, decode));
    const ServingResult prefilling =
        serving::leanest(serving::sample_pool(runs, served, prefill, serving::requests_a_second(decoding)));
    for (const ServingResult& pool : {decoding, prefilling})
      samples.parts.push_back({.serving = pool.is_sustainable() ? std::optional(pool) : std::nullopt});
  } catch (const Error& error) {
    return {.description = error.what()};
  }
  return samples;
}

void PlanOption::take_samples(const RunResult& samples) {
  if (!std::exchange(unsampled_, std::nullopt)) return;
  if (!samples.serving) return drop(samples.description);
  rate_served(samples.serving->tried);
  candidates_.resize(1);
  if (samples.parts.empty()) return;
  as_decode_pool_ = samples.parts.front().serving;
  as_prefill_pool_ = samples.parts.back().serving;
}

Candidate PlanOption::rated(std::size_t gpus, Seconds busy, double requests, double tokens) const {
  Candidate candidate = blank_;
  candidate.status = Candidate::Status::pruned;
  candidate.gpus = gpus;
  if (power_) candidate.power = power_->of((candidate.gpus + gpus_of_node_ - 1) / gpus_of_node_);
  const double gpu_seconds = static_cast<double>(candidate.gpus) * busy.value();
  candidate.gpu_seconds = gpu_seconds / std::max(1.0, requests);
  if (price_) candidate.cost = *price_ * gpu_seconds / 3600 / std::max(1.0, tokens) * 1e6;
  return candidate;
}

void PlanOption::rate_step(Seconds time) {
  candidates_ = {rated(instance_gpus_, time, sequences_, facts_.tokens)};
  candidates_.front().latency = time;
}

void PlanOption::rate_served(const std::vector<ServingResult>& results) {
  candidates_.clear();
  for (const ServingResult& served : results) {
    const SteadyLoad counts = served.priced();
    Candidate& candidate =
        candidates_.emplace_back(rated(served.gpus, counts.span, counts.on_time, counts.on_time_tokens));
    candidate.instances = served.instances;
    candidate.latency = served.total.p90;
    candidate.served = served;
  }
  std::ranges::stable_sort(candidates_, [&](const Candidate& one, const Candidate& other) {
    return ranks_before(one, other, goal_);
  });
}

void PlanOption::take_result(const Trial& trial) {
  if (!trial.succeeded()) return drop(trial.error);
  trial.run.serving ? rate_served(trial.run.serving->tried) : rate_step(trial.run.time);
  for (Candidate& candidate : candidates_) {
    candidate.status =
        candidate.meets_deadline() ? Candidate::Status::meets_goal : Candidate::Status::misses_deadline;
    const Limit limit = candidate.served ? candidate.served->limit() : trial.run.limit;
    candidate.limit = limit.kind;
    set_error(*trial.platform, limit, candidate);
    if (candidate.served && candidate.served->steady && !candidate.served->steady->settles)
      candidate.reason = "the load never settles";
  }
}

}  // namespace icsim
