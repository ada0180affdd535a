#include "icsim/platform/graph.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>

namespace icsim {

std::vector<std::size_t> hops_from(const Platform& platform, const std::vector<DeviceId>& starts) {
  const std::size_t origin = platform.devices().size();
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> graph(origin + 1);
  for (const Channel& channel : platform.channels()) boost::add_edge(channel.from, channel.to, graph);
  for (const DeviceId start : starts) boost::add_edge(origin, start, graph);
  // The origin is one step before the starts, which is what `unreachable` + 1 wraps to.
  std::vector<std::size_t> hops(origin + 1, unreachable);
  boost::breadth_first_search(
      graph, origin,
      boost::visitor(boost::make_bfs_visitor(boost::record_distances(hops.data(), boost::on_tree_edge()))));
  hops.pop_back();
  return hops;
}

Rate max_flow(const Platform& platform, const std::vector<DeviceId>& senders,
              const std::vector<DeviceId>& receivers, const std::function<bool(const Device&)>& can_pass) {
  using Edge = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;
  using Flow = std::int64_t;
  using Properties = boost::property<
      boost::edge_capacity_t, Flow,
      boost::property<boost::edge_residual_capacity_t, Flow, boost::property<boost::edge_reverse_t, Edge>>>;
  const std::size_t source = platform.devices().size();
  const std::size_t sink = source + 1;
  std::vector<std::size_t> vertex_of(source, unreachable);
  for (DeviceId id = 0; id < source; ++id) {
    if (can_pass(platform.device(id))) vertex_of[id] = id;
  }
  for (const DeviceId id : senders) vertex_of[id] = source;
  for (const DeviceId id : receivers) vertex_of[id] = sink;

  // The algorithm is exact only on whole numbers. A unit of 1 B/s serves unless the total would overflow.
  const auto capacity_of = [](const Channel& channel) {
    return channel.spec->bandwidth.value() * static_cast<double>(channel.count);
  };
  double total = 0;
  for (const Channel& channel : platform.channels()) total += capacity_of(channel);
  const double unit = std::max(1.0, total / 1e18);

  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Properties> graph(
      sink + 1);
  for (const Channel& channel : platform.channels()) {
    const std::size_t from = vertex_of[channel.from];
    const std::size_t to = vertex_of[channel.to];
    if (from == unreachable || to == unreachable || from == to || from == sink || to == source) continue;
    const Edge forward =
        boost::add_edge(from, to, Properties(std::llround(capacity_of(channel) / unit)), graph).first;
    const Edge back = boost::add_edge(to, from, Properties(0), graph).first;
    boost::put(boost::edge_reverse, graph, forward, back);
    boost::put(boost::edge_reverse, graph, back, forward);
  }
  return Rate(static_cast<double>(boost::push_relabel_max_flow(graph, source, sink)) * unit);
}

}  // namespace icsim
