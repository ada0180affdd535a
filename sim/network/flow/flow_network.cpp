#include <algorithm>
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

  void choose(std::vector<simgrid::kernel::resource::StandardLinkImpl*> links) { links_ = std::move(links); }

 private:
  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/,
                       routing::Route* route, double* /*latency*/) override {
    route->link_list_ = links_;
  }
  void get_graph(const s_xbt_graph_t* /*graph*/, std::map<std::string, xbt_node_t, std::less<>>* /*nodes*/,
                 std::map<std::string, xbt_edge_t, std::less<>>* /*edges*/) override {}

  std::vector<simgrid::kernel::resource::StandardLinkImpl*> links_;
};

/// Payload a second, with the stalls of a window smaller than the BDP.
Rate capacity_of(const Channel& channel) {
  const Seconds stall = channel.stall_per_round_trip();
  return channel.payload_rate() * (stall > Seconds() ? 1 - stall / channel.round_trip : 1);
}

/// Each path of a stream is a SimGrid communication, and SimGrid's max-min solver shares the links.
class FlowNetwork final : public FluidNetwork {
 public:
  explicit FlowNetwork(const NetworkSetup& setup) : FluidNetwork(setup), zone_(new ChosenPathZone) {
    s4u::NetZone* zone = zone_->get_iface();
    zone->set_parent(s4u::Engine::get_instance()->get_netzone_root());
    sender_ = zone->create_host("sender", 1)->seal();
    receiver_ = zone->create_host("receiver", 1)->seal();
    for (const Channel& channel : platform().channels()) {
      links_.push_back(
          zone->create_link(std::to_string(links_.size()), capacity_of(channel).value())->seal());
    }
    zone->seal();
    s4u::Activity::on_completion_cb([this](const s4u::Activity& activity) {
      clock().at(Seconds(s4u::Engine::get_clock()), [this, ended = &activity] { end(ended); });
    });
  }

 private:
  struct Flow {
    s4u::CommPtr communication;
    std::vector<Load> loads;
    std::function<void()> moved;
  };

  void move(const std::vector<Load>& loads, std::function<void()> moved) override {
    std::vector<simgrid::kernel::resource::StandardLinkImpl*> path;
    double narrowest = links_[loads.front().channel]->get_bandwidth();
    for (const Load& load : loads) {
      path.push_back(links_[load.channel]->get_impl());
      narrowest = std::min(narrowest, links_[load.channel]->get_bandwidth());
    }
    zone_->choose(std::move(path));
    // Sized to take, alone, the time of its slowest channel: that counts a last short packet and window.
    const double size = std::ranges::max(loads, {}, &Load::total).total().value() * narrowest;
    s4u::CommPtr communication =
        s4u::Comm::sendto_async(sender_, receiver_, std::max<std::int64_t>(1, std::llround(size)));
    flows_.emplace(communication.get(), Flow{communication, loads, std::move(moved)});
  }

  void end(const s4u::Activity* activity) {
    const auto flow = flows_.extract(activity);
    if (flow.empty()) return;
    count_event();
    for (const Load& load : flow.mapped().loads) leave(load.channel);
    flow.mapped().moved();
  }

  /// SimGrid owns its zones.
  ChosenPathZone* zone_;
  s4u::Host* sender_ = nullptr;
  s4u::Host* receiver_ = nullptr;
  std::vector<s4u::Link*> links_;
  std::unordered_map<const s4u::Activity*, Flow> flows_;
};

}  // namespace

std::unique_ptr<Network> make_flow_network(const NetworkSetup& setup) {
  return std::make_unique<FlowNetwork>(setup);
}

}  // namespace icsim
