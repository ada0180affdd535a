#include "icsim/platform/graph.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/property_map/function_property_map.hpp>

namespace icsim {

/// Every channel points backwards, so that one search finds the ways from all devices to a target.
struct Graph::Edges {
  using Reversed =
      boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, ChannelId>;
  Reversed reversed;
};

Graph::Graph(const Platform& platform) : edges_(new Edges{Edges::Reversed(platform.devices().size())}) {
  for (ChannelId id = 0; id < platform.channels().size(); ++id) {
    const Channel& channel = platform.channel(id);
    if (!channel.is_drain()) boost::add_edge(channel.to, channel.from, id, edges_->reversed);
  }
}

Graph::~Graph() = default;

std::vector<Graph::Cost> Graph::costs_to(DeviceId target,
                                         const std::function<Cost(ChannelId)>& cost_of) const {
  using Edge = Edges::Reversed::edge_descriptor;
  const Edges::Reversed& graph = edges_->reversed;
  std::vector<Cost> costs(boost::num_vertices(graph));
  const auto weights =
      boost::make_function_property_map<Edge>([&](const Edge& edge) { return cost_of(graph[edge]); });
  boost::dijkstra_shortest_paths_no_color_map(
      graph, target, boost::distance_map(costs.data()).weight_map(weights).distance_inf(unreachable));
  return costs;
}

}  // namespace icsim
