#pragma once

#include <span>

#include "icsim/network/packet/packet.hpp"

namespace icsim::packet {

/// Where a stream's data is cut into the next link's packets, merged, multicast or stored. It gathers bytes
/// outside the credit pool, or parts of packets could fill a buffer for good, but unless it is a memory it
/// holds only a few packets' worth, so backpressure passes.
///
/// A merge pulls its data: its senders stay within a window of its output. If they could run ahead, one
/// stream's early packets would fill the buffers that another's late ones need. So does a junction that reads
/// from a memory, like a NIC from its host's, or staged streams could close a cycle of buffers through the
/// hosts.
class Junction final : public EventHandler {
 public:
  Junction() : EventHandler(Turn::early) {}

  void connect(Fabric& fabric, std::span<Leg* const> inputs, std::span<Leg* const> outputs);

  /// A memory takes packets out of the buffer as they arrive.
  bool is_memory() const { return room_ == max_size; }
  Picoseconds crossing_time() const { return crossing_time_; }
  /// From the start of the stream, and from every input.
  Bytes gathered() const { return gathered_; }
  bool lets_send(const Leg& input) const { return !pulls_ || input.sent - taken_ < room_; }
  void receive(Packet& packet);
  /// An output has taken a packet.
  void make_room(Picoseconds now);

  const PacketList& waiting() const { return waiting_; }
  /// The output that keeps it from taking packets; null if none does.
  const Leg* blocked_by() const { return is_full() ? slowest_output_ : nullptr; }

 private:
  void wake(Picoseconds now) override { gather(now); }
  void gather(Picoseconds now);
  bool is_full() const { return !pulls_ && gathered_ - taken_ >= room_; }

  Fabric* fabric_ = nullptr;
  std::vector<Leg*> inputs_;
  std::vector<Leg*> outputs_;
  const Leg* slowest_input_ = nullptr;
  const Leg* slowest_output_ = nullptr;
  Picoseconds crossing_time_;
  bool pulls_ = false;
  Bytes room_;
  Bytes gathered_;
  Bytes taken_;
  PacketList waiting_;
};

}  // namespace icsim::packet
