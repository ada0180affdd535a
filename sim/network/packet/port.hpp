#pragma once

#include <map>
#include <span>
#include <tuple>

#include "icsim/network/packet/arbiter.hpp"
#include "icsim/network/packet/flow_control.hpp"
#include "icsim/network/packet/output_queue.hpp"
#include "icsim/network/packet/port_meter.hpp"
#include "icsim/network/packet/shared_pool.hpp"
#include "icsim/platform/route.hpp"

namespace icsim::packet {

/// A port models the sending end of one channel. It takes packets from its queues in turn, and puts each on
/// whichever sub-link is free and holds credit for all of it. Switches are virtual cut-through, so a packet
/// that starts at time t has
///
///   duration = bytes on the wire / the sub-link's rate
///   head     = t + latency
///   tail     = head + duration
///   ready    = max(head, tail - its duration on the next hop) + the switch's crossing time
///
/// It may start on the next hop at `ready`, so its tail never leaves before it has arrived. For example,
/// 4,000 bytes at 50 GB/s take 80 ns, and wait 40 ns after their head arrives if the next hop has 100 GB/s.
///
/// At any moment a sub-link is busy, idle or *stalled*, which means that data waits and there is no credit.
/// The model omits bit errors, loss and retransmission, and credits take no bandwidth.
class alignas(64) Port final : public EventHandler {
 public:
  /// The port shares these with other ports. A pointer is null if the port has no such thing.
  struct Shared {
    SharedPool* pool = nullptr;
    /// For each sub-link, the duplex limit on both directions together is used up until this time.
    Picoseconds* duplex_free_at = nullptr;
    PauseBuffer* pauses = nullptr;
  };
  Port(const Platform& platform, ChannelId id, const Channel& channel, Fabric& fabric, Shared shared,
       const TrackBudget& track_budget);

  /// Gives the queues at this port for packets from the stage `before`, in the form of Stage::next_queues.
  Queue* queues_between(const Stage& before, const Hop& here);
  /// Lets a leg that starts here compete, if it has a packet to send and is not competing already.
  void offer(Leg& leg, Picoseconds now);
  /// Notes that a packet which this port sent now starts to leave the receiver's buffer, and has left it at
  /// `gone`.
  void release(const Packet& packet, Picoseconds now, Picoseconds gone, const WaitCause& holdup);

  /// Forgets the legs that compete here and have nothing left to send.
  void drop_spent_sources(Picoseconds now);
  /// Takes on the channel's new health. A channel with no working sub-link still passes on the packets that
  /// were already on their way to it.
  void follow_health(const Channel& channel, Picoseconds now);

  void for_each_input(const std::function<void(const Queue&)>& visit) const;
  /// Says whether a packet waits here with no credit for it, either in hand or on the way.
  bool is_starved(std::size_t virtual_channel);

  /// Sends credit from the receiver back to a lane, for data that has left the buffer at `gone`.
  void note_credit(Lane& lane, Bytes credit, Picoseconds gone, const WaitCause& holdup) {
    lane.send_credit_back(credit, gone + wire_->credit_return, holdup, fabric_.memory);
  }
  /// Does what `note_credit` does, and also wakes the port when the credit arrives if the sub-link is
  /// stalled.
  void return_credit(Lane& lane, Bytes credit, Picoseconds gone, const WaitCause& holdup) {
    note_credit(lane, credit, gone, holdup);
    if (sub_links_[lane.sub_link()].stalled_since != never)
      fabric_.event_queue.wake(*this, gone + wire_->credit_return);
  }
  /// Gives the picoseconds that a new packet would wait here if nothing held the port up. Call it only on a
  /// switch that routes adaptively, since others may not keep the count.
  double load(Picoseconds now) const;

