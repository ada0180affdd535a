#include "icsim/network/packet/port.hpp"

#include "icsim/core/random.hpp"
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
         (leg.from == nullptr || leg.from->gathered() >= leg.sent + leg.next_payload()) &&
         (leg.into == nullptr || leg.into->lets_send(leg));
}

const Stage* choose_chain(Leg& leg) {
  const std::vector<LegPlan::Chain>& chains = leg.plan->chains;
  if (chains.size() == 1) return chains.front().stages.data();
  // Steps of the golden ratio give every chain its share of any short run of packets.
  leg.dial += 0x9e3779b97f4a7c15U;
  return std::ranges::lower_bound(chains, leg.plan->sprays ? scramble(leg.dial) : leg.dial, {},
                                  &LegPlan::Chain::up_to)
      ->stages.data();
}

}  // namespace

Port::Port(const Platform& platform, ChannelId id, const Channel& channel, Fabric& fabric, Shared shared,
           const TrackBudget& track_budget)
    : Sleeper(Turn::late),
      crossing_time_(to_picoseconds(platform.crossing_time(id))),
      format_(channel.spec->format),
      arbiter_(channel.spec->virtual_channels, fabric.memory),
      fabric_(fabric),
      sub_links_(channel.count, &fabric.memory),
      credit_return_(to_picoseconds(channel.credit_return)),
      full_packet_(format_.full_packet()),
      full_credit_(channel.credit_for_full_packet()),
      receiver_is_fifo_(platform.device(channel.to).queueing == Queueing::fifo),
      meter_(id, channel, track_budget, fabric),
      lanes_(&fabric.memory),
      shared_(shared),
      virtual_channels_(channel.spec->virtual_channels),
      latency_(to_picoseconds(channel.spec->latency)),
      id_(id),
      credit_unit_(channel.credit_unit),
      bdp_(channel.bdp()),
      duplex_ratio_(channel.spec->bandwidth / channel.spec->duplex_bandwidth.value_or(Rate(1))) {
  const Bytes own_buffer = channel.own_buffer().value_or(unbounded);
  lanes_.reserve(sub_links_.size() * virtual_channels_);
  for (std::size_t i = 0; i < sub_links_.size() * virtual_channels_; ++i)
    lanes_.emplace_back(*this, i / virtual_channels_, own_buffer);
  follow_health(channel, never);
}

void Port::follow_health(const Channel& channel, Picoseconds now) {
  picoseconds_per_byte_ = picoseconds_per_second / (channel.spec->bandwidth * channel.speed).value();
  full_packet_time_ = time_for(full_packet_);
  live_ = std::max<std::size_t>(channel.live, 1);
  next_sub_link_ = 0;
  fabric_.agenda.wake(*this, now);
}

Queue* Port::queues_between(const Stage& before, const Hop& here) {
  const std::size_t links = before.port->sub_link_count();
  const std::size_t queues = before.port->receiver_is_fifo_ ? links : 1;
  const Queue empty{.virtual_channel = here.virtual_channel,
                    .quantum = static_cast<std::uint16_t>(links / queues)};
  return input_queues_
      .try_emplace({before.port->id_, before.virtual_channel, here.virtual_channel}, queues, empty,
                   &fabric_.memory)
      .first->second.data();
}

void Port::for_each_input(const std::function<void(const Queue&)>& visit) const {
  for (const auto& [hops, queues] : input_queues_) std::ranges::for_each(queues, visit);
}

void Port::drop_spent_sources(Picoseconds now) {
  arbiter_.drop_if(
      [](const Queue& queue) { return queue.source != nullptr && queue.source->sent == queue.source->size; });
  fabric_.agenda.wake(*this, now);
}

