#include "icsim/report/platform_report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "icsim/core/text.hpp"
#include "icsim/platform/bisection.hpp"
#include "icsim/platform/inventory.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/router.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"
#include "icsim/report/platform_limits.hpp"
#include "icsim/report/table.hpp"

namespace icsim {
namespace {

std::string size_or_unbounded(const std::optional<Bytes>& size) {
  return size ? to_text(*size) : "unbounded";
}

std::string rate_table(const Platform& platform) {
  std::vector<Row> rows{
      {"type", "raw", "one-way", "payload", "two-way", "packet", "latency"},
      {"", "before coding", "after coding", "after headers", "both directions", "data + header", "one way"}};
  std::vector<LinkSpec> specs = platform.link_types();
  for (const ChannelClass& like : channel_classes(platform))
    specs.push_back(*platform.channel(like.example).spec);
  for (const LinkSpec& spec : specs) {
    const Row row{spec.type,
                  to_text(spec.raw_rate),
                  to_text(spec.bandwidth),
                  to_text(spec.payload_rate()),
                  to_text(spec.bandwidth * 2),
                  fmt::format("{} + {} B", spec.format.payload.value(), spec.format.header.value()),
                  to_text(spec.latency)};
    if (std::ranges::find(rows, row) == rows.end()) rows.push_back(row);
  }
  return format_table(rows, "lrrrrrr");
}

std::string credit_table(const Platform& platform) {
  std::vector<Row> rows{{"type", "like", "sub-links", "round trip", "BDP", "buffer", "buffer / BDP"}};
  for (const ChannelClass& like : channel_classes(platform)) {
    const Channel& channel = platform.channel(like.example);
    rows.push_back({channel.spec->type, platform.channel_name(like.example), std::to_string(like.sub_links),
                    to_text(channel.round_trip), to_text(channel.bdp()), size_or_unbounded(channel.buffer),
                    channel.buffer ? fmt::format("{:.2f}", *channel.buffer / channel.bdp()) : ""});
  }
  return format_table(rows, "llrrrrr");
}

std::string port_table(const Platform& platform) {
  std::vector<Row> rows{{"device", "type", "ports used", "one-way", "payload", "two-way", "all buffers"}};
  for (const DeviceClass& like : device_classes(platform)) {
    std::string name = name_devices(platform, like.members);
    std::string memory = size_or_unbounded(like.buffer_memory);
    if (like.ports.empty()) rows.push_back({name, "", "0"});
    for (const PortUse& use : like.ports) {
      rows.push_back({std::exchange(name, ""), use.type,
                      use.ports ? fmt::format("{} of {}", use.links, *use.ports) : std::to_string(use.links),
                      to_text(use.one_way), to_text(use.payload), to_text(use.one_way * 2),
                      std::exchange(memory, "")});
    }
  }
  return format_table(rows, "llrrrrr");
}

std::vector<std::string> assumptions(const Platform& platform) {
  std::vector<std::string> assumed;
  const auto add = [&](const std::string& owner, const std::vector<std::string>& keys) {
    if (!keys.empty()) assumed.push_back(fmt::format("{} ({})", owner, join_some(keys, keys.size())));
  };
  for (const LinkSpec& type : platform.link_types()) add(type.type, type.assumed);
  std::map<std::tuple<int, std::string_view, std::vector<std::string>>, std::vector<DeviceId>> by_entry;
  for (DeviceId id = 0; id < platform.devices().size(); ++id)
    by_entry[{platform.device(id).at.line, name_without_number(platform.device(id).name),
              platform.device(id).assumed}]
        .push_back(id);
  for (const auto& [entry, ids] : by_entry) add(name_devices(platform, ids), std::get<2>(entry));
  return assumed;
}

std::string taper_table(const Platform& platform, const std::vector<Taper>& all) {
  std::vector<Row> rows{{"switch", "down", "up", "oversubscription", "up for each link down"}};
  for (const Taper& taper : all) {
    rows.push_back({name_devices(platform, taper.switches), to_text(taper.down), to_text(taper.up),
                    fmt::format("{:.3g}:1", taper.oversubscription()), to_text(taper.up / taper.down_links)});
  }
  return format_table(rows, "lrrrr");
}

std::optional<PathCrossover> first_pair_crossover(const Platform& platform) {
  if (platform.gpus().size() < 2) return std::nullopt;
  return path_crossover(platform, Router(platform).between(platform.gpus()[0], platform.gpus()[1]),
                        SoftwareCost::paid);
}

std::string fabric_text(const Platform& platform) {
  const std::vector<Taper> all = tapers(platform);
  std::string text =
      all.empty() ? "" : "\nTowards the GPUs and away from them (one way)\n" + taper_table(platform, all);
  if (platform.gpus().size() < 2) return text;
  const Rate bisection = bisection_bandwidth(platform);
  text +=
      '\n' +
      labelled(
          "Bisection",
          fmt::format(
              "{} one way, {} for each GPU of one half. Oversubscription between switches is {:.3g}:1.",
              to_text(bisection), to_text(bisection * 2 / platform.gpus().size()), oversubscription(all)));
  if (const std::optional<Torus>& torus = platform.torus())
    text += labelled("Torus", fmt::format("{}, routed in dimension order.", fmt::join(torus->shape, " x ")));
  if (const std::optional<PathCrossover> crossover = first_pair_crossover(platform)) {
    text += labelled("Path", "Between the first two GPUs, " +
                                 describe_crossover(crossover->fast, crossover->slow, crossover->bytes));
  }
  return text;
}

void add_fabric_json(const Platform& platform, Json& json) {
  const std::vector<Taper> all = tapers(platform);
  json.update({{"bisection_bytes_per_s", bisection_bandwidth(platform)},
               {"oversubscription", oversubscription(all)},
               {"tapers", Json::array()}});
  for (const Taper& taper : all) {
    json["tapers"].push_back({{"switches", name_devices(platform, taper.switches)},
                              {"down_bytes_per_s", taper.down},
                              {"up_bytes_per_s", taper.up},
                              {"oversubscription", taper.oversubscription()}});
  }
  if (const std::optional<PathCrossover> crossover = first_pair_crossover(platform)) {
    json["path"] = {
        {"fast", crossover->fast}, {"slow", crossover->slow}, {"crossover_bytes", crossover->bytes}};
  }
}

PortUse nvlinks_of_first_gpu(const Platform& platform) {
  if (platform.gpus().empty()) return {};
  const std::vector<PortUse> uses = port_use(platform, platform.gpus().front());
  const auto nvlinks = std::ranges::find(uses, "nvlink", &PortUse::type);
  return nvlinks != uses.end() ? *nvlinks : PortUse();
}

Json channel_class_json(const Platform& platform, const ChannelClass& like) {
  const Channel& channel = platform.channel(like.example);
  const LinkSpec& spec = *channel.spec;
  return {{"type", spec.type},
          {"like", platform.channel_name(like.example)},
          {"sub_links", like.sub_links},
          {"raw_bytes_per_s", spec.raw_rate},
          {"one_way_bytes_per_s", spec.bandwidth},
          {"payload_bytes_per_s", spec.payload_rate()},
          {"two_way_bytes_per_s", spec.bandwidth * 2},
          {"payload_bytes", spec.format.payload},
          {"header_bytes", spec.format.header},
          {"latency_s", spec.latency},
          {"round_trip_s", channel.round_trip},
          {"bdp_bytes", channel.bdp()},
          {"buffer_bytes", or_null(channel.buffer)}};
}

Json device_class_json(const Platform& platform, const DeviceClass& like) {
  Json ports = Json::array();
  for (const PortUse& use : like.ports) {
    ports.push_back({{"type", use.type},
                     {"links", use.links},
                     {"ports", or_null(use.ports)},
                     {"one_way_bytes_per_s", use.one_way},
                     {"payload_bytes_per_s", use.payload},
                     {"two_way_bytes_per_s", use.one_way * 2}});
  }
  return {
      {"devices", name_devices(platform, like.members)},
      {"count", like.members.size()},
      {"kind", device_kind_names.at(static_cast<std::size_t>(platform.device(like.members.front()).kind))},
      {"ports", ports},
      {"buffer_memory_bytes", or_null(like.buffer_memory)}};
}

}  // namespace

std::string platform_text(const Platform& platform) {
  std::string text = fmt::format(
      "{}: {}, {}, {}, {}, {}\n", platform.name(), counted(platform.nodes(), "node"),
      counted(platform.gpus().size(), "GPU"), counted(platform.count_of(DeviceKind::packet_switch), "switch"),
      counted(platform.count_of(DeviceKind::cpu), "CPU"), counted(platform.count_of(DeviceKind::nic), "NIC"));
  text += "\nOne link (one direction, except two-way)\n" + rate_table(platform);
  text += "\nCredit loop of one sub-link (BDP = one-way rate x round trip)\n" + credit_table(platform);
  text += "\nOne device (all its links of a type)\n" + port_table(platform) + fabric_text(platform);
  for (const Finding& finding : limit_findings(platform)) text += labelled(finding.topic, finding.text);
  const std::vector<std::string> assumed = assumptions(platform);
  return assumed.empty() ? text : text + labelled("Assumed", join_some(assumed, 20) + '.');
}

std::string platform_json(const Platform& platform) {
  const PortUse nvlinks = nvlinks_of_first_gpu(platform);
  Json json{{"version", 1},
            {"name", platform.name()},
            {"nodes", platform.nodes()},
            {"gpus", platform.gpus().size()},
            {"nics", platform.count_of(DeviceKind::nic)},
            {"switches", platform.count_of(DeviceKind::packet_switch)},
            {"cpus", platform.count_of(DeviceKind::cpu)},
            {"nvlinks_per_gpu", nvlinks.links},
            {"nvlink_bytes_per_s", nvlinks.one_way},
            {"link_classes", Json::array()},
            {"device_classes", Json::array()},
            {"assumed", assumptions(platform)}};
  for (const ChannelClass& like : channel_classes(platform))
    json["link_classes"].push_back(channel_class_json(platform, like));
  for (const DeviceClass& like : device_classes(platform))
    json["device_classes"].push_back(device_class_json(platform, like));
  add_fabric_json(platform, json);
  json.update(limits_json(platform));
  return dump(json, 2) + '\n';
}

}  // namespace icsim
