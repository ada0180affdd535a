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

/// A packet on a wire or in a buffer.
struct alignas(64) Packet {
  /// When it may start to leave the device that it is going to.
  Picoseconds ready;
  Bytes payload;
  Bytes on_wire;
  Leg* leg = nullptr;
  /// The hop that it is crossing.
  const Stage* stage = nullptr;
  /// Whose credit it holds.
  Lane* lane = nullptr;
  Packet* next = nullptr;
  /// Whether that credit is from the receiver's shared pool.
  bool is_on_loan = false;
  /// A switch has marked it as a sign of congestion.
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

/// One competitor for a port: the packets from one input, or a leg that starts there.
struct Queue {
  PacketList packets;
  Leg* source = nullptr;
  /// In the arbiter's round.
  Queue* next = nullptr;
  std::uint32_t virtual_channel = 0;
  /// Packets in a turn: one for each ganged link. Queues for each link would let flows lock onto some of
  /// them, and their shares would hang on nanoseconds in their start times.
  std::uint16_t quantum = 1;
  std::uint16_t served = 0;
};

/// One hop of a leg.
struct Stage {
  Port* port = nullptr;
  std::uint32_t virtual_channel = 0;
  /// At the next stage's port: one, or at a `fifo` switch one for each sub-link. Null on the last stage.
  Queue* next_queues = nullptr;
  /// If it is not 0, the next stage is still open, and this entry of the fabric's `forks` chooses it.
  std::uint32_t fork = 0;
};

/// Hops that one set of packets crosses, from memory or a junction to memory or a junction. Each packet
/// takes one of its chains of stages, which all start at the same port.
struct LegPlan {
  struct Chain {
    std::vector<Stage> stages;
    /// Its share of the packets and those of the chains before it, out of 2^64.
    std::uint64_t up_to = 0;
  };

  std::vector<Chain> chains;
  Bytes packet_payload;
  /// Legs of one tier all feed those of the next, through a junction.
  std::size_t tier = 0;
  /// Of the junction that it starts at.
  Picoseconds crossing_time;
  bool starts_in_memory = false;
  bool sprays = false;
  /// A leg that crosses bundles has these, and its one chain only shows what its hops are like.
  std::shared_ptr<NextHops> next_hops;
  /// If it is set, the leg is a connection with congestion control, whose state outlasts each stream.
  std::shared_ptr<Dcqcn> dcqcn;

  const Stage& first() const { return chains.front().stages.front(); }
};

/// A stream's bytes on one LegPlan.
struct Leg {
  const LegPlan* plan = nullptr;
  Queue source;
  Bytes size;
  Bytes sent;
  /// Bytes that have set out on the last hop and when they arrive, or that the junction ahead has gathered.
  Bytes landing;
  Picoseconds lands_at;
  Junction* from = nullptr;
  Junction* into = nullptr;
  /// Whether `source` is competing for the first port.
  bool is_offered = false;
  /// It starts a slice, whose sender waits for its last packet to leave.
  bool reports_departure = false;
  /// Picks each packet's chain.
  std::uint64_t dial = 0;
  TaskId task = 0;
  std::size_t flight = 0;

  /// What the Skipper measures: weighted bytes in this window, bytes a picosecond in the last, and the part
  /// of a packet that skips have rounded off.
  struct Gauge {
    double sent = 0;
    double landed = 0;
    double rate = 0;
    double owed = 0;
  };
  Gauge gauge;

  /// A sender with a rate cap offers a packet once it has had the time to produce it. It is a token bucket:
  /// after a wait it catches up by a few packets at most. Times are picoseconds, with their fractions.
  struct Pacer {
    /// Zero stands for no cap.
    double time_per_byte = 0;
    double due = 0;
    Bytes bucket;
    /// Congestion control holds the next packet back until then.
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

/// A stretch of time in which rates are measured. Its weight rises from zero and falls back smoothly, so that
/// where it cuts a repeating pattern hardly matters: the error falls with the cube of its length.
struct Window {
  Picoseconds start;
  double inverse_length = 0;

  double weigh(Bytes size, Picoseconds now) const {
    const double x = (now - start).real() * inverse_length;
    return size.real() * 30 * x * x * (1 - x) * (1 - x);
  }
};

/// What all parts of the packet model share.
struct Fabric {
  Arena memory;
  EventQueue event_queue;
  Pool<Packet> packets{memory};
  std::int64_t packet_hops = 0;
  Window window;
  /// How far the clock is ahead of the event queue.
  Picoseconds skipped;
  /// Called when a leg that ends in memory has its last byte on the last wire.
  std::function<void(const Leg&)> on_landing;
  /// Called when a leg that reports it has sent its last packet.
  std::function<void(const Leg&, Picoseconds now)> on_departure;
  /// Ports point into this set.
  std::set<Wire> wires;
  /// Each gives the stage of a packet on its way to a switch, followed by the one that it then takes.
  std::deque<std::function<const Stage*(Picoseconds now)>> forks{1};
  std::uint64_t seed = 0;
  /// A connection is known by its sender, its NIC and its receiver, so that it keeps its rate when it is
  /// routed anew.
  std::map<std::array<std::size_t, 3>, std::shared_ptr<Dcqcn>> connections;
  // Release 0.1.0 had this name.
  EventQueue& agenda = event_queue;
};

}  // namespace icsim::packet
