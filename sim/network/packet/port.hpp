#pragma once

#include <map>
#include <tuple>

#include "icsim/network/packet/arbiter.hpp"
#include "icsim/network/packet/port_meter.hpp"

namespace icsim::packet {

/// One channel: puts packets on whichever of its sub-links is free and holds credit for them.
class Port final : public Sleeper {
 public:
  Port(const Platform& platform, ChannelId id, Fabric& fabric, const TrackBudget& track_budget);

  /// The queues here for the sub-links of the stage before.
  Queue* queues_between(const Stage& before, const Stage& here);
  /// Lets a leg that starts here compete, if it has a packet to send and is not competing already.
  void offer(Leg& leg, Picoseconds now);
  /// A packet of this port starts to leave the receiver's buffer, and has left it at `gone`.
  void release(const Packet& packet, Picoseconds now, Picoseconds gone, const Holdup& holdup);

  const PortMeter& meter() const { return meter_; }
  std::size_t sub_link_count() const { return sub_links_.size(); }
  /// Checks that all credit has come back.
  ChannelUse finish();

 private:
  struct SubLink {
    Picoseconds free_at;
    Picoseconds stalled_since = never;
    /// The part of a picosecond that packets so far have been rounded down by.
    double carry = 0.5;
  };

  void wake(Picoseconds now) override;
  void expect(Queue& queue, Picoseconds ready);
  bool try_send(std::size_t sub_link, Picoseconds now);
  void send(Queue& queue, Lane& lane, Bytes payload, Bytes on_wire, Picoseconds now);
  Packet& take_from_source(Leg& leg, Bytes payload, Picoseconds now);
  Packet& take_from_input(Queue& queue, Picoseconds now, Picoseconds gone);
  void pass_on(Packet& packet, Picoseconds head, Picoseconds tail);
  static void present(Packet& packet, Picoseconds not_before);
  void end_stall(SubLink& sub_link, const Lane& lane, Picoseconds now);
  void sleep(Picoseconds now);

  Bytes on_wire(Bytes payload) const {
    return payload == format_.payload ? full_packet_ : format_.packet_on_wire(payload);
  }
  Lane& lane(std::size_t sub_link, std::size_t virtual_channel) {
    return lanes_[sub_link * virtual_channels_ + virtual_channel];
  }

  Fabric& fabric_;
  ChannelId id_;
  PacketFormat format_;
  Bytes full_packet_;
  double picoseconds_per_byte_;
  Picoseconds latency_;
  /// The sending device's time to pass a packet to this port.
  Picoseconds crossing_time_;
  bool receiver_is_fifo_;
  std::size_t virtual_channels_;

  std::vector<SubLink> sub_links_;
  std::vector<Lane> lanes_;
  Arbiter arbiter_;
  std::size_t next_sub_link_ = 0;
  std::size_t next_virtual_channel_ = 0;
  Picoseconds first_free_;
  /// By input channel, its virtual channel, and ours.
  std::map<std::tuple<ChannelId, std::size_t, std::size_t>, std::vector<Queue>> input_queues_;
  PortMeter meter_;
};

}  // namespace icsim::packet
