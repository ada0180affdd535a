#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "icsim/network/packet/arena.hpp"
#include "icsim/network/packet/event_queue.hpp"
#include "icsim/network/packet/pool.hpp"
#include "icsim/network/packet/wire.hpp"
#include "icsim/program/program.hpp"

namespace icsim::packet {

class Dcqcn;
class Junction;
class Lane;
class NextHops;
class Port;
struct Leg;
struct Stage;

/// A packet is on a wire or in a buffer. It carries sizes and no data.
struct alignas(64) Packet {
  /// From this time on, the packet may start to leave the device that it is going to.
  Picoseconds ready;
  Bytes payload;
  Bytes on_wire;
  Leg* leg = nullptr;
  /// This is the hop that the packet is crossing.
  const Stage* stage = nullptr;
  /// The packet holds credit of this lane.
  Lane* lane = nullptr;
  Packet* next = nullptr;
  /// This is true if that credit is from the receiver's shared pool.
  bool is_on_loan = false;
  /// A switch has marked the packet as a sign of congestion.
  bool is_marked = false;
};

class PacketList {
 public:
  bool empty() const { return first_ == nullptr; }
  Packet& front() const { return *first_; }
  const Packet* first() const { return first_; }
  void push_back(Packet& packet) {
    packet.next = nullptr;
    (first_ == nullptr ? first_ : last_->next) = &packet;
    last_ = &packet;
  }
  Packet& pop_front() {
    Packet& packet = *first_;
    first_ = packet.next;
    return packet;
  }

 private:
  Packet* first_ = nullptr;
  Packet* last_ = nullptr;
};

/// A queue is one competitor for a port. It holds the packets from one input, or stands for a leg that starts
/// there.
struct Queue {
  PacketList packets;
  Leg* source = nullptr;
  /// This is the next queue in the arbiter's round.
  Queue* next = nullptr;
  std::uint32_t virtual_channel = 0;
  /// The queue may send this many packets in a turn, which is one for each ganged link of its input. With a
  /// queue for each link instead, flows would lock onto some links, and their shares would depend on
  /// nanoseconds in their start times.
  std::uint16_t quantum = 1;
  std::uint16_t served = 0;
};

/// A stage is one hop of a leg.
struct Stage {
  Port* port = nullptr;
  std::uint32_t virtual_channel = 0;
  /// Packets wait in these queues at the next stage's port. There is one queue, or at a `fifo` switch one for
  /// each sub-link. The pointer is null on the last stage.
  Queue* next_queues = nullptr;
  /// If this is not 0, the next stage has not been chosen yet, and this entry of Fabric::forks chooses it.
  std::uint32_t fork = 0;
};

/// A leg is a run of hops that one set of packets crosses, from memory or a junction to memory or a junction.
/// Its plan lists the ways that it can take, each as a *chain* of stages. All chains start at the same port,
/// and each packet takes one.
struct LegPlan {
  struct Chain {
    std::vector<Stage> stages;
    /// This is the share of the packets that take this chain or an earlier one, as a fraction of 2^64.
    std::uint64_t up_to = 0;
  };

  std::vector<Chain> chains;
  Bytes packet_payload;
  /// A *tier* is a set of legs that run side by side. All legs of a tier feed those of the next, through a
  /// junction.
  std::size_t tier = 0;
  /// Data takes this long to cross the junction that the leg starts at.
  Picoseconds crossing_time;
  bool starts_in_memory = false;
  bool sprays = false;
  /// This is set if the leg crosses bundles. Its one chain is then only a sample of what its hops are like.
  std::shared_ptr<NextHops> next_hops;
  /// If this is set, the leg is a connection with congestion control, whose state outlasts each stream.
  std::shared_ptr<Dcqcn> dcqcn;

