#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/network/packet/deadlock.hpp"
#include "icsim/network/packet/skipper.hpp"

namespace icsim::packet {
namespace {

/// Checks are frequent enough to end a run within a second of a deadlock that leaves other traffic moving.
constexpr std::int64_t events_between_checks = 1 << 21;

/// Says whether a nanosecond can decide a route's share of a congested fabric. That is so where its packets
/// take several ways, and a way's load, pauses or batches of credit then act on which packets come next.
bool is_sensitive(const Platform& platform, const Route& route) {
  const Hops& hops = route.paths.front().hops;
  const auto is_parallel_and_bursty = [&](const Hop& hop) {
    const Channel& channel = platform.channel(hop.channel);
    return (channel.pause || channel.spec->credit_batch > Bytes()) &&
           (route.paths.size() > 1 || route.width_of(hop) > 1);
  };
  return route.sprays || route.adapts || std::ranges::any_of(hops, is_parallel_and_bursty);
}

/// This is the packet fidelity. It models a lossless fabric packet by packet, with credits or pauses,
/// round-robin outputs and virtual cut-through switches. It omits loss, link retry and the bandwidth of
/// control messages. port.hpp and lane.hpp have the equations.
///
/// It has more events than SimGrid could take, so it runs its own event queue between the clock's instants.
class PacketNetwork final : public Network {
 public:
  explicit PacketNetwork(const NetworkSetup& setup)
      : setup_(setup),
        ports_(setup.platform, fabric_, setup.track_budget),
        flights_(fabric_),
        skipper_(fabric_, ports_, flights_) {
    fabric_.seed = setup.platform.hashing().seed;
    setup_.clock.host([this] { run_ahead(); });
    fabric_.on_landing = [this](const Leg& leg) { land(leg); };
    fabric_.on_departure = [this](const Leg& leg, Picoseconds now) { depart(leg, now); };
  }

  void send(const Stream& stream) override {
    auto plan = plans_.find(stream.route);
    if (plan == plans_.end())
      plan = plans_.emplace(stream.route, plan_route(setup_.platform, *stream.route, ports_)).first;
    // Streams that software paces do not race for the links, so they are not sensitive.
    if (!stream.cap && is_sensitive(setup_.platform, *stream.route)) {
      has_sensitive_streams_ = true;
      skipper_.become_reluctant();
    }
    flights_.start(stream, plan->second, now());
    note_change(now());
  }

  std::vector<Unsent> recall() override {
    note_change(now());
    return flights_.recall(now());
  }

  void link_changed(std::size_t link) override {
    for (const ChannelId id : {2 * link, 2 * link + 1}) {
      if (Port* port = ports_.find(id)) port->follow_health(setup_.platform.channel(id), now());
    }
  }

  void report(RunResult& result) override {
    ensure(fabric_.packets.in_use() == 0, "every packet arrives");
    for (Port* port : ports_.all()) result.channels.push_back(port->finish());
    std::erase_if(result.channels, [](const ChannelUse& use) { return use.payload == Bytes(); });
    std::ranges::sort(result.channels, {}, &ChannelUse::channel);
    result.engine.packet_hops = fabric_.packet_hops;
    result.engine.events = fabric_.event_queue.events();
    result.engine.skips = skipper_.skips();
    const auto is_congested = [&](const ChannelUse& use) {
      const Channel& channel = setup_.platform.channel(use.channel);
      return use.stalled > use.busy / 20 &&
             setup_.platform.device(channel.from).kind == DeviceKind::packet_switch &&
             setup_.platform.device(channel.to).kind == DeviceKind::packet_switch;
    };
    if (has_sensitive_streams_ && skipper_.skips() > 0 && std::ranges::any_of(result.channels, is_congested))
      result.approximate = {
          "flows that take several ways congested the links between switches, and time was skipped; there a "
          "small difference moves single finishes by several percent, under --exact too"};
  }

  std::int64_t events() const override { return fabric_.event_queue.events(); }

 private:
  Picoseconds to_event_queue_time(Seconds time) const { return to_picoseconds(time) - fabric_.skipped; }
  Seconds to_clock_time(Picoseconds time) const { return to_seconds(time + fabric_.skipped); }
  Picoseconds now() const {
    return std::max(to_event_queue_time(setup_.clock.now()), fabric_.event_queue.now());
  }