bool Port::is_starved(std::size_t virtual_channel) {
  const Queue* queue = arbiter_.next_in(virtual_channel);
  if (queue == nullptr || shared_.pool != nullptr) return false;
  for (std::size_t i = 0; i < sub_links_.size(); ++i) {
    Lane& each = lane(i, virtual_channel);
    if (can_pay(each, on_wire(next_payload(*queue)), fabric_.agenda.now()) || each.next_credit() != never)
      return false;
  }
  return true;
}

void Port::offer(Leg& leg, Picoseconds now) {
  if (leg.is_offered || !has_packet(leg)) return;
  leg.is_offered = true;
  expect(leg.source, std::max(now, leg.pacer.next_due()));
}

void Port::expect(Queue& queue, Picoseconds ready) {
  arbiter_.expect(queue, ready);
  fabric_.agenda.wake(*this, std::max(ready, first_free_));
}

void Port::prefetch(int depth) const {
  constexpr std::size_t arbiter_array_bytes = 112;
  // The arbiter's arrays, the sub-links and the lanes follow the port in the arena.
  if (depth == 0)
    return prefetch_bytes(this, sizeof(Port) + arbiter_array_bytes + sizeof(SubLink) + sizeof(Lane));
  const Queue* queue = arbiter_.likely_next();
  if (queue == nullptr) return;
  if (depth == 1) {
    lanes_.front().prefetch_rings();
    return __builtin_prefetch(queue);
  }
  const Packet* packet = queue->packets.first();
  if (packet == nullptr) return prefetch_bytes(queue->source, sizeof(Leg));
  if (depth == 2) return __builtin_prefetch(packet);
  if (depth == 3) {
    prefetch_bytes(packet->lane, sizeof(Lane));
    __builtin_prefetch(packet->next);
    return prefetch_bytes(packet->stage + 1, 2 * sizeof(Stage));
  }
  packet->lane->prefetch_rings();
  const Port& before = packet->lane->port();
  prefetch_bytes(&before.fabric_, 192);
  prefetch_bytes(reinterpret_cast<const char*>(&before + 1) + arbiter_array_bytes, sizeof(SubLink));
  const Stage& here = packet->stage[1];
  if (here.next_queues == nullptr) return prefetch_bytes(packet->leg, sizeof(Leg));
  __builtin_prefetch(here.next_queues);
  const Port& after = *std::next(&here)->port;
  prefetch_bytes(&after, 192);
  prefetch_bytes(&after + 1, arbiter_array_bytes);
}

