#include "icsim/platform/cluster.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/fabrics.hpp"

namespace icsim {
namespace {

constexpr std::size_t max_nodes = 131'072;
constexpr std::size_t max_cluster_links = 4'000'000;

/// Names the devices in the copies of a node. Numbered names count on from node to node, so that gpu8 is the
/// second HGX's first GPU.
class CopyNamer {
 public:
  explicit CopyNamer(const std::vector<Device>& devices) {
    for (const Device& device : devices) {
      if (const std::optional<std::size_t> number = number_of(device.name)) {
        std::size_t& count = counts_[std::string(name_without_number(device.name))];
        count = std::max(count, *number + 1);
      }
    }
  }

  std::string name(const std::string& original, std::size_t copy) const {
    const std::optional<std::size_t> number = number_of(original);
    if (!number) return fmt::format("{}_node{}", original, copy);
    const std::string prefix(name_without_number(original));
    return prefix + std::to_string(*number + copy * counts_.at(prefix));
  }

 private:
  static std::optional<std::size_t> number_of(const std::string& name) {
    const std::string digits = name.substr(name_without_number(name).size());
    if (digits.empty() || digits.size() > 9) return std::nullopt;
    return std::stoul(digits);
  }

  std::map<std::string, std::size_t> counts_;
};

/// Rejects a cluster that is too large before any of it is built, and otherwise makes room for it.
void make_room(Hardware& hardware, const Domain& domain, const FabricSize& fabric, const Location& asked_at) {
  const auto sets_in = [&](std::size_t nodes) {
    return (nodes + domain.nodes_per_set - 1) / domain.nodes_per_set;
  };
  const auto uppers_in = [&](std::size_t nodes) { return nodes > domain.nodes_per_set ? 1U : 0U; };
  const std::size_t rest = hardware.nodes % domain.nodes;
  const std::size_t sets = hardware.nodes / domain.nodes * (sets_in(domain.nodes) + uppers_in(domain.nodes)) +
                           sets_in(rest) + uppers_in(rest);
  const std::size_t devices = (hardware.devices.all().size() - domain.switches.size()) * hardware.nodes +
                              domain.switches.size() * sets + fabric.switches;
  const std::size_t links = hardware.links.size() * hardware.nodes + fabric.links;
  if (links > max_cluster_links)
    reject(asked_at, fmt::format("a cluster holds at most {} links; use fewer nodes", max_cluster_links));
  if (devices > max_devices)
    reject(asked_at, fmt::format("a platform holds at most {} devices; use fewer nodes", max_devices));
  hardware.devices.reserve(devices);
  hardware.links.reserve(links);
}

NodeDevices replicate(Hardware& hardware, const Domain& domain) {
  const std::vector<Device> originals = hardware.devices.all();
  const std::vector<Link> links = hardware.links;
  const CopyNamer namer(originals);
  const auto is_shared = [&](DeviceId id) {
    return std::ranges::find(domain.switches, id) != domain.switches.end();
  };
  NodeDevices nodes(hardware.nodes);
  for (DeviceId id = 0; id < originals.size(); ++id) nodes[0].push_back(id);
  for (std::size_t node = 1, set = 0; node < hardware.nodes; ++node) {
    const bool starts_set = node % domain.nodes % domain.nodes_per_set == 0;
    set += starts_set ? 1 : 0;
    for (DeviceId id = 0; id < originals.size(); ++id) {
      if (is_shared(id) && !starts_set) {
        nodes[node].push_back(nodes[node - 1][id]);
        continue;
      }
      Device copy = originals[id];
      copy.name = namer.name(copy.name, is_shared(id) ? set : node);
      copy.node = node;
      copy.domain = node / domain.nodes;
      nodes[node].push_back(hardware.devices.add(std::move(copy)));
    }
    for (const Link& link : links) {
      if (!starts_set && is_shared(link.a) && is_shared(link.b)) continue;
      hardware.links.push_back({nodes[node][link.a], nodes[node][link.b], link.count, link.spec, link.at});
    }
  }
  return nodes;
}

bool is_torus(const Node& network) {
  static constexpr std::array<std::string_view, 3> names{"rail", "fat_tree", "torus"};
  return names.at(read_choice(require_key(network, "a network", {"topology", "rail, fat_tree or torus"}),
                              names)) == "torus";
}

/// Gives the number of nodes. A torus' shape sets it, unless the scenario does.
std::size_t count_nodes(const Hardware& node, const Node& cluster, const Node* asked) {
  const Node* network = cluster.find("network");
  const std::size_t in_torus =
      asked == nullptr && network != nullptr && is_torus(*network) ? gpus_in_torus(*network) : 0;
  const auto gpus =
      static_cast<std::size_t>(std::ranges::count(node.devices.all(), DeviceKind::gpu, &Device::kind));
  if (in_torus > 0 && gpus > 0) return std::clamp<std::size_t>(in_torus / gpus, 1, max_nodes);
  const Node* count = asked != nullptr ? asked : cluster.find("nodes");
  return count != nullptr ? read_whole_number(*count, 1, max_nodes) : 1;
}

/// Splits each link between a switch that hashes and another switch into single cables. A hash picks one
/// cable, so they must not be ganged.
void separate_hashed_cables(Hardware& hardware) {
  const auto is_hashed = [&](const Link& link) {
    const Device& a = hardware.devices[link.a];
    const Device& b = hardware.devices[link.b];
    return link.count > 1 && a.kind == DeviceKind::packet_switch && b.kind == DeviceKind::packet_switch &&
           (a.multipath == Multipath::hash || b.multipath == Multipath::hash);
  };
  if (std::ranges::none_of(hardware.links, is_hashed)) return;
  for (Link& link : std::exchange(hardware.links, {})) {
    const std::size_t copies = is_hashed(link) ? std::exchange(link.count, 1) : 1;
    hardware.links.insert(hardware.links.end(), copies, link);
    if (hardware.links.size() > max_cluster_links)
      reject(link.at, fmt::format("a cluster holds at most {} links, and each hashed cable counts as one",
                                  max_cluster_links));
  }
}

}  // namespace

LinkSpec generated_link_type(const Hardware& hardware, const Node& map, std::string_view noun) {
  const Node& name = require_key(map, noun, {"type", "the name of one of link_types"});
  std::vector<std::string> names;
  for (const LinkSpec& type : hardware.link_types) {
    if (type.type == name.scalar()) return type;
    names.push_back(type.type);
  }
  reject(name.at, fmt::format("unknown link type '{}'; {}", name.scalar(), suggest(name.text, names)));
}

void build_cluster(Hardware& hardware, const Node& platform, const Node* nodes, const Scale& scale) {
  const Node none{.kind = Node::Kind::map};
  const Node* given = platform.find("cluster");
  const Node& cluster = given != nullptr ? *given : none;
  check_keys(cluster, "a cluster",
             {{"nodes", "how many, unless the scenario says"},
              {"domain", "the nodes that NVLink joins"},
              {"network", "the fabric between nodes"}});
  hardware.nodes = count_nodes(hardware, cluster, nodes);
  const Location& asked_at = nodes != nullptr ? nodes->at : cluster.location_of("nodes");
  const Node* domain_map = cluster.find("domain");
  const Node& link_types = platform.find("link_types") != nullptr ? *platform.find("link_types") : none;
  Domain domain = domain_map != nullptr ? read_domain(hardware, *domain_map) : Domain();
  if (domain_map != nullptr) read_second_level(*domain_map, link_types, scale, domain);
  const Node* network = cluster.find("network");
  if (network == nullptr && hardware.nodes > domain.nodes) {
    reject(asked_at, fmt::format("nothing joins {} nodes of this platform; give it a network, like "
                                 "'cluster: {{network: {{topology: fat_tree, type: LINK_TYPE}}}}'",
                                 hardware.nodes));
  }

  const bool has_fat_tree = network != nullptr && !is_torus(*network);
  make_room(hardware, domain, {}, asked_at);
  if (has_fat_tree)
    make_room(hardware, domain, size_of_fat_tree(hardware, hardware.nodes, *network), asked_at);
  const NodeDevices devices = replicate(hardware, domain);
  join_domains(hardware, devices, domain);
  if (has_fat_tree) {
    add_fat_tree(hardware, devices, *network, scale);
  } else if (network != nullptr) {
    add_torus(hardware, *network, link_types);
  }
  separate_hashed_cables(hardware);
}

}  // namespace icsim
