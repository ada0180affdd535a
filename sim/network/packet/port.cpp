#include "icsim/network/packet/port.hpp"

#include "icsim/core/random.hpp"
#include "icsim/network/packet/dcqcn.hpp"
#include "icsim/network/packet/junction.hpp"
#include "icsim/network/packet/next_hops.hpp"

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
  if (chains.size() == 1 && !leg.plan->next_hops) return chains.front().stages.data();
  // Steps of the golden ratio give every chain its share of any short run of packets.
  leg.dial += 0x9e3779b97f4a7c15U;
  const std::uint64_t dial = leg.plan->sprays ? scramble(leg.dial) : leg.dial;
  if (leg.plan->next_hops) return leg.plan->next_hops->first_stage(dial);
  return std::ranges::lower_bound(chains, dial, {}, &LegPlan::Chain::up_to)->stages.data();
}

/// Asks the cache for what a packet in a buffer points to, and will need when it leaves.
void prefetch_neighbours(const Packet& packet) {
  __builtin_prefetch(packet.next);
  prefetch_bytes(packet.stage + 1, 2 * sizeof(Stage));
  prefetch_bytes(packet.lane, Lane::hot_bytes);
}

Bytes own_buffer(const Channel& channel) {
  return channel.spec->has_pfc ? unbounded : channel.own_buffer().value_or(unbounded);
}

template <class T>
T* allocate(std::size_t count, Arena& memory) {
  static_assert(std::is_trivially_destructible_v<T>);
  return std::pmr::polymorphic_allocator<T>(&memory).allocate(count);
}

const Wire& share_wire(const Channel& channel, Picoseconds crossing_time, std::set<Wire>& wires) {
  Wire wire{
      .format = channel.spec->format,
      .crossing_time = crossing_time,
      .latency = to_picoseconds(channel.spec->latency),
      .credit_return = to_picoseconds(channel.credit_return),
      .credit_unit = channel.credit_unit,
      .picoseconds_per_byte = picoseconds_per_second / (channel.spec->bandwidth * channel.speed).value(),
      .full_packet = channel.spec->format.full_packet(),
      .full_credit = channel.credit_for_full_packet()};
  wire.full_packet_time = wire.time_for(wire.full_packet);
  return *wires.insert(wire).first;
}

}  // namespace

Port::Port(const Platform& platform, ChannelId id, const Channel& channel, Fabric& fabric, Shared shared,
           const TrackBudget& track_budget)
    : EventHandler(Turn::late),
      is_duplex_(shared.duplex_free_at != nullptr),
      receiver_is_fifo_(platform.device(channel.to).queueing == Queueing::fifo),
      wire_(&share_wire(channel, to_picoseconds(platform.crossing_time(id)), fabric.wires)),
      arbiter_(channel.spec->virtual_channels, fabric.memory),
      fabric_(fabric),
      sub_links_(channel.count == 1 ? &only_sub_link_ : allocate<SubLink>(channel.count, fabric.memory),
                 channel.count),
      meter_(id, channel, track_budget, fabric),
      only_lane_(*this, 0, own_buffer(channel)),
      shared_(shared),
      live_(std::max<std::size_t>(channel.live, 1)),
      virtual_channels_(channel.spec->virtual_channels),
      id_(id),
      bdp_(channel.bdp()),
      duplex_ratio_(channel.spec->bandwidth / channel.spec->duplex_bandwidth.value_or(Rate(1))) {
  std::uninitialized_value_construct(sub_links_.begin(), sub_links_.end());
  const std::size_t lanes = sub_links_.size() * virtual_channels_;
  if (lanes > 1) {
    lanes_ = allocate<Lane>(lanes, fabric.memory);
    for (std::size_t i = 0; i < lanes; ++i)
      std::construct_at(lanes_ + i, *this, i / virtual_channels_, own_buffer(channel));
  }
  if (shared.pauses != nullptr) control_ = pause_control(*this, channel, *shared.pauses);
  if (shared.pool != nullptr) control_ = pooled_credit(*this, *shared.pool);
  if (channel.spec->credit_batch > Bytes() && !channel.spec->has_pfc)
    control_ = batched_credit(*this, channel.spec->credit_batch);
  const Device& sender = platform.device(channel.from);
  const DcqcnSpec* marking = sender.kind == DeviceKind::packet_switch ? channel.spec->dcqcn.get() : nullptr;
  if (marking != nullptr || sender.multipath == Multipath::adaptive)
    output_ = std::make_unique<OutputQueue>(marking, scramble(id, fabric.seed));
  has_control_ = control_ != nullptr;
  has_output_ = output_ != nullptr;
  is_plain_ = lanes == 1 && !has_control_;
  // Only a timeline shows a buffer's level over time.
  if (track_budget.capacity == 0)
    std::ranges::for_each(std::span(lanes_, lanes), &Lane::keep_only_peak_level);
}

void Port::follow_health(const Channel& channel, Picoseconds now) {
  wire_ = &share_wire(channel, wire_->crossing_time, fabric_.wires);
  live_ = std::max<std::size_t>(channel.live, 1);
  next_sub_link_ = 0;
  fabric_.event_queue.wake(*this, now);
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
  fabric_.event_queue.wake(*this, now);
}

