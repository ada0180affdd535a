#pragma once

#include "icsim/network/packet/packet.hpp"

namespace icsim::packet {

/// Where a stream's data is cut into the next link's packets. It gathers bytes outside the credit pool,
/// or parts of packets could fill a buffer for good, but only a few packets' worth, so backpressure passes.
class Junction final : public Sleeper {
 public:
  Junction() : Sleeper(0) {}

  void connect(Fabric& fabric, Leg& input, Leg& output, Picoseconds crossing_time);

  Picoseconds crossing_time() const { return crossing_time_; }
  /// From the start of the stream.
  Bytes gathered() const { return gathered_; }
  void receive(Packet& packet);
  /// The output has taken a packet.
  void make_room(Picoseconds now) { gather(now); }

 private:
  void wake(Picoseconds now) override;
  void gather(Picoseconds now);

  Fabric* fabric_ = nullptr;
  Leg* output_ = nullptr;
  Picoseconds crossing_time_;
  Bytes room_;
  Bytes gathered_;
  PacketList waiting_;
};

}  // namespace icsim::packet