  const Stage& first() const { return chains.front().stages.front(); }
};

/// A Leg tracks one stream's bytes on one LegPlan.
struct Leg {
  const LegPlan* plan = nullptr;
  Queue source;
  Bytes size;
  Bytes sent;
  /// `landing` counts the bytes that have set out on the last hop, and they have all arrived by `lands_at`.
  /// If the leg ends in a junction, `landing` counts the bytes that the junction has gathered.
  Bytes landing;
  Picoseconds lands_at;
  Junction* from = nullptr;
  Junction* into = nullptr;
  /// This is true while `source` is competing for the first port.
  bool is_offered = false;
  /// The leg starts a slice, whose sender waits for its last packet to leave.
  bool reports_departure = false;
  /// The dial advances with each packet, and picks the packet's chain.
  std::uint64_t dial = 0;
  TaskId task = 0;
  std::size_t flight = 0;

  /// The Skipper keeps its measurements here. `sent` and `landed` are weighted bytes in the present window,
  /// and `rate` is the bytes per picosecond in the last. `owed` is the part of a packet that skips have
  /// rounded off.
  struct Gauge {
    double sent = 0;
    double landed = 0;
    double rate = 0;
    double owed = 0;
  };
  Gauge gauge;

  /// The pacer models a sender with a rate cap, which offers a packet once it has had the time to produce it.
  /// It is a token bucket, so after a wait the sender catches up by a few packets at most:
  ///
  ///   due = max(due + payload / cap, now - bucket / cap)
  ///
  /// Times are picoseconds, with their fractions.
  struct Pacer {
    /// Zero stands for no cap.
    double time_per_byte = 0;
    double due = 0;
    Bytes bucket;
    /// Congestion control holds the next packet back until this time.
    Picoseconds not_before;

    void produce(Bytes payload, Picoseconds now) {
      due = std::max(due + payload.real() * time_per_byte, now.real() - bucket.real() * time_per_byte);
    }
    Picoseconds next_due() const { return std::max(not_before, Picoseconds(std::llround(due))); }
  };
  Pacer pacer;

  Bytes next_payload() const { return std::min(plan->packet_payload, size - sent); }
  Port& port() const { return *plan->first().port; }
};

/// A window is a stretch of time in which the Skipper measures rates. Bytes that pass at the fraction x of
/// its length get the weight 30 x^2 (1 - x)^2, whose mean is 1. The weight rises from zero and falls back
/// smoothly, so it hardly matters where the window cuts a repeating pattern. The error falls with the cube of
/// the window's length.
struct Window {
  Picoseconds start;
  double inverse_length = 0;

  double weigh(Bytes size, Picoseconds now) const {
    const double x = (now - start).real() * inverse_length;
    return size.real() * 30 * x * x * (1 - x) * (1 - x);
  }
};

/// The fabric holds the state that all parts of the packet model share.
struct Fabric {
  Arena memory;
  EventQueue event_queue;
  Pool<Packet> packets{memory};
  std::int64_t packet_hops = 0;
  Window window;
  /// Skips have put the run's clock this far ahead of the event queue's time.
  Picoseconds skipped;
  /// This is called when a leg that ends in memory has its last byte on the last wire.
  std::function<void(const Leg&)> on_landing;
  /// This is called when a leg with `reports_departure` has sent its last packet.
  std::function<void(const Leg&, Picoseconds now)> on_departure;
  /// Ports point into this set.
  std::set<Wire> wires;
  /// Each function makes one switch's choice on a route that adapts. It gives the stage of a packet on its
  /// way to that switch, followed by the stage that the packet then takes.
  std::deque<std::function<const Stage*(Picoseconds now)>> forks{1};
  std::uint64_t seed = 0;
  /// A connection is known by its sender, its NIC and its receiver, so that it keeps its rate when it is
  /// routed anew.
  std::map<std::array<std::size_t, 3>, std::shared_ptr<Dcqcn>> connections;
  // Release 0.1.0 had this name.
  EventQueue& agenda = event_queue;
};

}  // namespace icsim::packet
