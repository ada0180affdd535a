#include <algorithm>

#include "icsim/report/findings.hpp"
#include "icsim/report/page_frame.hpp"
#include "icsim/report/pages.hpp"
#include "icsim/report/workload_report.hpp"

namespace icsim {
namespace {

/// Beyond this a picture of the whole is a blur, so it shows the devices of the worst links.
constexpr std::size_t most_devices_drawn = 96;

/// Arrays, with times in picoseconds: keys and decimals would triple the size of the page.
Json spans_json(const std::vector<Span>& spans) {
  Json rows = Json::array();
  const auto index = [](std::size_t value) { return value == no_index ? Json() : Json(value); };
  for (const Span& span : spans) {
    Json parts = Json::array();
    for (const Seconds part : span.split.parts) parts.push_back(to_picoseconds(part));
    rows.push_back({to_picoseconds(span.start), to_picoseconds(span.end), parts, index(span.task),
                    index(span.stall_root), span.in_flight, span.buffered, span.merged});
  }
  return rows;
}

Json timeline_json(const Platform& platform, const RunResult& run) {
  Json json{{"gpus", Json::array()},
            {"links", Json::array()},
            {"tasks", run.task_labels},
            {"roots", Json::object()},
            {"note", describe_summarising(run)},
            {"excerpt", run.excerpt_name},
            {"excerpt_end_s", run.excerpt_end}};
  for (const GpuTrack& track : run.gpus)
    json["gpus"].push_back(
        {{"name", platform.device(track.device).name}, {"spans", spans_json(track.spans)}});
  for (const ChannelUse* use : run.worst_drawn_channels()) {
    const Channel& channel = platform.channel(use->channel);
    json["links"].push_back({{"name", platform.channel_name(use->channel)},
                             {"channel", use->channel},
                             {"bdp_bytes", channel.bdp()},
                             {"buffer_bytes", or_null(channel.buffer)},
                             {"spans", spans_json(use->spans)}});
    for (const Span& span : use->spans) {
      if (span.stall_root != no_index)
        json["roots"][std::to_string(span.stall_root)] = platform.channel_name(span.stall_root);
    }
  }
  return json;
}

std::vector<bool> devices_to_draw(const Platform& platform, const RunResult& run) {
  const bool all_fit = platform.devices().size() <= most_devices_drawn;
  std::vector<bool> drawn(platform.devices().size(), all_fit);
  std::size_t count = 0;
  // So many channels join at least that many devices, unless some run in parallel.
  constexpr std::size_t enough = most_devices_drawn * most_devices_drawn;
  for (const ChannelUse* use : run.worst_channels([](const ChannelUse& /*use*/) { return true; }, enough)) {
    if (all_fit || count >= most_devices_drawn) break;
    for (const DeviceId id : {platform.channel(use->channel).from, platform.channel(use->channel).to}) {
      count += drawn[id] ? 0 : 1;
      drawn[id] = true;
    }
  }
  return drawn;
}

Json topology_json(const Platform& platform, const RunResult& run) {
  const std::vector<bool> drawn = devices_to_draw(platform, run);
  Json json{{"devices", Json::array()}, {"links", Json::array()}, {"all_devices", platform.devices().size()}};
  for (DeviceId id = 0; id < drawn.size(); ++id) {
    const Device& device = platform.device(id);
    if (drawn[id])
      json["devices"].push_back({{"id", id},
                                 {"name", device.name},
                                 {"kind", device_kind_names.at(static_cast<std::size_t>(device.kind))}});
  }
  for (ChannelId id = 0; id < platform.links().size() * 2; id += 2) {
    const Channel& channel = platform.channel(id);
    if (!drawn[channel.from] || !drawn[channel.to]) continue;
    Json ways = Json::array();
    for (const ChannelId way : {id, Platform::opposite(id)}) {
      const ChannelUse* use = run.use_of(way);
      ways.push_back({{"name", platform.channel_name(way)},
                      {"busy", use != nullptr ? use->busy / run.time : 0},
                      {"stalled", use != nullptr ? use->held_up() / run.time : 0},
                      {"feeding", use != nullptr ? (use->stalled - use->held_up()) / run.time : 0}});
    }
    json["links"].push_back({{"a", channel.from},
                             {"b", channel.to},
                             {"type", channel.spec->type},
                             {"count", channel.count},
                             {"ways", ways}});
  }
  return json;
}

}  // namespace

std::string run_page(const RunReport& report, const Node& inputs) {
  const RunResult& run = report.runs.back();
  Json data = report_json(report);
  for (std::size_t i = 0; i + 1 < report.runs.size(); ++i) data["runs"][i].erase("links");
  const WorkloadReport workload = report_workload(run);
  data["workload_table"] = workload.table;
  for (const Finding& finding : workload.findings)
    data["workload_findings"].push_back({finding.topic, finding.text});
  data["timeline"] = timeline_json(report.platform, run);
  data["topology"] = topology_json(report.platform, run);
  return frame_page(std::move(data), inputs, {"timeline.js", "topology.js", "run.js"});
}

}  // namespace icsim
