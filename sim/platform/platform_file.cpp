#include "icsim/platform/platform_file.hpp"

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/checks.hpp"
#include "icsim/platform/cluster.hpp"
#include "icsim/platform/link_list.hpp"
#include "icsim/platform/network_preset.hpp"

namespace icsim {
namespace {

constexpr int max_bases = 16;

const std::vector<KeyInfo>& platform_keys() {
  static const std::vector<KeyInfo> keys{
      {"version", "of the file format: 1"},
      {"name", "shown in results"},
      {"base", "a platform to start from"},
      {"link_types", "named kinds of link"},
      {"devices", "GPUs, switches, CPUs and NICs by name"},
      {"links", "which devices are joined"},
      {"cluster", "how nodes are joined"},
      {"software", "the GPUs' generation, and figures of the real stacks"},
      {"scale", "factors on whole classes of figures"},
      {"calibrated", "whether it was fitted to its own machine"},
      {"calibration", "what was measured for that, and the error that is left"},
      {"power", "what it draws, and may"},
      {"connections", "the state that its NICs keep"}};
  return keys;
}

Node resolve(const Node& reference, const std::filesystem::path& folder, int depth) {
  if (depth > max_bases) {
    reject(reference.at,
           fmt::format("more than {} platforms are based on each other; is one its own base?", max_bases));
  }
  Document top = load_named(reference, "platform", folder);
  if (const Node* version = top.root.find("version")) check_version(*version);
  check_keys(top.root, "a platform", platform_keys());
  const Node* base = top.root.find("base");
  if (base == nullptr) return std::move(top.root);

  Node merged = resolve(*base, top.folder, depth + 1);
  top.root.erase("base");
  migrate_calibration(top.root);
  set_layer(top.root, top_layer(merged) + 1);
  // Links add to those of the base; read_links lets a later layer replace a pair.
  Node* base_links = merged.find("links");
  if (const Node* links = top.root.find("links");
      links != nullptr && base_links != nullptr && base_links->is_list()) {
    for (const Node& link : links->items()) base_links->children.push_back(link);
    top.root.erase("links");
  }
  overlay(merged, std::move(top.root));
  return merged;
}

std::vector<LinkSpec> read_link_types(const Node& map) {
  std::vector<LinkSpec> types;
  Node defined{.kind = Node::Kind::map};
  for (const Node& entry : map.entries()) {
    check_name(entry.key, entry.key_at);
    const bool has_rate = entry.find("bandwidth") != nullptr || entry.find("lanes") != nullptr;
    // An entry without a rate was most likely meant to change a type of the base, so it is rejected as an
    // unknown name.
    if (!has_rate && entry.layer > 0) link_type_named(defined, entry.key, entry.key_at);
    types.push_back(read_link_spec(entry, entry.key, "a link type"));
    defined.children.push_back({.key = entry.key});
  }
  return types;
}

}  // namespace

Node resolve_platform(const Node& reference, const std::filesystem::path& folder) {
  return resolve(reference, folder, 0);
}

Platform read_platform(const Node& given, const Node* nodes) {
  check_keys(given, "a platform", platform_keys());
  std::vector<std::string> notes;
  const std::optional<Node> with_preset = with_network_preset(given, notes);
  const Node& resolved = with_preset ? *with_preset : given;
  if (const Node* version = resolved.find("version")) check_version(*version);
  const Node no_types{.kind = Node::Kind::map};
  const Node* given_types = resolved.find("link_types");
  const Node& type_map = given_types != nullptr ? *given_types : no_types;
  std::vector<LinkSpec> types = read_link_types(type_map);

  const Node* factors = resolved.find("scale");
  const Scale scale = factors != nullptr ? read_scale(*factors, type_map) : Scale();
  for (LinkSpec& type : types) scale.apply(type);

  DeviceTable devices(
      require_key(resolved, "a platform", {"devices", "GPUs, switches, CPUs and NICs by name"}), scale);
  for (const Device& device : devices.all()) {
    for (const PortLimit& limit : device.port_limits) {
      if (!limit.type.empty()) link_type_named(type_map, limit.type, device.at);
    }
  }
  const Node* link_list = resolved.find("links");
  std::vector<Link> links =
      link_list != nullptr ? read_links(*link_list, type_map, scale, devices) : std::vector<Link>();
  Hardware hardware{std::move(types), std::move(devices), std::move(links)};
  build_cluster(hardware, resolved, nodes, scale);
  if (hardware.nodes > 1) hardware.notes = std::move(notes);
  hardware.software = read_software(resolved.find("software"));
  scale.apply(hardware.software.costs);
  hardware.scale = scale;
  if (const Node* flag = resolved.find("calibrated")) hardware.is_calibrated = read_flag(*flag);
  hardware.calibration = read_calibration_record(resolved);
  if (const Node* map = resolved.find("power")) hardware.power = read_power_map(*map);
  if (const Node* map = resolved.find("connections")) hardware.connections = read_connection_state(*map);
  const Node* name = resolved.find("name");
  Platform platform(name != nullptr ? read_name(*name) : "inline platform", std::move(hardware));
  check_wiring(platform);
  return platform;
}

}  // namespace icsim
