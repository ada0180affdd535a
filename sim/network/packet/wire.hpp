// This header is internal: it may change in any release.
#pragma once

#include <tuple>

#include "icsim/platform/link_spec.hpp"

namespace icsim::packet {

/// A wire holds the figures of a channel that packets do not change. Like channels share one copy, so that a
/// fabric of thousands of ports reads them from the processor's nearest cache.
struct Wire {
  PacketFormat format;
  /// The sending device takes this long to pass a packet to the channel.
  Picoseconds crossing_time;
  Picoseconds latency;
  Picoseconds credit_return;
  Bytes credit_unit;
  double picoseconds_per_byte = 0;
  /// The next three follow from the figures above.
  Bytes full_packet;
  Bytes full_credit;
  Picoseconds full_packet_time;

  Bytes on_wire(Bytes payload) const {
    if (payload == format.payload) [[likely]]
      return full_packet;
    return format.packet_on_wire(payload);
  }
  Picoseconds time_for(Bytes on_wire) const {
    return Picoseconds(std::llround(on_wire.real() * picoseconds_per_byte));
  }
  Bytes credit_for(Bytes on_wire) const {
    if (on_wire == full_packet) [[likely]]
      return full_credit;
    return credit_unit * pieces_to_cover(on_wire, credit_unit);
  }

  auto key() const {
    return std::tie(format.payload, format.header, format.flit, crossing_time, latency, credit_return,
                    credit_unit, picoseconds_per_byte);
  }
  bool operator<(const Wire& other) const { return key() < other.key(); }
};

}  // namespace icsim::packet
