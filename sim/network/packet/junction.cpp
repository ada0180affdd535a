#include "icsim/network/packet/junction.hpp"

#include "icsim/network/packet/port.hpp"

namespace icsim::packet {

void Junction::connect(Fabric& fabric, Leg& input, Leg& output, Picoseconds crossing_time) {
  fabric_ = &fabric;
  output_ = &output;
  crossing_time_ = crossing_time;
  room_ = output.packet_payload * output.stages.front().port->sub_link_count() +
          input.packet_payload * input.stages.back().port->sub_link_count();
  gathered_ = {};
  input.into = this;
  output.from = this;
}

void Junction::receive(Packet& packet) {
  if (waiting_.empty()) fabric_->agenda.wake(*this, std::max(packet.ready, fabric_->agenda.now()));
  waiting_.push_back(packet);
}

void Junction::wake(Picoseconds now) {
  if (waiting_.empty()) return;
  gather(now);
  output_->stages.front().port->offer(*output_, now);
}

void Junction::gather(Picoseconds now) {
  while (!waiting_.empty() && gathered_ - output_->sent < room_) {
    if (waiting_.front().ready > now) return fabric_->agenda.wake(*this, waiting_.front().ready);
    Packet& packet = waiting_.pop_front();
    gathered_ += packet.payload;
    packet.lane->port().release(packet, now, now,
                                output_->stages.front().port->meter().holdup_since(packet.ready, now));
    fabric_->packets.give_back(packet);
  }
}

}  // namespace icsim::packet
