#include "icsim/study/calibrated_file.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/study/fit_parameters.hpp"

namespace icsim {
namespace {

std::string quoted(const std::string& text) {
  return to_yaml({.kind = Node::Kind::scalar, .text = text}, true);
}

std::string provenance(const FittedValue& fitted) {
  return fmt::format(
      "# was {}; 95 %: {}; fitted to {}", fitted.text(fitted.before), fitted.interval_text(),
      fitted.sources.empty() ? "the curves as a bound" : printable(join_some(fitted.sources, 3)));
}

/// Writes the links with a duplex rate. That rate belongs to the links into the CPUs, and not to the NICs'
/// links of the same type.
std::string duplex_links(const FittedValue& duplex, const Platform& platform) {
  std::string text = fmt::format("links:   {}\n", provenance(duplex));
  for (const Link* link : host_links(platform)) {
    const auto type = std::ranges::find(platform.link_types(), link->spec->type, &LinkSpec::type);
    const std::string own_rate = type->bandwidth == link->spec->bandwidth
                                     ? ""
                                     : ", bandwidth: " + duplex.text(link->spec->bandwidth.value());
    text += fmt::format("  - {{between: [{}, {}], type: {}, count: {}{}, duplex_bandwidth: {}}}\n",
                        quoted(platform.device(link->a).name), quoted(platform.device(link->b).name),
                        quoted(type->type), link->count, own_rate, duplex.text(duplex.value));
  }
  return text;
}

using Lines = std::map<std::vector<std::string>, std::string>;

/// Sets a key of every device of a kind, as one range where their names allow it.
void add_to_devices(const Platform& platform, DeviceKind kind, const std::string& key,
                    const std::string& value, Lines& lines) {
  std::vector<std::string> names;
  bool is_range = true;
  for (const Device& device : platform.devices()) {
    if (device.kind != kind) continue;
    names.push_back(device.name);
    is_range =
        is_range && device.name == fmt::format("{}{}", name_without_number(names.front()), names.size() - 1);
  }
  if (is_range && names.size() > 1) names = {fmt::format("{}..{}", names.front(), names.size() - 1)};
  for (const std::string& name : names) lines[{"devices", name, key}] = value;
}

/// A key of the base cannot be taken away, so a format that the product lacks gets the rate of 16 bits.
void add_product(const GpuProduct& product, const Platform& platform, Lines& lines) {
  const Device& gpu = platform.device(platform.gpus().front());
  if (gpu.known_as == product.key) return;
  const auto add = [&](const std::string& key, const std::string& value) {
    add_to_devices(platform, DeviceKind::gpu, key, value, lines);
  };
  add("product", product.key);
  if (gpu.flops_8bit) add("flops_8bit", product.figures.find("flops_16bit")->text);
  if (gpu.flops_4bit) add("flops_4bit", product.figures.find("flops_16bit")->text);
  for (const Node& figure : product.figures.children) {
    if (figure.key != "peer_access") add(figure.key, figure.text);
  }
}

void add_record(const CalibrationRecord& record, Lines& lines) {
  for (const auto& [part, error] : record.parts)
    lines[{"calibration", std::string(CalibrationRecord::part_names.at(static_cast<std::size_t>(part)))}] =
        fmt::format("{{error: {:.4f}}}", error.value_or(0));
  for (const auto& [type, time] : record.round_trips)
    lines[{"calibration", "round_trips", type}] = fmt::format("{:.4g}us", time.value() * 1e6);
  if (record.parts.empty() && record.round_trips.empty()) lines[{"calibration"}] = "{}";
}

}  // namespace

std::string CalibratedFile::to_text(const Platform& platform) const {
  Lines lines;
  std::string links;
  lines.insert({{"software", "model"}, "streams"});
  if (!generation.empty())
    lines.insert(
        {{"software", "generation"}, fmt::format("{}   # {}", generation, printable(generation_source))});
  if (product != nullptr) add_product(*product, platform, lines);
  if (lacks_peer_access)
    add_to_devices(platform, DeviceKind::gpu, "peer_access", "false   # as measured", lines);
  add_record(record, lines);
  for (const FittedValue& fitted : values) {
    const std::string value = fmt::format("{}   {}", fitted.text(fitted.value), provenance(fitted));
    if (fitted.path.front() == "links")
      links = duplex_links(fitted, platform);
    else if (fitted.path.front() == "devices")
      add_to_devices(platform, DeviceKind::cpu, fitted.path.back(), value, lines);
    else
      lines.emplace(fitted.path, value);
  }
  std::string text = fmt::format(
      "# Written by icsim calibrate. What is not here is as in the base.\nversion: 1\nbase: {}\ncalibrated: "
      "{}\n",
      quoted(base), is_trusted);
  std::vector<std::string> open;
  for (const auto& [path, value] : lines) {
    for (auto depth = static_cast<std::size_t>(std::ranges::mismatch(path, open).in1 - path.begin());
         depth < path.size(); ++depth)
      text += fmt::format("{:{}}{}:{}\n", "", 2 * depth, quoted(path[depth]),
                          depth + 1 == path.size() ? ' ' + value : "");
    open = path;
  }
  return text + links;
}

}  // namespace icsim
