#include "icsim/network/packet/port.hpp"

#include "icsim/network/packet/junction.hpp"

namespace icsim::packet {
namespace {

constexpr Bytes unbounded{std::int64_t{1} << 62};

std::size_t next_in_turn(std::size_t index, std::size_t count) { return index + 1 == count ? 0 : index + 1; }

Bytes next_payload(const Queue& queue) {
  return queue.source != nullptr ? queue.source->next_payload() : queue.packets.front().payload;
}

bool has_packet(const Leg& leg) {
  return leg.sent < leg.size &&
         (leg.from == nullptr || leg.from->gathered() >= leg.sent + leg.next_payload());
}

}  // namespace

Port::Port(const Platform& platform, ChannelId id, Fabric& fabric, const TrackBudget& track_budget)
    : Sleeper(id + 1),
      fabric_(fabric),
      id_(id),
      format_(platform.channel(id).spec->format),
      full_packet_(format_.full_packet()),
      picoseconds_per_byte_(picoseconds_per_second / platform.channel(id).spec->bandwidth.value()),
      latency_(to_picoseconds(platform.channel(id).spec->latency)),
      crossing_time_(to_picoseconds(platform.crossing_time(id))),
      receiver_is_fifo_(platform.device(platform.channel(id).to).queueing == Queueing::fifo),
      virtual_channels_(platform.channel(id).spec->virtual_channels),
      sub_links_(platform.channel(id).count),
      arbiter_(virtual_channels_),
      meter_(id, platform.channel(id), track_budget) {
  lanes_.reserve(sub_links_.size() * virtual_channels_);
  for (std::size_t i = 0; i < sub_links_.size() * virtual_channels_; ++i) {
    lanes_.emplace_back(*this, i / virtual_channels_, platform.channel(id).buffer.value_or(unbounded));
  }
}

Queue* Port::queues_between(const Stage& before, const Stage& here) {
  const Queue empty{.virtual_channel = here.virtual_channel};
  return input_queues_
      .try_emplace({before.port->id_, before.virtual_channel, here.virtual_channel},
                   before.port->sub_link_count(), empty)
      .first->second.data();
}

void Port::offer(Leg& leg, Picoseconds now) {
  if (leg.is_offered || !has_packet(leg)) return;
  leg.is_offered = true;
  expect(leg.source, now);
}

void Port::expect(Queue& queue, Picoseconds ready) {
  arbiter_.expect(queue, ready);
  fabric_.agenda.wake(*this, std::max(ready, first_free_));
}

void Port::wake(Picoseconds now) {
  arbiter_.admit(now);
  std::size_t sub_link = next_sub_link_;
  for (std::size_t tried = 0; tried < sub_links_.size() && arbiter_.has_ready(); ++tried) {
    const std::size_t following = next_in_turn(sub_link, sub_links_.size());
    while (sub_links_[sub_link].free_at <= now && try_send(sub_link, now)) next_sub_link_ = following;
    sub_link = following;
  }
  sleep(now);
}

bool Port::try_send(std::size_t sub_link, Picoseconds now) {
  std::size_t virtual_channel = next_virtual_channel_;
  for (std::size_t tried = 0; tried < virtual_channels_; ++tried) {
    const std::size_t following = next_in_turn(virtual_channel, virtual_channels_);
    if (Queue* queue = arbiter_.next_in(virtual_channel)) {
      const Bytes payload = next_payload(*queue);
      const Bytes size = on_wire(payload);
      if (lane(sub_link, virtual_channel).has_credit(size, now)) {
        next_virtual_channel_ = following;
        arbiter_.take_turn(virtual_channel);
        send(*queue, lane(sub_link, virtual_channel), payload, size, now);
        return true;
      }
    }
    virtual_channel = following;
  }
  return false;
}

void Port::send(Queue& queue, Lane& lane, Bytes payload, Bytes on_wire, Picoseconds now) {
  SubLink& sub_link = sub_links_[lane.sub_link()];
  end_stall(sub_link, lane, now);
  const double exact = on_wire.real() * picoseconds_per_byte_ + sub_link.carry;
  const Picoseconds duration(static_cast<std::int64_t>(exact));
  sub_link.carry = exact - duration.real();
  sub_link.free_at = now + duration;

  Packet& packet = queue.source != nullptr ? take_from_source(*queue.source, payload, now)
                                           : take_from_input(queue, now, sub_link.free_at);
  packet.on_wire = on_wire;
  packet.lane = &lane;
  lane.spend(on_wire);
  meter_.count_packet(packet, duration);
  ++fabric_.packet_hops;
  pass_on(packet, now + latency_, sub_link.free_at + latency_);
}

Packet& Port::take_from_source(Leg& leg, Bytes payload, Picoseconds now) {
  leg.sent += payload;
  if (leg.from != nullptr) leg.from->make_room(now);
  leg.is_offered = has_packet(leg);
  if (leg.is_offered) arbiter_.join(leg.source);
  Packet& packet = fabric_.packets.take();
  packet.payload = payload;
  packet.stage = leg.stages.data();
  return packet;
}

Packet& Port::take_from_input(Queue& queue, Picoseconds now, Picoseconds gone) {
  Packet& packet = queue.packets.pop_front();
  if (!queue.packets.empty()) {
    const Picoseconds ready = queue.packets.front().ready;
    if (ready <= now) {
      arbiter_.join(queue);
    } else {
      arbiter_.expect(queue, ready);
    }
  }
  packet.lane->port().release(packet, now, gone, meter_.holdup_since(packet.ready, now));
  ++packet.stage;
  return packet;
}

/// `head` and `tail` are when the packet's first and last bytes reach the receiver.
void Port::pass_on(Packet& packet, Picoseconds head, Picoseconds tail) {
  const Stage& stage = *packet.stage;
  Leg& leg = *stage.leg;
  Lane& lane = *packet.lane;
  if (stage.next_queues != nullptr) {
    // Cut-through, but no sooner than lets the tail arrive before it has to leave.
    const Port& next = *std::next(&stage)->port;
    const Picoseconds leaving(std::llround(next.on_wire(packet.payload).real() * next.picoseconds_per_byte_));
    packet.ready = std::max(head, tail - leaving) + next.crossing_time_;
  } else if (leg.into != nullptr) {
    packet.ready = tail + leg.into->crossing_time();
  } else {
    meter_.count_level(lane.note_level(packet.on_wire));
    lane.send_credit_back(packet.on_wire, tail + latency_, {});
    leg.landing += packet.payload;
    leg.lands_at = std::max(leg.lands_at, tail);
    fabric_.packets.give_back(packet);
    if (leg.landing == leg.size) leg.on_landing();
    return;
  }

  lane.expect_in_buffer(packet.on_wire, head);
  if (receiver_is_fifo_) {
    Lane::Line& line = lane.line();
    if (std::exchange(line.has_head, true)) return line.behind_head.push_back(packet);
    return present(packet, line.head_left);
  }
  present(packet, packet.ready);
}

void Port::present(Packet& packet, Picoseconds not_before) {
  const Stage& stage = *packet.stage;
  if (stage.next_queues == nullptr) return stage.leg->into->receive(packet);
  Queue& queue = stage.next_queues[packet.lane->sub_link()];
  if (queue.packets.empty()) std::next(&stage)->port->expect(queue, std::max(packet.ready, not_before));
  queue.packets.push_back(packet);
}

void Port::release(const Packet& packet, Picoseconds now, Picoseconds gone, const Holdup& holdup) {
  Lane& lane = *packet.lane;
  meter_.count_level(lane.take_from_buffer(packet.on_wire, now));
  lane.send_credit_back(packet.on_wire, gone + latency_, holdup);
  if (sub_links_[lane.sub_link()].stalled_since != never) fabric_.agenda.wake(*this, gone + latency_);
  if (!receiver_is_fifo_) return;
  Lane::Line& line = lane.line();
  line.head_left = gone;
  line.has_head = !line.behind_head.empty();
  if (line.has_head) present(line.behind_head.pop_front(), gone);
}

void Port::end_stall(SubLink& sub_link, const Lane& lane, Picoseconds now) {
  if (sub_link.stalled_since == never) return;
  meter_.count_stall(now - std::exchange(sub_link.stalled_since, never), lane.last_holdup());
}

void Port::sleep(Picoseconds now) {
  Picoseconds next_chance = never;
  Picoseconds busy_ahead;
  Picoseconds busy_until;
  std::size_t stalled = 0;
  first_free_ = never;
  for (std::size_t i = 0; i < sub_links_.size(); ++i) {
    SubLink& sub_link = sub_links_[i];
    first_free_ = std::min(first_free_, sub_link.free_at);
    busy_until = std::max(busy_until, sub_link.free_at);
    if (sub_link.free_at > now) {
      busy_ahead += sub_link.free_at - now;
      next_chance = std::min(next_chance, sub_link.free_at);
    } else if (arbiter_.has_ready()) {
      ++stalled;
      sub_link.stalled_since = std::min(sub_link.stalled_since, now);
      for (std::size_t virtual_channel = 0; virtual_channel < virtual_channels_; ++virtual_channel) {
        const Queue* queue = arbiter_.next_in(virtual_channel);
        if (queue == nullptr) continue;
        // A smaller packet may have come to the front since this sub-link had its try.
        Lane& blocked = lane(i, virtual_channel);
        next_chance =
            std::min(next_chance,
                     blocked.has_credit(on_wire(next_payload(*queue)), now) ? now : blocked.next_credit());
      }
    } else {
      end_stall(sub_link, lane(i, 0), now);
    }
  }
  meter_.observe(now, stalled, busy_ahead, busy_until);
  const Picoseconds next_arrival = std::max(arbiter_.next_expected(), first_free_);
  fabric_.agenda.wake(*this, arbiter_.has_ready() ? std::min(next_chance, next_arrival) : next_arrival);
}

ChannelUse Port::finish() {
  ChannelUse use = meter_.finish();
  for (std::size_t i = 0; i < sub_links_.size(); ++i) {
    Bytes peak_buffered;
    Bytes peak_in_flight;
    for (std::size_t virtual_channel = 0; virtual_channel < virtual_channels_; ++virtual_channel) {
      Lane& used = lane(i, virtual_channel);
      ensure(used.has_credit(Bytes(), never) && used.in_flight() == Bytes(), "all credit returns");
      peak_buffered = std::max(peak_buffered, used.peak_buffered());
      peak_in_flight = std::max(peak_in_flight, used.peak_in_flight());
    }
    use.peak_buffered += peak_buffered;
    use.peak_in_flight += peak_in_flight;
  }
  use.peak_buffered = use.peak_buffered / sub_links_.size();
  use.peak_in_flight = use.peak_in_flight / sub_links_.size();
  return use;
}

}  // namespace icsim::packet
