#include "icsim/report/result_json.hpp"

#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"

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
    root["kind"] = cause.root == use.channel                 ? "buffer"
                   : platform.channel(cause.root).is_drain() ? "drain"
                                                             : "backpressure";
    root["stall_s"] = cause.time;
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

Json step_json(const StepResult& step) {
  const auto compute = [&](ComputeKind kind) { return step.compute.at(static_cast<std::size_t>(kind)); };
  return {{"breakdown_s",
           {{"gemm", compute(ComputeKind::gemm)},
            {"attention", compute(ComputeKind::attention)},
            {"other_compute", compute(ComputeKind::other)},
            {"communication", step.communication},
            {"bubble", step.bubble}}},
          {"memory_bytes", step.memory.total()},
          {"fits", step.memory.fits()}};
}

}  // namespace

Json run_json(const Platform& platform, const RunResult& run) {
  Json json{{"description", run.description},
            {"fidelity", fidelity_names.at(static_cast<std::size_t>(run.fidelity))},
            {"time_s", run.time},
            {"textbook_s", run.textbook}};
  if (const std::optional<CollectiveResult>& collective = run.collective) {
    json.update({{"op", op_names.at(static_cast<std::size_t>(collective->op))},
                 {"ranks", collective->ranks},
                 {"size_bytes", collective->size},
                 {"algorithm", collective->algorithm},
                 {"algbw_bytes_per_s", collective->algbw},
                 {"busbw_bytes_per_s", collective->busbw}});
  }
  for (const Seconds finish : run.transfer_finishes) json["transfers"].push_back({{"finish_s", finish}});
  if (run.step) json.update(step_json(*run.step));
  json["critical_path_s"] = {{"compute", run.split[Activity::compute]},
                             {"startup", run.split[Activity::startup]},
                             {"wire", run.split[Activity::wire]},
                             {"credit_stall", run.split[Activity::stall]},
                             {"waiting", run.split[Activity::waiting]}};
  json["limit"] = {{"kind", limit_name(run.limit.kind)}, {"text", describe_limit(platform, run)}};
  if (run.limit.channel != no_index) json["limit"].update(ends_of(platform, run.limit.channel));
  json["buffers"] = describe_buffers(platform, run);
  json["links"] = Json::array();
  for (const ChannelUse& use : run.channels) {
    if (!platform.channel(use.channel).is_drain())
      json["links"].push_back(link_json(platform, use, run.time));
  }
  json["engine"] = {{"packet_hops", run.engine.packet_hops},
                    {"events", run.engine.events},
                    {"messages", run.engine.messages}};
  json["warnings"] = run.warnings;
  return json;
}

Json report_json(const RunReport& report) {
  Json json{{"version", 1}, {"scenario", report.scenario_name}, {"platform", report.platform.name()}};
  for (const RunResult& run : report.runs) json["runs"].push_back(run_json(report.platform, run));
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
