#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "icsim/network/packet/agenda.hpp"
#include "icsim/network/packet/pool.hpp"
#include "icsim/program/program.hpp"

namespace icsim::packet {

class Junction;
class Lane;
class Port;
struct Leg;
struct Stage;

/// A packet on a wire or in a buffer.
struct Packet {
  /// When it may start to leave the device that it is going to.
  Picoseconds ready;
  Bytes payload;
  Bytes on_wire;
  /// The hop that it is crossing.
  const Stage* stage = nullptr;
  /// Whose credit it holds.
  Lane* lane = nullptr;
  Packet* next = nullptr;
};

class PacketList {
 public:
  bool empty() const { return first_ == nullptr; }
  Packet& front() const { return *first_; }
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

/// One competitor for a port: the packets from one input lane, or a leg that starts there.
struct Queue {
  PacketList packets;
  Leg* source = nullptr;
  std::size_t virtual_channel = 0;
};

/// One hop of a leg.
struct Stage {
  Leg* leg = nullptr;
  Port* port = nullptr;
  std::size_t virtual_channel = 0;
  /// At the next stage's port, one for each sub-link of this one. Null on the last stage.
  Queue* next_queues = nullptr;
};

/// The hops of a path that one set of packets crosses. It starts and ends in memory or at a junction.
struct Leg {
  std::vector<Stage> stages;
  Queue source;
  Bytes packet_payload;
  Bytes size;
  Bytes sent;
  /// Bytes that have set out on the last hop, and when the last of them arrives.
  Bytes landing;
  Picoseconds lands_at;
  Junction* from = nullptr;
  Junction* into = nullptr;
  /// Whether `source` is competing for the first port.
  bool is_offered = false;
  TaskId task = 0;
  /// Called when a leg that ends in memory has its last byte on the last wire.
  std::function<void()> on_landing;

  Bytes next_payload() const { return std::min(packet_payload, size - sent); }
};

/// What all parts of the packet model share.
struct Fabric {
  Agenda agenda;
  Pool<Packet> packets;
  std::int64_t packet_hops = 0;
};

}  // namespace icsim::packet
