#pragma once

#include <span>

#include "icsim/network/packet/packet.hpp"

namespace icsim::packet {

/// A junction models a place between legs where a device cuts a stream's data into the next link's packets,
/// merges it, multicasts it or stores it. Sums and copies take no time beyond the device's crossing time. A
/// junction gathers bytes outside the credit pool, since parts of packets could otherwise fill a buffer for
/// good. Unless it is a memory it holds only a few packets, so backpressure passes through it:
///
///   room     = two packets for each output sub-link + one for each input sub-link
///   gathered = the least that any input has delivered
///   taken    = the least that any output has sent
///
/// It accepts packets while gathered - taken < room.
///
/// A merge instead *pulls* its data. Each sender may send while sent - taken < room, and the room grows by
/// two bandwidth-delay products for each hop of the input. If senders could run further ahead, one stream's
/// early packets would fill the buffers that another's late ones need. A junction that reads from a memory
/// also pulls, as a NIC does from its host's. Staged streams could otherwise close a cycle of buffers through
/// the hosts.
class Junction final : public EventHandler {
 public:
  Junction() : EventHandler(Turn::early) {}

  void connect(Fabric& fabric, std::span<Leg* const> inputs, std::span<Leg* const> outputs);

  /// Says whether the junction is a memory, which takes packets out of the buffer as soon as they arrive.
  bool is_memory() const { return room_ == max_size; }
  Picoseconds crossing_time() const { return crossing_time_; }
  /// Gives the bytes that every input has delivered since the start of the stream.
  Bytes gathered() const { return gathered_; }
  bool lets_send(const Leg& input) const { return !pulls_ || input.sent - taken_ < room_; }
  void receive(Packet& packet);
  /// Notes that an output has taken a packet, which may make room for more input.
  void make_room(Picoseconds now);

  const PacketList& waiting() const { return waiting_; }
  /// Gives the output that keeps the junction from taking packets, or null if none does.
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
