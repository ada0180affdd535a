#include "icsim/report/result_json.hpp"

#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/limit_text.hpp"
#include "icsim/report/link_records.hpp"
#include "icsim/report/stall_report.hpp"

namespace icsim {

Json ends_of(const Platform& platform, ChannelId id) {
  const Channel& channel = platform.channel(id);
  return {{"from", platform.device(channel.from).name}, {"to", platform.device(channel.to).name}};
}

namespace {

Json link_json(const Platform& platform, const ChannelUse& use, Seconds time) {
  const Channel& channel = platform.channel(use.channel);
  Json causes = Json::array();
  for (const StallCause& cause : use.causes) {
    Json root = ends_of(platform, cause.root);
    root["kind"] = kind_of_root(platform, cause.root, cause.root == use.channel);
    root["stall_s"] = cause.time;
    if (cause.is_feeding) root["only_feeds"] = true;
    causes.push_back(std::move(root));
  }
  Json link = ends_of(platform, use.channel);
  link.update({{"type", channel.spec->type},
               {"count", channel.count},
               {"payload_bytes", use.payload},
               {"busy_s", use.busy},
               {"credit_stall_s", use.stalled},
               {"idle_s", std::max(Seconds(), time - use.busy - use.stalled)},
               {"bdp_bytes", channel.bdp()},
               {"buffer_bytes", or_null(channel.buffer)},
               {"peak_buffer_bytes", use.peak_buffered},
               {"peak_in_flight_bytes", use.peak_in_flight},
               {"stall_roots", causes}});
  return link;
}

Json relief_json(const Platform& platform, const RunResult& run, const Relief& relief) {
  const Limit& limit = relief.limit;
  Json json{{"kind", limit_name(limit.kind)}, {"text", describe_limit(platform, run, limit)}};
  if (limit.channel != no_index) json.update(ends_of(platform, limit.channel));
  if (limit.device != no_index) json["device"] = platform.device(limit.device).name;
  json.update({{"set", relief.set.empty() ? Json() : Json(relief.set)},
               {"basis", relief.is_measured ? "measured" : "inferred"},
               {"saved_s", relief.is_measured ? Json(relief.saving) : Json()}});
  return json;
}

Json limit_json(const Platform& platform, const RunResult& run) {
  if (run.limit.kind == Limit::Kind::none || run.reliefs.empty())
    return relief_json(platform, run, {run.limit});
  Json json = relief_json(platform, run, run.reliefs.front());
  json["relief"] = describe_relief(run);
  if (const Relief* next = best_with_set(run); next != nullptr && run.reliefs.front().set.empty())
    json["next"] = relief_json(platform, run, *next);
  return json;
}

}  // namespace

Json run_json(const Platform& platform, const RunResult& run, bool lists_all_links) {
  Json json{{"description", run.description},
            {"fidelity", fidelity_names.at(static_cast<std::size_t>(run.fidelity))},
            {"stack", name_of(run.stack)},
            {"time_s", run.time},
            {"textbook_s", run.textbook}};
  if (run.stack != Stack::ideal) json["launch"] = name_of(run.launch);
  if (const std::optional<CollectiveResult>& collective = run.collective) {
    json.update({{"op", name_of(collective->op)},
                 {"ranks", collective->ranks},
                 {"size_bytes", collective->size},
                 {"algorithm", collective->algorithm},
                 {"channels", collective->channels},
                 {"algbw_bytes_per_s", collective->algbw},
                 {"busbw_bytes_per_s", collective->busbw}});
    if (collective->protocol) json["protocol"] = name_of(*collective->protocol);
  }
  for (const TransferResult& transfer : run.transfers)
    json["transfers"].push_back({{"finish_s", transfer.finish}, {"path", transfer.path}});
  for (const PartResult& part : run.parts) {
    json["workloads"].push_back({{"name", part.name}, {"start_s", part.start}, {"finish_s", part.finish}});
    if (part.replay) json["workloads"].back().update(replay_json(*part.replay));
    if (!part.serving) continue;
    json["workloads"].back().update(serving_json(*part.serving));
    json["workloads"].back().update(serving_details_json(*part.serving));
  }
  if (run.step) json.update(step_json(run, *run.step));
  if (run.replay) json.update(replay_json(*run.replay));
  if (run.serving) {
    json.update(serving_json(*run.serving));
    json.update(serving_details_json(*run.serving));
  }
  if (const std::optional<RewiringResult>& rewiring = run.rewiring)
    json["rewiring"] = {{"outage_s", rewiring->outage},
                        {"before_s", rewiring->before},
                        {"after_s", rewiring->after},
                        {"break_even_runs", or_null(rewiring->break_even())}};
  json["critical_path_s"] = {{"compute", run.split[Activity::compute]},
                             {"startup", run.split[Activity::startup]},
                             {"wire", run.split[Activity::wire]},
                             {"credit_stall", run.split[Activity::stall]},
                             {"waiting", run.split[Activity::waiting]}};
  json["stalls"] = stalls_json(platform, run, lists_all_links);
  json["limit"] = limit_json(platform, run);
  json["buffers"] = describe_buffers(platform, run);
  for (const Finding& finding : more_findings(platform, run))
    json["findings"].push_back({{"topic", finding.topic}, {"text", finding.text}});
  for (const Victim& victim : run.victims)
    json["victims"].push_back(
        {{"task", victim.task}, {"lost_s", victim.lost}, {"root", ends_of(platform, victim.root)}});
  if (const std::optional<PathResult>& path = run.path) {
    json["path"] = {{"from", platform.device(path->from).name},
                    {"to", platform.device(path->to).name},
                    {"fast", path->fast},
                    {"slow", path->slow},
                    {"crossover_bytes", path->crossover_bytes}};
  }
  json["links"] = Json::array();
  for (const LinkRecord& record : link_records(platform, run, lists_all_links)) {
    json["links"].push_back(link_json(platform, *record.use, run.time));
    if (record.represents > 0) json["links"].back()["represents"] = record.represents;
  }
  json["engine"] = {{"packet_hops", run.engine.packet_hops},
                    {"events", run.engine.events},
                    {"messages", run.engine.messages},
                    {"shortcuts",
                     {{"skips", run.engine.skips},
                      {"rounds_reused", run.engine.rounds_reused},
                      {"parts_folded", run.engine.parts_folded},
                      {"parts_in_trains", run.engine.parts_in_trains},
                      {"parts_as_fluid", run.engine.parts_as_fluid},
                      {"parts_by_rates", run.engine.parts_by_rates},
                      {"parts_by_packets", run.engine.parts_by_packets},
                      {"parts_lumped", run.engine.parts_lumped},
                      {"parts_by_quotient", run.engine.parts_by_quotient}}},
                    {"approximate", run.approximate}};
  json["warnings"] = run.warnings;
  if (!run.notes.empty()) json["notes"] = run.notes;
  return json;
}

Json report_json(const RunReport& report) {
  Json json{{"version", 1}, {"scenario", report.scenario_name}, {"platform", report.platform.name()}};
  for (const RunResult& run : report.runs)
    json["runs"].push_back(run_json(report.platform, run, report.lists_all_links));
  for (const WhatIf& what_if : report.what_ifs) {
    json["what_if"].push_back({{"change", what_if.change},
                               {"set", what_if.assignment},
                               {"time_s", what_if.time},
                               {"saved_s", what_if.saved}});
  }
  return json;
}

std::string result_json(const RunReport& report) { return dump(report_json(report), 2) + '\n'; }

}  // namespace icsim
