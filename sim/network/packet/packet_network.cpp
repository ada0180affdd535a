#include <span>

#include "icsim/network/network.hpp"
#include "icsim/network/packet/junction.hpp"
#include "icsim/network/packet/port.hpp"

namespace icsim::packet {
namespace {

/// A stream on its way.
struct Flight {
  std::vector<Leg*> legs;
  /// For each stage of each leg, how long its port had stalled when the stream began.
  std::vector<Seconds> stalled_before;
  std::size_t paths_left = 0;
  Picoseconds lands_at;
  OnDelivery on_delivery;
};

/// Lays streams out as legs over ports, and runs the ports between the clock's instants.
class PacketNetwork final : public Network {
 public:
  explicit PacketNetwork(const NetworkSetup& setup)
      : setup_(setup), ports_(setup.platform.channels().size()) {
    setup_.clock.host([this] { run_ahead(); });
  }

  void send(const Stream& stream, OnDelivery on_delivery) override {
    const Picoseconds now = std::max(to_picoseconds(setup_.clock.now()), fabric_.agenda.now());
    Flight& flight = flights_.take();
    flight.legs.clear();
    flight.stalled_before.clear();
    flight.lands_at = now;
    flight.on_delivery = std::move(on_delivery);

    const Bytes unit = largest_payload(*stream.route);
    const std::vector<std::int64_t> units =
        deal(*stream.route, pieces_to_cover(stream.size, unit), stream.salt);
    Bytes left = stream.size;
    for (std::size_t i = 0; i < units.size(); ++i) {
      const Bytes size = std::min(unit * units[i], left);
      left -= size;
      if (size > Bytes()) lay_path(flight, stream.route->paths[i].hops, size, stream.task);
    }
    for (Leg* leg : flight.legs) {
      for (const Stage& stage : leg->stages)
        flight.stalled_before.push_back(stage.port->meter().stalled(now));
      leg->stages.front().port->offer(*leg, now);
    }
  }

  void report(RunResult& result) override {
    ensure(fabric_.packets.in_use() == 0, "every packet arrives");
    for (const std::unique_ptr<Port>& used : ports_) {
      if (used) result.channels.push_back(used->finish());
    }
    result.engine.packet_hops = fabric_.packet_hops;
    result.engine.events = fabric_.agenda.events();
  }

 private:
  Port& port(ChannelId id) {
    if (!ports_[id]) ports_[id] = std::make_unique<Port>(setup_.platform, id, fabric_, setup_.track_budget);
    return *ports_[id];
  }

  Bytes largest_payload(const Route& route) const {
    Bytes largest;
    for (const Hop& hop : route.paths.front().hops) {
      const Channel& channel = setup_.platform.channel(hop.channel);
      if (!channel.is_drain()) largest = std::max(largest, channel.spec->format.payload);
    }
    return largest;
  }

  void lay_path(Flight& flight, std::span<const Hop> hops, Bytes size, TaskId task) {
    Leg* last = nullptr;
    while (!hops.empty()) {
      Leg& leg = lay_leg(hops, size, task);
      if (last != nullptr) {
        junctions_.take().connect(fabric_, *last, leg,
                                  to_picoseconds(setup_.platform.crossing_time(hops.front().channel)));
      }
      flight.legs.push_back(&leg);
      hops = hops.subspan(leg.stages.size());
      last = &leg;
    }
    ensure(last != nullptr, "a path has a hop");
    ++flight.paths_left;
    last->on_landing = [this, &flight, last] { land(flight, last->lands_at); };
  }

  /// Takes hops for as long as they carry the same packets. A drain takes any.
  Leg& lay_leg(std::span<const Hop> hops, Bytes size, TaskId task) {
    Leg& leg = legs_.take();
    leg.stages.clear();
    leg = {.stages = std::move(leg.stages),
           .source = {.source = &leg, .virtual_channel = hops.front().virtual_channel},
           .packet_payload = setup_.platform.channel(hops.front().channel).spec->format.payload,
           .size = size,
           .task = task};
    for (const Hop& hop : hops) {
      const Channel& channel = setup_.platform.channel(hop.channel);
      if (!channel.is_drain() && channel.spec->format.payload != leg.packet_payload) break;
      const Stage stage{&leg, &port(hop.channel), hop.virtual_channel};
      if (!leg.stages.empty())
        leg.stages.back().next_queues = stage.port->queues_between(leg.stages.back(), stage);
      leg.stages.push_back(stage);
    }
    return leg;
  }

  void land(Flight& flight, Picoseconds time) {
    flight.lands_at = std::max(flight.lands_at, time);
    if (--flight.paths_left > 0) return;
    horizon_ = std::min(horizon_, flight.lands_at);
    setup_.clock.at(to_seconds(flight.lands_at), [this, &flight] { deliver(flight); });
  }

  void deliver(Flight& flight) {
    Seconds stalled;
    auto before = flight.stalled_before.begin();
    for (Leg* leg : flight.legs) {
      for (const Stage& stage : leg->stages)
        stalled = std::max(stalled, stage.port->meter().stalled(flight.lands_at) - *before++);
      if (leg->into != nullptr) junctions_.give_back(*leg->into);
      legs_.give_back(*leg);
    }
    const OnDelivery on_delivery = std::move(flight.on_delivery);
    flights_.give_back(flight);
    on_delivery(stalled);
  }

  /// Ports act after the clock's calls of the same instant, so that new streams take part in arbitration.
  void run_ahead() {
    const std::optional<Seconds> next_instant = setup_.clock.next_instant();
    horizon_ = to_picoseconds(next_instant.value_or(max_simulated_time));
    while (fabric_.agenda.next_time() < horizon_) fabric_.agenda.run_next();
    if (!setup_.clock.next_instant() && fabric_.agenda.next_time() != never) fail_time_limit();
  }

  NetworkSetup setup_;
  Fabric fabric_;
  /// By channel, made on first use.
  std::vector<std::unique_ptr<Port>> ports_;
  Pool<Flight> flights_;
  Pool<Leg> legs_;
  Pool<Junction> junctions_;
  Picoseconds horizon_;
};

}  // namespace
}  // namespace icsim::packet

namespace icsim {

std::unique_ptr<Network> make_packet_network(const NetworkSetup& setup) {
  return std::make_unique<packet::PacketNetwork>(setup);
}

}  // namespace icsim
