#include <algorithm>
#include <set>
#include <unordered_map>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>

#include "icsim/network/fluid.hpp"
#include "icsim/network/simgrid_versions.hpp"

namespace icsim {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

/// SimGrid knows one route for each pair of hosts, but a stream here may take any of many. Every
/// communication therefore goes between the same two hosts, and this zone answers with the links of the
/// communication that is starting.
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

/// SimGrid ignores Comm::set_rate between two hosts, so the bound goes on the action that the communication
/// has just started. Only the network has actions.
void bound_latest_communication(Rate rate) {
  for (simgrid::kernel::resource::Model* model : s4u::Engine::get_instance()->get_all_models()) {
    if (!model->get_started_action_set()->empty())
      model->get_started_action_set()->back().set_bound(rate.value());
  }
}

/// This is the flow fidelity. Each path of a stream is a SimGrid communication, and SimGrid's solver shares
/// the links max-min: all rates rise together, and each stops when one of its links is full. A credit window
/// that limits the rate is one more link, in series with the wire. FluidNetwork says what the model omits.
class FlowNetwork final : public FluidNetwork {
 public:
  explicit FlowNetwork(const NetworkSetup& setup)
      : FluidNetwork(setup, Parts::one_for_each_path), zone_(new ChosenPathZone) {
    s4u::NetZone* zone = zone_->get_iface();
    zone_->set_parent(s4u::Engine::get_instance()->get_netzone_root()->get_impl());
    sender_ = simgrid_versions::add_host(*zone, "sender")->seal();
    receiver_ = simgrid_versions::add_host(*zone, "receiver")->seal();
    for (ChannelId id = 0; id < platform().channels().size(); ++id) {
      if (bundles().first_of(id) == id) add_links(*zone, id);
    }
    zone->seal();
    s4u::Comm::on_completion_cb([this](const s4u::Activity& activity) {
      clock().at(Seconds(s4u::Engine::get_clock()), [this, ended = &activity] { end(ended); });
    });
  }

  void link_changed(std::size_t link) override {
    for (const Resource resource : {2 * link, 2 * link + 1, duplex_resource(2 * link)}) {
      for (auto each = links_.lower_bound({resource, 0});
           each != links_.end() && each->first.first == resource; ++each) {
        if (const Rate rate = rate_of(resource, each->first.second); rate > Rate())
          each->second->set_bandwidth(rate.value());
      }
    }
  }

 private:
  using Links = std::vector<s4u::Link*>;

  struct Flow {
    std::size_t part = 0;
    std::size_t loads = 0;
    double size = 0;
    /// This many bytes follow the present communication, on `rest_links`.
    double rest = 0;
    Links rest_links;
    s4u::CommPtr communication;
    /// The sender's cap lets the whole flow take no less than this.
    Seconds least;
  };

  static double narrowest(const Links& links) {
    return std::ranges::min(links, {}, &s4u::Link::get_bandwidth)->get_bandwidth();
  }

  Rate rate_of(Resource resource, double share) const {
    const std::size_t channels = platform().channels().size();
    const ChannelId id = resource < channels ? resource : 2 * (resource - channels);
    const Channel& channel = platform().channel(id);
    const LinkSpec& spec = *channel.spec;
    const Rate whole = channel.payload_rate() * bundles().width_of(id);
    if (resource >= channels) return whole * (spec.duplex_bandwidth.value_or(Rate()) / spec.bandwidth);
    return share < 1 ? spec.payload_rate() * (channel.live * bundles().width_of(id)) * share : whole;
  }

  void add_links(s4u::NetZone& zone, ChannelId id) {
    const Channel& channel = platform().channel(id);
    std::set<std::pair<Resource, double>> wanted{{id, 1}, {id, pace(channel, nullptr)}};
    for (const ChannelId next : platform().channels_from(channel.to))
      wanted.emplace(id, pace(channel, &platform().channel(next)));
    if (const auto drain = platform().drain_of(channel.to))
      wanted.emplace(id, pace(channel, &platform().channel(*drain)));
    if (channel.spec->duplex_bandwidth && id % 2 == 0) wanted.emplace(duplex_resource(id), 1);
    for (const auto& key : wanted) {
      const std::string name = std::to_string(links_.size());
      links_[key] = simgrid_versions::add_link(zone, name, rate_of(key.first, key.second).value())->seal();
    }
  }

