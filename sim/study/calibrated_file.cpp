#include "icsim/study/calibrated_file.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/study/knobs.hpp"

namespace icsim {
namespace {

std::string quoted(const std::string& text) {
  return to_yaml({.kind = Node::Kind::scalar, .text = text}, true);
}

std::string provenance(const FittedValue& fitted) {
  return fmt::format("# was {}; 95 %: {} to {}; fitted to {}", fitted.text(fitted.before),
                     fitted.text(fitted.low), fitted.text(fitted.high),
                     printable(join_some(fitted.sources, 3)));
}

/// It belongs to the links into the CPUs, and not to the NICs' of the same type.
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

}  // namespace

std::string CalibratedFile::to_text(const Platform& platform) const {
  std::multimap<std::vector<std::string>, std::string> lines;
  std::string links;
  lines.insert({{"software", "model"}, "streams"});
  if (!generation.empty())
    lines.insert(
        {{"software", "generation"}, fmt::format("{}   # {}", generation, printable(generation_source))});
  for (const DeviceId gpu : lacks_peer_access ? platform.gpus() : std::vector<DeviceId>())
    lines.insert({{"devices", platform.device(gpu).name}, "{peer_access: false}   # as measured"});
  for (const FittedValue& fitted : values) {
    if (fitted.path.front() == "links")
      links = duplex_links(fitted, platform);
    else
      lines.emplace(fitted.path, fmt::format("{}   {}", fitted.text(fitted.value), provenance(fitted)));
  }
  std::string text = fmt::format(
      "# Written by icsim calibrate. What is not here is as in the base.\nversion: 1\nbase: {}\ncalibrated: "
      "true\n",
      quoted(base));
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
