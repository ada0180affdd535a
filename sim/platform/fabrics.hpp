#pragma once

#include "icsim/platform/platform.hpp"

// The generators behind build_cluster.
namespace icsim {

/// Each node's devices, in the order of the node as written. Nodes may share some.
using NodeDevices = std::vector<std::vector<DeviceId>>;

/// The `type` of a generator's map.
LinkSpec generated_link_type(const Hardware& hardware, const Node& map, std::string_view noun);

struct FabricSize {
  std::size_t switches = 0;
  std::size_t links = 0;
};

/// Gives what a fat tree would add to so many copies of the node, or rejects it, without building anything.
FabricSize size_of_fat_tree(const Hardware& node, std::size_t nodes, const Node& map);
void add_fat_tree(Hardware& hardware, const NodeDevices& nodes, const Node& map, const Scale& scale);
void add_torus(Hardware& hardware, const Node& map, const Node& link_types);
/// The GPUs that a torus' `shape` asks for; 0 if it has none.
std::size_t gpus_in_torus(const Node& map);

/// Nodes whose GPUs reach each other over NVLink.
struct Domain {
  std::size_t nodes = 1;
  /// Of the node as written.
  std::vector<DeviceId> switches;
  /// How many nodes share one set of those switches.
  std::size_t nodes_per_set = 1;
  double taper = 1;
  Location at;

  /// This is a second level that the platform describes. Without one, each plane has a switch like its first
  /// level's, with as many ports as it takes.
  struct SecondLevel {
    std::shared_ptr<const LinkSpec> spec;
    Device switch_model{.kind = DeviceKind::packet_switch};
    std::size_t ports = 0;
  };
  std::optional<SecondLevel> second_level;
};
Domain read_domain(const Hardware& node, const Node& map);
/// Reads the domain's `second_level`, if it has one.
void read_second_level(const Node& map, const Node& link_types, const Scale& scale, Domain& domain);
/// Joins the sets of switches in each domain through a second level.
void join_domains(Hardware& hardware, const NodeDevices& nodes, const Domain& domain);

}  // namespace icsim