  /// Starts a part as a communication, sized so that alone it takes the time of its slowest channel. The
  /// bytes that fit the credit in hand go first, with no window to cap them.
  void move(std::size_t part, std::span<const Load> all) override {
    const bool is_paced = is_pacer(all.back().resource);
    const std::span<const Load> loads = all.first(all.size() - (is_paced ? 1 : 0));
    const Seconds least = is_paced ? all.back().busy : Seconds();
    Links wires;
    Links capped;
    for (const Load& load : loads) {
      // A tree that crosses a channel twice takes twice its share.
      wires.insert(wires.end(), load.crossings, links_.at({load.resource, 1}));
      if (load.pace < 1) capped.insert(capped.end(), load.crossings, links_.at({load.resource, load.pace}));
    }
    capped.insert(capped.end(), wires.begin(), wires.end());
    double alone = 0;
    double on_wires = 0;
    for (const Load& load : loads) {
      alone = std::max(alone, load.total().value() / static_cast<double>(load.crossings));
      on_wires = std::max(on_wires, load.busy.value() / static_cast<double>(load.crossings));
    }
    const double size = on_wires * narrowest(wires);
    const double all_capped = size / narrowest(capped);
    if (is_paced && least.value() >= all_capped)
      return start(capped, {.part = part, .loads = all.size(), .size = size, .least = least});
    if (is_paced || all_capped <= alone * (1 + 1e-9))
      return start(capped,
                   {.part = part, .loads = all.size(), .size = alone * narrowest(capped), .least = least});
    const double rest = size * (alone - on_wires) / (all_capped - on_wires);
    start(wires, {part, loads.size(), size, rest < 1 ? 0 : rest, capped});
  }

  void start(const Links& links, Flow flow, std::optional<double> size = {}) {
    zone_->choose(links);
    const auto bytes = std::max<std::int64_t>(1, std::llround(size.value_or(flow.size - flow.rest)));
    flow.communication = s4u::Comm::sendto_async(sender_, receiver_, bytes);
    if (flow.least > Seconds()) bound_latest_communication(Bytes(bytes) / flow.least);
    const s4u::Activity* activity = flow.communication.get();
    flows_.emplace(activity, std::move(flow));
  }

  void end(const s4u::Activity* activity) {
    const auto ended = flows_.extract(activity);
    if (ended.empty()) return;
    count_event();
    Flow& flow = ended.mapped();
    if (const double rest = std::exchange(flow.rest, 0); rest > 0) return start(flow.rest_links, flow, rest);
    for (std::size_t load = 0; load < flow.loads; ++load) leave(flow.part, load);
  }

  std::map<std::size_t, double> stop_all() override {
    std::map<std::size_t, double> left;
    for (auto& [activity, flow] : std::exchange(flows_, {})) {
      const bool is_running = flow.communication->get_state() == s4u::Activity::State::STARTED;
      left[flow.part] =
          std::min(1.0, ((is_running ? flow.communication->get_remaining() : 0) + flow.rest) / flow.size);
      if (is_running) flow.communication->cancel();
      cancelled_.push_back(flow.communication);
    }
    return left;
  }

  /// SimGrid owns its zones.
  ChosenPathZone* zone_;
  s4u::Host* sender_ = nullptr;
  s4u::Host* receiver_ = nullptr;
  /// The key is a resource and a pace. At pace 1 the link is the wire itself. At a lower pace it is a credit
  /// window in series with that wire.
  std::map<std::pair<Resource, double>, s4u::Link*> links_;
  std::unordered_map<const s4u::Activity*, Flow> flows_;
  /// Cancelled communications are kept alive, so that a late notice of their end cannot be taken for that of
  /// a new one at the same address.
  std::vector<s4u::CommPtr> cancelled_;
};

}  // namespace

std::unique_ptr<Network> make_flow_network(const NetworkSetup& setup) {
  return std::make_unique<FlowNetwork>(setup);
}

}  // namespace icsim
