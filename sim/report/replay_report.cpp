#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/workload_report.hpp"

namespace icsim {
namespace {

Json times_json(const RankTimes& times) {
  Json json;
  for (std::size_t i = 0; i < RankTimes::names.size(); ++i)
    json[std::string(RankTimes::names.at(i))] = times.parts.at(i);
  json["hidden_transfer"] = times.hidden_transfer;
  return json;
}

Json calls_json(const ReplayResult::Rank& rank) {
  Json json = Json::object();
  for (std::size_t i = 0; i < call_names.size(); ++i) {
    if (rank.calls.at(i) > 0) json[std::string(call_names.at(i))] = rank.calls.at(i);
  }
  return json;
}

Json stragglers_json(const ReplayResult& replay, const ReplayAccount& account) {
  Json json = Json::array();
  for (const std::size_t place : account.stragglers())
    json.push_back({{"rank", replay.ranks[place].rank}, {"caused_wait_s", account.ranks[place].caused_wait}});
  return json;
}

std::vector<Row> account_rows(const ReplayResult& replay, Seconds time) {
  static constexpr std::array<std::string_view, RankTimes::names.size()> names{
      "compute", "exposed transfer", "exposed, not simulated", "waiting for other ranks",
      "idle: the host's gaps"};
  std::vector<Row> rows{
      {replay.ranks.size() > 1 ? "The mean rank" : "Where it goes", "replayed", "recorded", "difference"}};
  // A part that is a difference of two times keeps their rounding, which is not worth printing.
  const auto shown = [&](Seconds part) { return part > time * 1e-9 ? part : Seconds(); };
  const auto add = [&](std::string_view name, Seconds replayed, std::optional<Seconds> recorded) {
    const Seconds before = shown(recorded.value_or(replayed));
    const Seconds gap = shown(std::max(replayed, before) - std::min(replayed, before));
    if (shown(replayed) + before > Seconds())
      rows.push_back({fmt::format("  {}", name), to_text(shown(replayed)), recorded ? to_text(before) : "-",
                      gap > Seconds() ? (replayed > before ? "+" : "-") + to_text(gap) : ""});
  };
  const RankTimes replayed = replay.replayed.mean();
  for (std::size_t i = 0; i < names.size(); ++i)
    add(names.at(i), replayed.parts.at(i),
        replay.recorded ? std::optional(replay.recorded->mean().parts.at(i)) : std::nullopt);
  add("all", time, replay.recorded_time);
  return rows;
}

std::string describe_contents(const ReplayResult::Rank& rank) {
  std::vector<std::string> calls;
  for (std::size_t i = 0; i < call_names.size(); ++i) {
    if (rank.calls.at(i) > 0)
      calls.push_back(
          fmt::format("{} {}", with_commas(static_cast<std::int64_t>(rank.calls.at(i))), call_names.at(i)));
  }
  return fmt::format("Rank {} has {} of compute kernels, and {}.", rank.rank, to_text(rank.compute),
                     calls.empty()
                         ? "no communication"
                         : fmt::format("{} with {} of input", fmt::join(calls, ", "), to_text(rank.bytes)));
}

std::string describe_stragglers(const ReplayResult& replay) {
  const std::vector<std::size_t> places = replay.replayed.stragglers();
  if (places.empty()) return "No rank stands out for keeping the others waiting in collectives.";
  const Seconds all = replay.replayed.mean().caused_wait * replay.ranks.size();
  std::vector<std::string> shares;
  for (const std::size_t place : places) {
    const Seconds caused = replay.replayed.ranks[place].caused_wait;
    shares.push_back(fmt::format("rank {} for {} ({} of all such waiting)", replay.ranks[place].rank,
                                 to_text(caused), percent(caused / all)));
  }
  return fmt::format("In collectives, the other ranks wait for the straggler {}.",
                     join_some(shares, 3, ", and for "));
}

}  // namespace

WorkloadReport report_replay(const ReplayResult& replay, Seconds time) {
  WorkloadReport report{account_rows(replay, time), {{"Trace", describe_contents(replay.ranks.front())}}};
  if (replay.ranks.size() > 1) report.findings.push_back({"Straggler", describe_stragglers(replay)});
  if (const Seconds hidden = replay.replayed.mean().hidden_transfer; hidden > time * 1e-9)
    report.findings.push_back({"Overlap", fmt::format("Compute hides {} of transfer.", to_text(hidden))});
  return report;
}

Json replay_json(const ReplayResult& replay) {
  Json trace{{"world_size", replay.world_size},
             {"is_partial", replay.ranks.size() < replay.world_size},
             {"is_sampled", replay.is_sampled},
             {"replayed_s", times_json(replay.replayed.mean())},
             {"recorded_s", replay.recorded ? times_json(replay.recorded->mean()) : Json()},
             {"stragglers", stragglers_json(replay, replay.replayed)}};
  for (std::size_t place = 0; place < replay.ranks.size(); ++place) {
    const ReplayResult::Rank& rank = replay.ranks[place];
    trace["ranks"].push_back(
        {{"rank", rank.rank},
         {"compute_s", rank.compute},
         {"collectives", calls_json(rank)},
         {"input_bytes", rank.bytes},
         {"unsized", rank.unsized},
         {"not_simulated_s", rank.not_simulated},
         {"caused_wait_s", replay.replayed.ranks[place].caused_wait},
         {"replayed_s", times_json(replay.replayed.ranks[place])},
         {"recorded_s", replay.recorded ? times_json(replay.recorded->ranks[place]) : Json()}});
  }
  return {{"recorded_s", or_null(replay.recorded_time)},
          {"collectives", calls_json(replay.ranks.front())},
          {"trace", std::move(trace)}};
}

}  // namespace icsim
