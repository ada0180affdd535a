#include <algorithm>
#include <set>
#include <unordered_map>

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>

#include "icsim/network/fluid.hpp"

namespace icsim {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

/// SimGrid knows one route for each pair of hosts, and a stream here may take any of many. So every
/// communication goes between the same two hosts, and this zone answers with the links of the one starting.
class ChosenPathZone final : public routing::NetZoneImpl {
 public:
  ChosenPathZone() : NetZoneImpl("fabric") {}

  void choose(const std::vector<s4u::Link*>& links) {
    links_.clear();
    for (const s4u::Link* link : links) links_.push_back(link->get_impl());
  }

 private:
  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/,
                       routing::Route* route, double* /*latency*/) override {
    route->link_list_ = links_;
  }
  void get_graph(const s_xbt_graph_t* /*graph*/, std::map<std::string, xbt_node_t, std::less<>>* /*nodes*/,
                 std::map<std::string, xbt_edge_t, std::less<>>* /*edges*/) override {}

  std::vector<simgrid::kernel::resource::StandardLinkImpl*> links_;
};

/// Each path of a stream is a SimGrid communication, and SimGrid's max-min solver shares the links.
class FlowNetwork final : public FluidNetwork {
 public:
  explicit FlowNetwork(const NetworkSetup& setup) : FluidNetwork(setup), zone_(new ChosenPathZone) {
    s4u::NetZone* zone = zone_->get_iface();
    zone->set_parent(s4u::Engine::get_instance()->get_netzone_root());
    sender_ = zone->create_host("sender", 1)->seal();
    receiver_ = zone->create_host("receiver", 1)->seal();
    for (ChannelId id = 0; id < platform().channels().size(); ++id) add_links(*zone, id);
    zone->seal();
    s4u::Activity::on_completion_cb([this](const s4u::Activity& activity) {
      clock().at(Seconds(s4u::Engine::get_clock()), [this, ended = &activity] { end(ended); });
    });
  }

 private:
  struct Flow {
    s4u::CommPtr communication;
    std::function<void()> then;
  };

  using Links = std::vector<s4u::Link*>;

  static double narrowest(const Links& links) {
    return std::ranges::min(links, {}, &s4u::Link::get_bandwidth)->get_bandwidth();
  }

  void add_links(s4u::NetZone& zone, ChannelId id) {
    const Channel& channel = platform().channel(id);
    std::set<double> paces{1, pace(channel, nullptr)};
    for (const ChannelId next : platform().channels_from(channel.to))
      paces.insert(pace(channel, &platform().channel(next)));
    if (const auto drain = platform().drain_of(channel.to))
      paces.insert(pace(channel, &platform().channel(*drain)));
    for (const double share : paces) {
      const std::string name = std::to_string(links_.size());
      links_[{id, share}] = zone.create_link(name, channel.payload_rate().value() * share)->seal();
    }
  }

  /// Sized to take, alone, the time of its slowest channel. What fits the credit in hand goes first, with no
  /// window to cap it.
  void move(const std::vector<Load>& loads, std::function<void()> moved) override {
    Links wires;
    Links capped;
    for (const Load& load : loads) {
      wires.push_back(links_.at({load.channel, 1}));
      if (load.pace < 1) capped.push_back(links_.at({load.channel, load.pace}));
    }
    capped.insert(capped.end(), wires.begin(), wires.end());
    std::function<void()> finish = [this, loads, moved = std::move(moved)] {
      for (const Load& load : loads) leave(load.channel);
      moved();
    };
    const double alone = std::ranges::max(loads, {}, &Load::total).total().value();
    const double on_wires = std::ranges::max(loads, {}, &Load::busy).busy.value();
    const double size = on_wires * narrowest(wires);
    const double all_capped = size / narrowest(capped);
    if (all_capped <= alone * (1 + 1e-9)) return start(capped, alone * narrowest(capped), std::move(finish));
    const double ahead = size * (all_capped - alone) / (all_capped - on_wires);
    if (size - ahead < 1) return start(wires, size, std::move(finish));
    start(wires, ahead,
          [this, capped, rest = size - ahead, finish = std::move(finish)] { start(capped, rest, finish); });
  }

  void start(const Links& links, double size, std::function<void()> then) {
    zone_->choose(links);
    s4u::CommPtr communication =
        s4u::Comm::sendto_async(sender_, receiver_, std::max<std::int64_t>(1, std::llround(size)));
    flows_.emplace(communication.get(), Flow{communication, std::move(then)});
  }

  void end(const s4u::Activity* activity) {
    const auto flow = flows_.extract(activity);
    if (flow.empty()) return;
    count_event();
    flow.mapped().then();
  }

  /// SimGrid owns its zones.
  ChosenPathZone* zone_;
  s4u::Host* sender_ = nullptr;
  s4u::Host* receiver_ = nullptr;
  /// By channel and pace. At pace 1 it is the wire; below, a credit window in series with it.
  std::map<std::pair<ChannelId, double>, s4u::Link*> links_;
  std::unordered_map<const s4u::Activity*, Flow> flows_;
};

}  // namespace

std::unique_ptr<Network> make_flow_network(const NetworkSetup& setup) {
  return std::make_unique<FlowNetwork>(setup);
}

}  // namespace icsim
