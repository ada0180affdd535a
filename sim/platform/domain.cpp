#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/fabrics.hpp"
#include "icsim/platform/link_list.hpp"

namespace icsim {
namespace {

/// These are a switch's links to the GPUs of the node as written.
struct Downlinks {
  std::size_t count = 0;
  std::shared_ptr<const LinkSpec> spec;
};

Downlinks downlinks_of(const Hardware& hardware, DeviceId id) {
  Downlinks down;
  for (const Link& link : hardware.links) {
    const Device& other = hardware.devices.all()[link.a == id ? link.b : link.a];
    if ((link.a == id || link.b == id) && other.kind == DeviceKind::gpu && other.node == 0)
      down = {down.count + link.count, link.spec};
  }
  return down;
}

/// Gives the number of links from a first-level switch to the second level.
std::size_t uplinks_for(std::size_t downlinks, const Domain& domain) {
  return static_cast<std::size_t>(
      std::clamp(std::round(static_cast<double>(downlinks) / domain.taper), 1.0, 4096.0));
}

/// Joins the first-level switches of one plane by the fewest switches that have the ports for it. `lower`
/// lists each first-level switch with its number of links down. Each new switch gets an equal share of every
/// lower switch's links up.
void join_by_second_level(Hardware& hardware, const std::vector<std::pair<DeviceId, std::size_t>>& lower,
                          const Domain& domain, const Domain::SecondLevel& level, std::size_t& made) {
  const std::size_t most_up = uplinks_for(lower.front().second, domain);
  if (lower.size() > level.ports)
    reject(
        domain.at,
        fmt::format("a second level of {}-port switches cannot join {} sets of switches; raise its 'ports'",
                    level.ports, lower.size()));
  std::size_t tops = 1;
  while (most_up % tops != 0 || lower.size() * (most_up / tops) > level.ports) ++tops;
  for (std::size_t i = 0; i < tops; ++i) {
    Device upper = level.switch_model;
    upper.name = fmt::format("domain_switch{}", made++);
    upper.node = hardware.devices.all()[lower.front().first].node;
    upper.domain = hardware.devices.all()[lower.front().first].domain;
    const DeviceId upper_id = hardware.devices.add(std::move(upper));
    for (const auto& [id, down] : lower)
      hardware.links.push_back(
          {id, upper_id, (uplinks_for(down, domain) + tops - 1) / tops, level.spec, domain.at});
  }
}

/// Joins the first-level switches of one plane by one switch that is like them. A domain may be larger than
/// any real one, so each switch gets the ports that it needs, and `ports` is then listed as assumed.
void join_by_like_switch(Hardware& hardware, const std::vector<std::pair<DeviceId, std::size_t>>& lower,
                         const Domain& domain, const std::shared_ptr<const LinkSpec>& spec,
                         std::size_t& made) {
  Device upper = hardware.devices.all()[lower.front().first];
  upper.name = fmt::format("domain_switch{}", made++);
  upper.port_limits.clear();
  const DeviceId upper_id = hardware.devices.add(std::move(upper));
  for (const auto& [id, down] : lower) {
    const std::size_t up = uplinks_for(down, domain);
    hardware.links.push_back({id, upper_id, up, spec, domain.at});
    for (PortLimit& limit : hardware.devices[id].port_limits) {
      if (down + up > limit.ports) hardware.devices[id].assumed.emplace_back("ports");
      limit.ports = std::max(limit.ports, down + up);
    }
  }
}

}  // namespace

void read_second_level(const Node& map, const Node& link_types, const Scale& scale, Domain& domain) {
  const Node* given = map.find("second_level");
  if (given == nullptr) return;
  static constexpr std::array<KeyInfo, 3> own_keys{
      {{"type", "the name of one of link_types, whose other keys may be changed here"},
       {"ports", "of each of its switches"},
       {"switch", "the keys of each of its switches; they merge and multicast only with 'reduces: true'"}}};
  Domain::SecondLevel level{read_changed_link_type(*given, link_types, scale, "a second level", own_keys)};
  level.ports = read_whole_number(require_key(*given, "a second level", own_keys[1]), 2, 1'000'000);
  if (const Node* keys = given->find("switch")) {
    level.switch_model = read_switch(*keys);
    if (!level.switch_model.port_limits.empty())
      reject(keys->at, "give 'ports' beside 'type', not inside 'switch'");
    level.switch_model.reduces_for_switches = level.switch_model.reduces && keys->find("reduces") != nullptr;
  }
  level.switch_model.port_limits = {{"", level.ports}};
  level.switch_model.at = given->at;
  scale.apply(level.switch_model);
  domain.second_level = std::move(level);
}

Domain read_domain(const Hardware& node, const Node& map) {
  using Keys = Schema<Domain>;
  static const Keys schema(
      "a domain",
      {Keys::required({"switches", "the node's NVLink switches"}),
       {"nodes", "how many nodes a domain has", &Domain::nodes, whole_number(1, 131'072)},
       {"nodes_per_switch",
        "how many nodes share one set of them, such as a rack; as many as their ports allow unless given"},
       {"taper", "links towards the GPUs for each link to the second level", &Domain::taper,
        read_positive_number},
       {"second_level", "the links and switches that join the sets"}});
  Domain domain = schema.read(map, {.at = map.at});
  const Node& names = *map.find("switches");
  domain.switches = node.devices.select(names);
  domain.nodes_per_set = domain.nodes;
  for (const DeviceId id : domain.switches) {
    const Device& device = node.devices.all()[id];
    const std::size_t links = downlinks_of(node, id).count;
    if (device.kind != DeviceKind::packet_switch || links == 0) {
      reject(names.at, fmt::format("'{}' is not a switch with links to GPUs", device.name));
    }
    const bool has_level = map.find("second_level") != nullptr;
    if (device.port_limits.empty() && (map.find("taper") != nullptr || has_level)) domain.nodes_per_set = 1;
    for (const PortLimit& limit : device.port_limits) {
      // The links up to a described second level take ports of the first, unless one set serves the whole
      // domain.
      const bool shares_ports = has_level && limit.type.empty() && links * domain.nodes > limit.ports;
      const auto down = static_cast<std::size_t>(
          static_cast<double>(limit.ports) / (shares_ports ? 1 + 1 / domain.taper : 1) + 1e-9);
      domain.nodes_per_set = std::clamp<std::size_t>(down / links, 1, domain.nodes_per_set);
    }
  }
  if (const Node* count = map.find("nodes_per_switch"))
    domain.nodes_per_set = std::min(read_whole_number(*count, 1, 131'072), domain.nodes);
  return domain;
}

void join_domains(Hardware& hardware, const NodeDevices& nodes, const Domain& domain) {
  std::vector<Downlinks> planes;
  planes.reserve(domain.switches.size());
  for (const DeviceId id : domain.switches) planes.push_back(downlinks_of(hardware, id));
  std::size_t made = 0;
  for (std::size_t first = 0; first < nodes.size(); first += domain.nodes) {
    const std::size_t end = std::min(first + domain.nodes, nodes.size());
    for (std::size_t plane = 0; plane < planes.size() && end - first > domain.nodes_per_set; ++plane) {
      std::vector<std::pair<DeviceId, std::size_t>> lower;
      for (std::size_t node = first; node < end; node += domain.nodes_per_set)
        lower.emplace_back(nodes[node][domain.switches[plane]],
                           planes[plane].count * std::min(domain.nodes_per_set, end - node));
      if (domain.second_level) {
        join_by_second_level(hardware, lower, domain, *domain.second_level, made);
      } else {
        join_by_like_switch(hardware, lower, domain, planes[plane].spec, made);
      }
    }
  }
}

}  // namespace icsim