void Port::wake(Picoseconds now) {
  arbiter_.admit(now);
  std::size_t sub_link = next_sub_link_;
  for (std::size_t tried = 0; tried < live_ && arbiter_.has_ready(); ++tried) {
    const std::size_t following = next_in_turn(sub_link, live_);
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
      if (can_pay(lane(sub_link, virtual_channel), size, now)) {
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

/// Returns how long the packet takes.
Picoseconds Port::occupy(std::size_t index, Bytes on_wire, Picoseconds now) {
  SubLink& sub_link = sub_links_[index];
  const double exact = on_wire.real() * picoseconds_per_byte_ + sub_link.carry;
  const Picoseconds duration(static_cast<std::int64_t>(exact));
  sub_link.carry = exact - duration.real();
  sub_link.free_at = now + duration;
  if (shared_.duplex_free_at != nullptr) {
    // The two directions take turns at the limit. A packet's worth of unused time is kept, for the gaps.
    Picoseconds& both = shared_.duplex_free_at[index];
    both = std::max(both, now - duration) + Picoseconds(std::llround(duration.real() * duplex_ratio_));
    sub_link.free_at = std::max(sub_link.free_at, both);
  }
  return sub_link.free_at - now;
}

void Port::send(Queue& queue, Lane& lane, Bytes payload, Bytes on_wire, Picoseconds now) {
  end_stall(sub_links_[lane.sub_link()], lane, now);
  const Picoseconds duration = occupy(lane.sub_link(), on_wire, now);
  Packet& packet = queue.source != nullptr ? take_from_source(*queue.source, payload, now)
                                           : take_from_input(queue, now, now + duration);
  packet.on_wire = on_wire;
  packet.lane = &lane;
  const Bytes credit = credit_for(on_wire);
  packet.is_on_loan = shared_.pool != nullptr && !lane.has_credit(credit, now);
  if (shared_.pool != nullptr) shared_.pool->lend(lane, packet.is_on_loan ? credit : Bytes());
  lane.spend(packet.is_on_loan ? Bytes() : credit);
  meter_.count_packet(packet, duration);
  ++fabric_.packet_hops;
  pass_on(packet, now + latency_, now + duration + latency_);
}

Packet& Port::take_from_source(Leg& leg, Bytes payload, Picoseconds now) {
  leg.sent += payload;
  leg.gauge.sent += fabric_.window.weigh(payload, now);
  if (leg.from != nullptr) leg.from->make_room(now);
  if (leg.reports_departure && leg.sent == leg.size) fabric_.on_departure(leg, now);
  leg.is_offered = has_packet(leg);
  if (leg.is_offered && leg.pacer.time_per_byte > 0) {
    leg.pacer.produce(leg.next_payload(), now);
    arbiter_.expect(leg.source, std::max(now, leg.pacer.next_due()));
    arbiter_.admit(now);
  } else if (leg.is_offered) {
    arbiter_.join(leg.source);
  }
  Packet& packet = fabric_.packets.take();
  packet.payload = payload;
  packet.leg = &leg;
  packet.stage = choose_chain(leg);
  return packet;
}

Packet& Port::take_from_input(Queue& queue, Picoseconds now, Picoseconds gone) {
  Packet& packet = queue.packets.pop_front();
  if (!queue.packets.empty()) {
    const Picoseconds ready = queue.packets.front().ready;
    if (ready <= now) {
      arbiter_.rejoin(queue);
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
  Leg& leg = *packet.leg;
  Lane& lane = *packet.lane;
  if (stage.next_queues != nullptr) {
    // Cut-through, but no sooner than lets the tail arrive before it has to leave.
    const Port& next = *std::next(&stage)->port;
    const Picoseconds leaving = packet.payload == next.format_.payload
                                    ? next.full_packet_time_
                                    : next.time_for(next.on_wire(packet.payload));
    packet.ready = std::max(head, tail - leaving) + next.crossing_time_;
  } else if (leg.into != nullptr && !leg.into->is_memory()) {
    packet.ready = tail + leg.into->crossing_time();
  } else {
    meter_.count_level(lane.note_level(packet.on_wire));
    return_credit(packet, tail, {});
    if (leg.into != nullptr) {
      packet.ready = tail + leg.into->crossing_time();
      return leg.into->receive(packet);
    }
    leg.landing += packet.payload;
    leg.gauge.landed += fabric_.window.weigh(packet.payload, head - latency_);
    leg.lands_at = std::max(leg.lands_at, tail);
    fabric_.packets.give_back(packet);
    if (leg.landing == leg.size) fabric_.on_landing(leg);
    return;
  }

  lane.expect_in_buffer(packet.on_wire, head, fabric_.memory);
  if (receiver_is_fifo_) {
    Lane::Line& line = lane.line();
    if (std::exchange(line.has_head, true)) return line.behind_head.push_back(packet);
    return present(packet, lane.sub_link(), line.head_left);
  }
  present(packet, 0, packet.ready);
}

void Port::present(Packet& packet, std::size_t index, Picoseconds not_before) {
  const Stage& stage = *packet.stage;
  if (stage.next_queues == nullptr) return packet.leg->into->receive(packet);
  Queue& queue = stage.next_queues[index];
  if (queue.packets.empty()) std::next(&stage)->port->expect(queue, std::max(packet.ready, not_before));
  queue.packets.push_back(packet);
}

void Port::return_credit(const Packet& packet, Picoseconds gone, const Holdup& holdup) {
  const Picoseconds arrives = gone + credit_return_;
  if (packet.is_on_loan)
    return shared_.pool->send_back(*packet.lane, credit_for(packet.on_wire), arrives, holdup);
  packet.lane->send_credit_back(credit_for(packet.on_wire), arrives, holdup, fabric_.memory);
  if (sub_links_[packet.lane->sub_link()].stalled_since != never) fabric_.agenda.wake(*this, arrives);
}

void Port::release(const Packet& packet, Picoseconds now, Picoseconds gone, const Holdup& holdup) {
  Lane& lane = *packet.lane;
  meter_.count_level(lane.take_from_buffer(packet.on_wire, now));
  meter_.count_wait(holdup);
  return_credit(packet, gone, holdup);
  if (!receiver_is_fifo_) return;
  Lane::Line& line = lane.line();
  line.head_left = gone;
  line.has_head = !line.behind_head.empty();
  if (line.has_head) present(line.behind_head.pop_front(), lane.sub_link(), gone);
}

void Port::end_stall(SubLink& sub_link, const Lane& lane, Picoseconds now) {
  if (sub_link.stalled_since == never) return;
  meter_.count_stall(now - std::exchange(sub_link.stalled_since, never), lane.last_holdup());
  if (shared_.pool == nullptr) return;
  // A lane that still wants some of the pool says so again at its next try.
  for (std::size_t i = 0; i < virtual_channels_; ++i) shared_.pool->lend(this->lane(lane.sub_link(), i), {});
}

/// For a sub-link that is stalled.
Picoseconds Port::next_chance_for(std::size_t sub_link, Picoseconds now) {
  Picoseconds chance = never;
  for (std::size_t virtual_channel = 0; virtual_channel < virtual_channels_; ++virtual_channel) {
    const Queue* queue = arbiter_.next_in(virtual_channel);
    if (queue == nullptr) continue;
    // A smaller packet may have come to the front since this sub-link had its try.
    Lane& blocked = lane(sub_link, virtual_channel);
    chance =
        std::min(chance, can_pay(blocked, on_wire(next_payload(*queue)), now) ? now : blocked.next_credit());
  }
  if (shared_.pool != nullptr) shared_.pool->wake_on_return(*this);
  return chance;
}

void Port::sleep(Picoseconds now) {
  Picoseconds next_chance = never;
  Picoseconds busy_ahead;
  Picoseconds busy_until;
  std::size_t stalled = 0;
  first_free_ = never;
  for (std::size_t i = 0; i < sub_links_.size(); ++i) {
    SubLink& sub_link = sub_links_[i];
    if (i < live_) first_free_ = std::min(first_free_, sub_link.free_at);
    busy_until = std::max(busy_until, sub_link.free_at);
    if (sub_link.free_at > now) {
      busy_ahead += sub_link.free_at - now;
      next_chance = std::min(next_chance, sub_link.free_at);
    } else if (arbiter_.has_ready() && i < live_) {
      ++stalled;
      sub_link.stalled_since = std::min(sub_link.stalled_since, now);
      next_chance = std::min(next_chance, next_chance_for(i, now));
    } else {
      end_stall(sub_link, lane(i, 0), now);
    }
  }
  meter_.observe(now, stalled, busy_ahead, busy_until);
  const Picoseconds next_arrival = std::max(arbiter_.next_expected(), first_free_);
  fabric_.agenda.wake(*this, arbiter_.has_ready() ? std::min(next_chance, next_arrival) : next_arrival);
}

void Port::skip(Picoseconds now, Picoseconds duration) {
  Picoseconds busy_ahead;
  for (const SubLink& sub_link : sub_links_) busy_ahead += std::max(Picoseconds(), sub_link.free_at - now);
  meter_.skip(now, duration, {live_, busy_ahead, picoseconds_per_byte_ / format_.efficiency()});
}

ChannelUse Port::finish() {
  ChannelUse use = meter_.finish();
  if (shared_.pool != nullptr) shared_.pool->collect(never);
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
