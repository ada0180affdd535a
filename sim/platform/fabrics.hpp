#pragma once

#include "icsim/platform/platform.hpp"

// This header declares the generators that build_cluster uses to join nodes: fat trees, tori and NVLink
// domains. The *node as written* is the one node that the platform file describes, before it is copied.
namespace icsim {

/// This lists each node's devices, in the order of the node as written. Nodes may share some devices.
using NodeDevices = std::vector<std::vector<DeviceId>>;

/// Gives the link type that the `type` key of a generator's map names.
LinkSpec generated_link_type(const Hardware& hardware, const Node& map, std::string_view noun);

struct FabricSize {
  std::size_t switches = 0;
  std::size_t links = 0;
};

/// Gives what a fat tree would add to so many copies of the node, or rejects it, without building anything.
FabricSize size_of_fat_tree(const Hardware& node, std::size_t nodes, const Node& map);
void add_fat_tree(Hardware& hardware, const NodeDevices& nodes, const Node& map, const Scale& scale);
void add_torus(Hardware& hardware, const Node& map, const Node& link_types);
/// Gives the number of GPUs that a torus' `shape` asks for, or 0 if the map has no `shape`.
std::size_t gpus_in_torus(const Node& map);

/// A Domain models a group of nodes whose GPUs reach each other over NVLink. Up to `nodes_per_set` nodes
/// share one *set* of first-level switches, and a second level joins the sets of a larger domain. A *plane*
/// is the switches that have the same place in each set. A first-level switch has
///
///     links up = links down / taper, rounded to a whole number from 1 to 4,096
///
/// For example, 72 links down with a taper of 2 give 36 links up. The model has no third level.
struct Domain {
  std::size_t nodes = 1;
  /// These are the NVLink switches of the node as written.
  std::vector<DeviceId> switches;
  /// This many nodes share one set of those switches.
  std::size_t nodes_per_set = 1;
  double taper = 1;
  Location at;

  /// This is a second level that the platform describes. Without one, each plane is joined by one switch that
  /// is like those of the first level and has as many ports as it needs.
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
