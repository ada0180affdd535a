#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/workload_report.hpp"

namespace icsim {
namespace {

Json spread_json(const Spread& spread) {
  return {{"mean", spread.mean},
          {"p50", spread.p50},
          {"p90", spread.p90},
          {"p99", spread.p99},
          {"max", spread.most}};
}

std::vector<Row> latency_rows(const ServingResult& served) {
  std::vector<Row> rows{{"Latency", "mean", "median", "90 %", "99 %", "most"}};
  for (const auto& [name, spread] : {std::pair{"  first token", served.first_token},
                                     {"  per token", served.per_token},
                                     {"  whole request", served.total}})
    rows.push_back({name, to_text(spread.mean), to_text(spread.p50), to_text(spread.p90), to_text(spread.p99),
                    to_text(spread.most)});
  return rows;
}

std::string describe_failures(const ServingResult& served) {
  std::vector<std::string> sentences;
  if (served.restarts > 0)
    sentences.push_back(
        fmt::format("{} lost work and had to start anew.", counted(served.restarts, "request")));
  if (served.unfinished > 0)
    sentences.push_back(
        fmt::format("{} never ended; such requests count as late, and the latencies leave them out.",
                    counted(served.unfinished, "request")));
  if (served.prefill_instances == 0 && served.instances > 1)
    sentences.emplace_back("A stopped instance's requests wait for it, since no other takes them over.");
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::vector<Finding> serving_findings(const ServingResult& served) {
  const std::optional<double> cost = served.gpu_seconds_per_request();
  const std::string each = cost ? fmt::format(", {:.4g} for each request on time", *cost) : "";
  std::vector<Finding> findings{
      {"On time", fmt::format("{} of {}, {}: the deadline is {}.",
                              with_commas(static_cast<std::int64_t>(served.on_time)),
                              counted(served.requests, "request"), percent(served.on_time_share()),
                              !served.meets_deadline ? "missed"
                              : served.memory.fits() ? "met"
                                                     : "met, had the model fitted")},
      {"Cost",
       fmt::format("{:.4g} GPU-seconds on {}{}.", served.gpu_seconds(), counted(served.gpus, "GPU"), each)},
      {"Rate",
       fmt::format("{} tokens a second, with a mean batch of {:.3g}.",
                   with_commas(std::llround(served.tokens / served.span().value())), served.mean_batch)},
      {"Memory", "With the longest request alone, " + describe_memory(served.memory)}};
  if (served.steady && served.steady->settles)
    findings.push_back(
        {"Steady",
         fmt::format(
             "Without the start and the drain, a user gets {:.1f} tokens a second, and a GPU makes {:.1f}.",
             served.tokens_a_second_for_user(), served.tokens_a_second_for_gpu())});
  if (const ServingResult::KvTransfers& kv = served.kv_transfers; kv.count > 0)
    findings.push_back({"KV caches", fmt::format("{} of {} took {} on average, and {} at the 99th "
                                                 "percentile. The prefill pool was busy {} of the time.",
                                                 counted(kv.count, "transfer"), decimal_text(kv.mean_size),
                                                 to_text(kv.time.mean), to_text(kv.time.p99),
                                                 percent(served.prefill_busy))});
  std::vector<std::string> delays;
  for (const auto& [victim, cause, lost] : served.delays)
    delays.push_back(fmt::format("{} lost {} to {}", victim, to_text(lost), cause));
  if (!delays.empty())
    findings.push_back({"Delays", fmt::format("On shared links, in all: {}.", join_some(delays, 4, "; "))});
  if (served.preemptions + served.kept_waiting > 0)
    findings.push_back({"Room", fmt::format("The KV cache was full: {} waited for room, and there {} {}.",
                                            counted(served.kept_waiting, "request"),
                                            served.preemptions == 1 ? "was" : "were",
                                            counted(served.preemptions, "preemption"))});
  if (served.restarts + served.unfinished > 0) findings.push_back({"Failures", describe_failures(served)});
  return findings;
}

}  // namespace

WorkloadReport report_serving(const ServingResult& served) {
  return {latency_rows(served), serving_findings(served)};
}

Json serving_json(const ServingResult& served) {
  Json json{{"instances", served.instances},
            {"gpus", served.gpus},
            {"requests", served.requests},
            {"on_time", served.on_time},
            {"on_time_share", served.on_time_share()},
            {"meets_deadline", served.meets_deadline},
            {"unfinished", served.unfinished},
            {"restarts", served.restarts},
            {"first_token_s", spread_json(served.first_token)},
            {"per_token_s", spread_json(served.per_token)},
            {"latency_s", spread_json(served.total)},
            {"tokens_per_s", served.tokens / served.span().value()},
            {"mean_batch", served.mean_batch},
            {"gpu_seconds", served.gpu_seconds()},
            {"gpu_seconds_per_request", or_null(served.gpu_seconds_per_request())},
            {"memory_bytes", served.memory.total()},
            {"fits", served.memory.fits()},
            {"preemptions", served.preemptions}};
  if (const std::optional<SteadyLoad>& steady = served.steady) {
    const double gpu_seconds = static_cast<double>(served.gpus) * steady->span.value();
    json["steady"] = {
        {"settles", steady->settles},
        {"span_s", steady->span},
        {"tokens_per_s", steady->settles ? Json(steady->tokens / steady->span.value()) : Json()},
        {"gpu_seconds_per_request",
         steady->settles && steady->on_time > 0 ? Json(gpu_seconds / steady->on_time) : Json()}};
  }
  if (served.prefill_instances > 0) {
    const ServingResult::KvTransfers& kv = served.kv_transfers;
    json["prefill"] = {{"instances", served.prefill_instances}, {"busy_share", served.prefill_busy}};
    json["kv_transfers"] = {
        {"count", kv.count}, {"mean_bytes", kv.mean_size}, {"time_s", spread_json(kv.time)}};
  }
  for (const auto& [victim, cause, lost] : served.delays)
    json["delays"].push_back({{"victim", victim}, {"cause", cause}, {"lost_s", lost}});
  return json;
}

Json serving_details_json(const ServingResult& served) {
  Json json;
  const auto if_reached = [](Seconds time) { return time < max_simulated_time ? Json(time) : Json(); };
  for (std::size_t i = 0; i < served.times.size(); ++i) {
    json["request_times"].push_back({{"first_token_s", if_reached(served.times[i].first_token)},
                                     {"finish_s", if_reached(served.times[i].finish)}});
    if (i < served.arrivals.size())
      json["request_times"].back()["arrival_s"] = if_reached(served.arrivals[i]);
  }
  for (const ServingResult::Step& step : served.steps)
    json["steps"].push_back({{"phase", step.point.is_prefill ? "prefill" : "decode"},
                             {"batch", step.point.batch},
                             {"context", step.point.context},
                             {"time_s", step.time},
                             {"count", step.weight}});
  json["load"] = Json::array();
  for (const auto& [end, waiting, decoding] : served.load)
    json["load"].push_back({{"end_s", end}, {"waiting", waiting}, {"decoding", decoding}});
  for (const ServingResult& other : served.tried) json["tried"].push_back(serving_json(other));
  return json;
}

}  // namespace icsim
