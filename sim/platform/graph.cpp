#include "icsim/platform/graph.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>

namespace icsim {

std::vector<std::size_t> hops_from(const Platform& platform, const std::vector<DeviceId>& starts) {
  // The platform is an adjacency list already, and a copy in a library's form would cost more than the
  // search.
  std::vector<std::size_t> hops(platform.devices().size(), unreachable);
  std::vector<DeviceId> reached = starts;
  for (const DeviceId start : starts) hops[start] = 0;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const ChannelId out : platform.channels_from(reached[i])) {
      const DeviceId next = platform.channel(out).to;
      if (hops[next] != unreachable) continue;
      hops[next] = hops[reached[i]] + 1;
      reached.push_back(next);
    }
  }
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
