#pragma once

#include <vector>

#include "icsim/collective/nccl/nccl.hpp"

namespace icsim::nccl {

/// Trees that carry equal shares of the data in chunks. The first chunk goes a level a round; all the others
/// then flow on every edge at once, at the pace of the slowest.
class Forest {
 public:
  enum class Direction { up, down };

  Forest(const Layout& layout, Protocol protocol) : layout_(layout), protocol_(protocol) {}

  /// `level` counts from the roots. `share` is of the data.
  void add_edge(std::size_t level, std::size_t child, std::size_t parent, double share, std::size_t tree = 0);
  /// The edges between islands of each channel's tree, on the rail of that channel.
  void add_island_trees(std::size_t channels, std::size_t rails);
  std::size_t height() const { return levels_.size(); }

  /// `bytes` are of all channels.
  void add_first_chunk(Direction direction, double bytes, const Effort& each_level, Plan& plan) const;
  void add_flow(Direction direction, double bytes, Connections& connections) const;
  /// Of a round in which `chunks` follow each other over the slowest kind of hop.
  Effort flow_effort(double chunks, Bytes moved) const;

 private:
  struct Edge {
    std::size_t child = 0;
    std::size_t parent = 0;
    double share = 0;
    /// Which of the two trees between islands; 0 for a chain.
    std::size_t tree = 0;
  };

  static void add_edges(const std::vector<Edge>& edges, Direction direction, double bytes,
                        Connections& connections);

  const Layout& layout_;
  Protocol protocol_;
  std::vector<std::vector<Edge>> levels_;
};

}  // namespace icsim::nccl