  const Wire& wire() const { return *wire_; }
  std::size_t lane_count() const { return sub_links_.size() * virtual_channels_; }
  std::size_t number_of(const Lane& own) const { return static_cast<std::size_t>(&own - lanes_); }
  Lane& lane_at(std::size_t number) { return lanes_[number]; }
  ChannelId id() const { return id_; }
  Bytes bdp() const { return bdp_; }
  const PortMeter& meter() const { return meter_; }
  PortMeter& meter() { return meter_; }
  void skip(Picoseconds now, Picoseconds duration);
  std::size_t sub_link_count() const { return sub_links_.size(); }
  /// Checks that all credit has come back, and gives the channel's counters.
  ChannelUse finish();

 private:
  struct SubLink {
    Picoseconds free_at;
    Picoseconds stalled_since = never;
    /// Packet times are whole picoseconds. This fraction carries the rounding error over to the next packet.
    double carry = 0.5;
  };

  void wake(Picoseconds now) override;
  void prefetch(int depth) const override;
  void serve_lanes(Picoseconds now);
  void serve_only_lane(Picoseconds now);
  void expect(Queue& queue, Picoseconds ready);
  bool try_send(std::size_t sub_link, Picoseconds now);
  void send(Queue& queue, Lane& lane, Bytes payload, Bytes on_wire, Picoseconds now);
  Picoseconds occupy(std::size_t index, Bytes on_wire, Picoseconds now);
  void free_room(const Packet& packet, Picoseconds gone, const WaitCause& holdup);
  Picoseconds next_chance_for(std::size_t sub_link, Picoseconds now);
  Packet& take_from_source(Leg& leg, Bytes payload, Picoseconds now);
  Packet& take_from_input(Queue& queue, Picoseconds now, Picoseconds gone);
  void pass_on(Packet& packet, Picoseconds head, Picoseconds tail);
  static void present(Packet& packet, std::size_t index, Picoseconds not_before);
  void end_stall(SubLink& sub_link, const Lane& lane, Picoseconds now);
  void sleep(Picoseconds now);

  bool can_pay(Lane& lane, Bytes on_wire, Picoseconds now) {
    const Bytes credit = wire_->credit_for(on_wire);
    return has_control_ ? control_->may_send(lane, credit, now) : lane.has_credit(credit, now);
  }
  Lane& lane(std::size_t sub_link, std::size_t virtual_channel) {
    return lanes_[sub_link * virtual_channels_ + virtual_channel];
  }

  // The members lie in order of use, so that a packet's passage reads few cache lines. Those that the
  // upstream port reads come first. A *plain* port has one lane with its own credit, so it has only to choose
  // whose turn it is.
  bool is_plain_ = false;
  /// These two say whether `control_` and `output_` are set, which lie beyond what a plain port reads.
  bool has_control_ = false;
  bool has_output_ = false;
  bool is_duplex_;
  bool receiver_is_fifo_;
  Picoseconds first_free_;
  const Wire* wire_;
  Arbiter arbiter_;

  // The members that the downstream port reads start here.
  Fabric& fabric_;
  /// A port with one sub-link or one lane holds it in itself, and any other has them in the arena.
  SubLink only_sub_link_;
  /// Only the first `live_` sub-links are working.
  std::span<SubLink> sub_links_;
  Lane* lanes_ = &only_lane_;
  PortMeter meter_;
  Lane only_lane_;

  // A plain port needs none of the members from here on to move a packet.
  Shared shared_;
  std::unique_ptr<FlowControl> control_;
  std::unique_ptr<OutputQueue> output_;
  std::size_t live_;
  std::size_t virtual_channels_;
  std::size_t next_sub_link_ = 0;
  std::size_t next_virtual_channel_ = 0;
  ChannelId id_;
  Bytes bdp_;
  /// This is a packet's time at the duplex limit, divided by its time on the wire.
  double duplex_ratio_;
  /// The key is the input channel, the virtual channel there, and the virtual channel on this port.
  std::map<std::tuple<ChannelId, std::size_t, std::size_t>, std::pmr::vector<Queue>> input_queues_;
};

}  // namespace icsim::packet
