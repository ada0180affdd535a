#include "icsim/network/packet/junction.hpp"

#include "icsim/network/packet/port.hpp"

namespace icsim::packet {
namespace {

/// Updates `least` to the lowest `count` of the legs, if the leg that was `slowest` has passed it. Says
/// whether `least` changed.
bool follow_slowest(const std::vector<Leg*>& legs, Bytes Leg::*count, const Leg*& slowest, Bytes& least) {
  if (slowest->*count == least) return false;
  slowest = std::ranges::min(legs, {}, count);
  return std::exchange(least, slowest->*count) != slowest->*count;
}

}  // namespace

void Junction::connect(Fabric& fabric, std::span<Leg* const> inputs, std::span<Leg* const> outputs) {
  fabric_ = &fabric;
  inputs_.assign(inputs.begin(), inputs.end());
  outputs_.assign(outputs.begin(), outputs.end());
  slowest_input_ = inputs.front();
  slowest_output_ = outputs.front();
  gathered_ = taken_ = {};
  const LegPlan& in = *inputs.front()->plan;
  const LegPlan& out = *outputs.front()->plan;
  const Port& last_port = *in.chains.front().stages.back().port;
  crossing_time_ = out.crossing_time;
  // The room is two packets for each output link, so that one can be gathered while the other waits. With
  // only one, streams that take turns would all fill up together, and the link would idle while they all
  // gather again.
  room_ = out.packet_payload * (2 * out.first().port->sub_link_count()) +
          in.packet_payload * last_port.sub_link_count();
  pulls_ = inputs.size() > 1 || in.starts_in_memory;
  for (const Stage& stage : in.chains.front().stages)
    room_ += pulls_ ? stage.port->bdp() * (2 * stage.port->sub_link_count()) : Bytes();
  if (out.starts_in_memory) room_ = max_size;
  for (Leg* input : inputs) input->into = this;
  for (Leg* output : outputs) output->from = this;
}

void Junction::receive(Packet& packet) {
  if (waiting_.empty()) fabric_->event_queue.wake(*this, std::max(packet.ready, fabric_->event_queue.now()));
  waiting_.push_back(packet);
}

void Junction::make_room(Picoseconds now) {
  if (!follow_slowest(outputs_, &Leg::sent, slowest_output_, taken_)) return;
  if (!pulls_) return gather(now);
  for (Leg* input : inputs_) input->port().offer(*input, now);
}

void Junction::gather(Picoseconds now) {
  bool has_more = false;
  while (!waiting_.empty() && !is_full()) {
    if (waiting_.front().ready > now) {
      fabric_->event_queue.wake(*this, waiting_.front().ready);
      break;
    }
    Packet& packet = waiting_.pop_front();
    packet.leg->landing += packet.payload;
    has_more = follow_slowest(inputs_, &Leg::landing, slowest_input_, gathered_) || has_more;
    if (!is_memory())
      packet.lane->port().release(packet, now, now,
                                  slowest_output_->port().meter().holdup_since(packet.ready, now));
    fabric_->packets.give_back(packet);
  }
  if (!has_more) return;
  for (Leg* output : outputs_) output->port().offer(*output, now);
}

}  // namespace icsim::packet