  void note_change(Picoseconds time) {
    if (!setup_.exact) skipper_.start_over(time);
  }

  void depart(const Leg& leg, Picoseconds now) {
    const std::optional<std::size_t> tag = flights_.depart(leg);
    if (!tag) return;
    horizon_ = std::min(horizon_, now);
    setup_.clock.at(to_clock_time(now), [this, tag = *tag] { setup_.on_departure(tag); });
  }

  void land(const Leg& leg) {
    note_change(now());
    const std::optional<Picoseconds> arrival = flights_.land(leg);
    if (!arrival) return;
    horizon_ = std::min(horizon_, *arrival);
    setup_.clock.at(to_clock_time(*arrival),
                    [this, flight = leg.flight] { setup_.on_delivery(flights_.finish(flight)); });
  }

  /// Ports act after the clock's calls of the same instant, so that new streams take part in arbitration.
  void run_ahead() {
    EventQueue& event_queue = fabric_.event_queue;
    const Seconds until = setup_.clock.next_instant().value_or(max_simulated_time);
    horizon_ = to_event_queue_time(until);
    while (true) {
      while (event_queue.run_next_before(std::min(horizon_, skipper_.window_end()))) {
        if (event_queue.events() >= next_check_) check_for_deadlock();
      }
      if (event_queue.is_empty() || skipper_.window_end() > horizon_) break;
      end_window();
    }
    if (event_queue.is_empty() && flights_.in_the_air() > 0) check_for_deadlock();
    if (!setup_.clock.next_instant() && !event_queue.is_empty()) fail_time_limit();
  }

  /// Ends the skipper's window. A skip stops at the time that `--focus` names, and the next skip comes a
  /// window later.
  void end_window() {
    const Picoseconds now = skipper_.window_end();
    const Picoseconds focus = to_event_queue_time(setup_.track_budget.focus.value_or(Seconds()));
    const Picoseconds before = fabric_.skipped;
    skipper_.end_window((focus > now ? std::min(focus, horizon_) : horizon_) - now);
    horizon_ -= fabric_.skipped - before;
  }

  void check_for_deadlock() {
    next_check_ = fabric_.event_queue.events() + events_between_checks +
                  20 * static_cast<std::int64_t>(fabric_.packets.in_use());
    setup_.on_progress(to_clock_time(fabric_.event_queue.now()));
    // The progress call may have put a new instant on the clock.
    horizon_ =
        std::min(horizon_, to_event_queue_time(setup_.clock.next_instant().value_or(max_simulated_time)));
    const bool is_at_rest = fabric_.event_queue.is_empty();
    const std::vector<ChannelId> cycle = find_deadlock(ports_, flights_, is_at_rest);
    if (cycle.empty())
      return ensure(!is_at_rest || flights_.in_the_air() == 0, "only a deadlock stops every packet");
    const bool is_paused = setup_.platform.channel(cycle.front()).spec->has_pfc;
    std::string message = fmt::format(
        "{} deadlock by {}: each of these links is {}, and the packets in its buffer wait for the next:\n",
        is_paused ? "PFC" : "credit", to_text(to_clock_time(fabric_.event_queue.now())),
        is_paused ? "paused" : "out of credit");
    for (const ChannelId id : cycle) message += fmt::format("  {}\n", setup_.platform.channel_name(id));
    throw Error(ExitStatus::cannot_finish,
                message + "and the last waits for the first. Add virtual_channels, or change the routes.");
  }

  NetworkSetup setup_;
  Fabric fabric_;
  Ports ports_;
  Flights flights_;
  Skipper skipper_;
  std::unordered_map<const Route*, RoutePlan> plans_;
  Picoseconds horizon_;
  bool has_sensitive_streams_ = false;
  std::int64_t next_check_ = events_between_checks;
};

}  // namespace
}  // namespace icsim::packet

namespace icsim {

std::unique_ptr<Network> make_packet_network(const NetworkSetup& setup) {
  return std::make_unique<packet::PacketNetwork>(setup);
}

}  // namespace icsim