bool Port::is_starved(std::size_t virtual_channel) {
  const Queue* queue = arbiter_.next_in(virtual_channel);
  if (queue == nullptr || has_control_) return false;
  for (std::size_t i = 0; i < sub_links_.size(); ++i) {
    Lane& each = lane(i, virtual_channel);
    if (can_pay(each, wire_->on_wire(next_payload(*queue)), fabric_.event_queue.now()) ||
        each.next_credit() != never)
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
  fabric_.event_queue.wake(*this, std::max(ready, first_free_));
}

void Port::prefetch(int depth) const {
  const Queue* queue = arbiter_.likely_next();
  if (queue == nullptr) return;
  if (depth == 0) {
    lanes_->prefetch_rings();
    return __builtin_prefetch(queue);
  }
  const Packet* packet = queue->packets.first();
  if (packet == nullptr) return depth == 1 ? prefetch_bytes(queue->source, sizeof(Leg)) : void();
  if (depth == 1) return __builtin_prefetch(packet);
  if (depth == 2) return prefetch_neighbours(*packet);
  packet->lane->prefetch_rings();
  prefetch_bytes(&packet->lane->port(), hot_bytes - Lane::hot_bytes);
  const Stage& here = packet->stage[1];
  if (here.next_queues == nullptr) return prefetch_bytes(packet->leg, sizeof(Leg));
  __builtin_prefetch(here.next_queues);
  __builtin_prefetch(std::next(&here)->port);
}

/// A hop runs through a dozen short functions, which are inlined here to save the calls between them.
[[gnu::flatten]] void Port::wake(Picoseconds now) {
  arbiter_.admit(now);
  if (is_plain_) return serve_only_lane(now);
  serve_lanes(now);
}

/// Does what `serve_lanes` would do for a plain port, without its loops over sub-links and virtual channels.
void Port::serve_only_lane(Picoseconds now) {
  SubLink& sub_link = only_sub_link_;
  Lane& lane = only_lane_;
  while (sub_link.free_at <= now && arbiter_.has_ready()) {
    Queue& queue = *arbiter_.next_in(0);
    if (queue.source == nullptr) prefetch_neighbours(queue.packets.front());
    const Bytes payload = next_payload(queue);
    const Bytes size = wire_->on_wire(payload);
    if (!lane.has_credit(wire_->credit_for(size), now)) {
      sub_link.stalled_since = std::min(sub_link.stalled_since, now);
      first_free_ = sub_link.free_at;
      meter_.observe(now, 1, {}, first_free_);
      return fabric_.event_queue.wake(*this, std::min(lane.next_credit(), arbiter_.next_expected()));
    }
    arbiter_.take_turn(0);
    send(queue, lane, payload, size, now);
  }
  end_stall(sub_link, lane, now);
  first_free_ = sub_link.free_at;
  meter_.observe(now, 0, std::max(first_free_ - now, Picoseconds()), first_free_);
  fabric_.event_queue.wake(
      *this, arbiter_.has_ready() ? first_free_ : std::max(arbiter_.next_expected(), first_free_));
}

[[gnu::flatten, gnu::noinline]] void Port::serve_lanes(Picoseconds now) {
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
      const Bytes size = wire_->on_wire(payload);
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

/// Occupies a sub-link with a packet, and returns how long the packet takes.
Picoseconds Port::occupy(std::size_t index, Bytes on_wire, Picoseconds now) {
  SubLink& sub_link = sub_links_[index];
  const double exact = on_wire.real() * wire_->picoseconds_per_byte + sub_link.carry;
  const Picoseconds duration(static_cast<std::int64_t>(exact));
  sub_link.carry = exact - duration.real();
  sub_link.free_at = now + duration;
  if (is_duplex_) {
    // The two directions take turns at the duplex limit. Up to a packet's worth of unused time is kept, so
    // that short gaps cost no rate.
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
  const Bytes credit = wire_->credit_for(on_wire);
  has_control_ ? control_->note_sent(packet, credit, now) : lane.spend(credit);
  meter_.count_packet(packet, duration);
  ++fabric_.packet_hops;
  pass_on(packet, now + wire_->latency, now + duration + wire_->latency);
}

Packet& Port::take_from_source(Leg& leg, Bytes payload, Picoseconds now) {
  leg.sent += payload;
  leg.gauge.sent += fabric_.window.weigh(payload, now);
  if (leg.from != nullptr) leg.from->make_room(now);
  if (leg.reports_departure && leg.sent == leg.size) fabric_.on_departure(leg, now);
  leg.is_offered = has_packet(leg);
  Dcqcn* const dcqcn = leg.plan->dcqcn.get();
  if (dcqcn != nullptr) leg.pacer.not_before = dcqcn->pace(payload, now);
  if (leg.is_offered && (leg.pacer.time_per_byte > 0 || dcqcn != nullptr)) {
    leg.pacer.produce(leg.next_payload(), now);
    arbiter_.expect(leg.source, std::max(now, leg.pacer.next_due()));
    arbiter_.admit(now);
  } else if (leg.is_offered) {
    arbiter_.join(leg.source);
  }
  Packet& packet = fabric_.packets.take();
  packet.payload = payload;
  packet.leg = &leg;
  packet.is_marked = false;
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
  if (has_output_) output_->take(packet, now);
  packet.lane->port().release(packet, now, gone, meter_.holdup_since(packet.ready, now));
  ++packet.stage;
  return packet;
}

/// Hands a packet to the receiver. `head` and `tail` are the times at which its first and last bytes get
/// there.
void Port::pass_on(Packet& packet, Picoseconds head, Picoseconds tail) {
  if (packet.stage->fork != 0) [[unlikely]]
    packet.stage = fabric_.forks[packet.stage->fork](head - wire_->latency);
  const Stage& stage = *packet.stage;
  Leg& leg = *packet.leg;
  Lane& lane = *packet.lane;
  if (packet.is_marked && stage.next_queues == nullptr && leg.plan->dcqcn) [[unlikely]]
    leg.plan->dcqcn->note_mark(tail);
  if (stage.next_queues != nullptr) {
    // The switch cuts through, but the packet starts late enough that its tail has arrived before it has to
    // leave.
    const Wire& next = *std::next(&stage)->port->wire_;
    const Picoseconds leaving = packet.payload == next.format.payload
                                    ? next.full_packet_time
                                    : next.time_for(next.on_wire(packet.payload));
    packet.ready = std::max(head, tail - leaving) + next.crossing_time;
  } else if (leg.into != nullptr && !leg.into->is_memory()) {
    packet.ready = tail + leg.into->crossing_time();
  } else {
    meter_.count_level(lane.note_level(packet.on_wire));
    free_room(packet, tail, {});
    if (leg.into != nullptr) {
      packet.ready = tail + leg.into->crossing_time();
      return leg.into->receive(packet);
    }
    leg.landing += packet.payload;
    leg.gauge.landed += fabric_.window.weigh(packet.payload, head - wire_->latency);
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
  Port& next = *std::next(&stage)->port;
  if (next.has_output_) next.output_->expect(packet);
  if (queue.packets.empty()) next.expect(queue, std::max(packet.ready, not_before));
  queue.packets.push_back(packet);
}

void Port::free_room(const Packet& packet, Picoseconds gone, const WaitCause& holdup) {
  const Bytes credit = wire_->credit_for(packet.on_wire);
  has_control_ ? control_->note_left(packet, credit, gone, holdup)
               : return_credit(*packet.lane, credit, gone, holdup);
}

double Port::load(Picoseconds now) const {
  return std::max(first_free_ - now, Picoseconds()).real() +
         output_->bound().real() * wire_->picoseconds_per_byte / static_cast<double>(live_);
}

void Port::release(const Packet& packet, Picoseconds now, Picoseconds gone, const WaitCause& holdup) {
  Lane& lane = *packet.lane;
  meter_.count_level(lane.take_from_buffer(packet.on_wire, now));
  meter_.count_wait(holdup);
  free_room(packet, gone, holdup);
  if (!receiver_is_fifo_) return;
  Lane::Line& line = lane.line();
  line.head_left = gone;
  line.has_head = !line.behind_head.empty();
  if (line.has_head) present(line.behind_head.pop_front(), lane.sub_link(), gone);
}

void Port::end_stall(SubLink& sub_link, const Lane& lane, Picoseconds now) {
  if (sub_link.stalled_since == never) return;
  meter_.count_stall(now - std::exchange(sub_link.stalled_since, never), lane.last_holdup());
  for (std::size_t i = 0; has_control_ && i < virtual_channels_; ++i)
    control_->end_stall(this->lane(lane.sub_link(), i));
}

/// Gives the next time at which a stalled sub-link may be able to send.
Picoseconds Port::next_chance_for(std::size_t sub_link, Picoseconds now) {
  Picoseconds chance = never;
  for (std::size_t virtual_channel = 0; virtual_channel < virtual_channels_; ++virtual_channel) {
    const Queue* queue = arbiter_.next_in(virtual_channel);
    if (queue == nullptr) continue;
    // A smaller packet may have come to the front since this sub-link had its try.
    Lane& blocked = lane(sub_link, virtual_channel);
    if (can_pay(blocked, wire_->on_wire(next_payload(*queue)), now)) chance = now;
    chance = std::min(chance, has_control_ ? control_->next_chance(blocked) : blocked.next_credit());
  }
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
  fabric_.event_queue.wake(*this, arbiter_.has_ready() ? std::min(next_chance, next_arrival) : next_arrival);
}

void Port::skip(Picoseconds now, Picoseconds duration) {
  Picoseconds busy_ahead;
  for (const SubLink& sub_link : sub_links_) busy_ahead += std::max(Picoseconds(), sub_link.free_at - now);
  meter_.skip(now, duration, {live_, busy_ahead, wire_->picoseconds_per_byte / wire_->format.efficiency()});
}

ChannelUse Port::finish() {
  ChannelUse use = meter_.finish();
  if (has_control_) control_->finish();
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
