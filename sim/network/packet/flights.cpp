#include "icsim/network/packet/flights.hpp"

#include <set>

#include "icsim/core/random.hpp"

namespace icsim::packet {
namespace {

/// A paced sender may catch up by this many packets. Credit comes back in bursts as large as the route's
/// largest packet, and the sender must not lose its rate to the gaps between them.
constexpr std::int64_t packets_in_bucket = 4;

}  // namespace

void Flights::start(const Stream& stream, const RoutePlan& plan, Picoseconds now) {
  const std::size_t index = flights_.take();
  Flight& flight = flights_[index];
  flight.plan = &plan;
  flight.tag = stream.tag;
  flight.legs.clear();
  flight.stalled_before.clear();
  flight.lands_at = now;
  flight.legs_to_depart = 0;
  ++in_the_air_;

  deal(plan.strands, pieces_to_cover(stream.size, plan.unit), stream.salt, dealt_);
  Bytes left = stream.size;
  for (std::size_t i = 0; i < dealt_.size(); ++i) {
    const Bytes size = std::min(plan.unit * dealt_[i], left);
    left -= size;
    if (size > Bytes()) lay_subflow(stream, index, plan.strands[i], size);
  }
  for (const Port* port : plan.ports) flight.stalled_before.push_back(port->meter().stalled(now));
  for (Leg* leg : flight.legs) {
    leg->reports_departure = stream.is_slice && leg->from == nullptr;
    flight.legs_to_depart += leg->reports_departure ? 1 : 0;
    if (stream.cap && leg->from == nullptr) {
      // The subflows share the cap as they share the bytes, so each takes the stream's whole time.
      leg->pacer = {(stream.size / *stream.cap).value() * picoseconds_per_second / leg->size.real(),
                    now.real(), plan.unit * packets_in_bucket};
      leg->pacer.produce(leg->next_payload(), now);
    }
    leg->port().offer(*leg, now);
  }
}

void Flights::lay_subflow(const Stream& stream, std::size_t index, const Subflow& subflow, Bytes size) {
  Flight& flight = flights_[index];
  const std::size_t first = flight.legs.size();
  for (const LegPlan& plan : subflow.legs) {
    Leg& leg = legs_.take();
    leg = {.plan = &plan,
           .source = {.source = &leg, .virtual_channel = plan.first().virtual_channel},
           .size = size,
           .dial = scramble(plan.first().port->id(), stream.salt) + fabric_.seed,
           .task = stream.task,
           .flight = index};
    flight.legs.push_back(&leg);
  }
  std::span<Leg* const> feeding;
  for (std::span<Leg* const> rest = std::span(flight.legs).subspan(first); !rest.empty();
       rest = rest.subspan(feeding.size())) {
    const auto end = std::ranges::find_if(
        rest, [&](const Leg* leg) { return leg->plan->tier != rest.front()->plan->tier; });
    const std::span<Leg* const> tier(rest.begin(), end);
    if (!feeding.empty()) junctions_.take().connect(fabric_, feeding, tier);
    feeding = tier;
  }
  flight.legs_to_land += feeding.size();
}

std::optional<Picoseconds> Flights::land(const Leg& leg) {
  Flight& flight = flights_[leg.flight];
  flight.lands_at = std::max(flight.lands_at, leg.lands_at);
  if (--flight.legs_to_land > 0) return std::nullopt;
  --in_the_air_;
  return flight.lands_at;
}

std::optional<std::size_t> Flights::depart(const Leg& leg) {
  Flight& flight = flights_[leg.flight];
  return --flight.legs_to_depart == 0 ? std::optional(flight.tag) : std::nullopt;
}

Delivery Flights::finish(std::size_t index) {
  const Flight& flight = flights_[index];
  const std::vector<Port*>& ports = flight.plan->ports;
  Delivery delivery{flight.tag};
  Port* worst = nullptr;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const Seconds stalled = ports[i]->meter().stalled(flight.lands_at) - flight.stalled_before[i];
    if (stalled > delivery.stalled) std::tie(worst, delivery.stalled) = std::pair(ports[i], stalled);
  }
  if (worst != nullptr) {
    delivery.stalled_link = worst->id();
    delivery.note_roots(worst->meter().roots_of(flight.legs.front()->task), [&](ChannelId root) {
      return std::ranges::binary_search(ports, root, {}, &Port::id);
    });
  }
  const Junction* returned = nullptr;
  for (Leg* leg : flight.legs) {
    if (leg->into != nullptr && std::exchange(returned, leg->into) != leg->into)
      junctions_.give_back(*leg->into);
    legs_.give_back(*leg);
  }
  flights_.give_back(index);
  return delivery;
}

void Flights::for_each_subflow(const std::function<void(std::span<Leg* const>)>& visit) const {
  for (const std::size_t index : flights_.taken()) {
    const std::vector<Leg*>& legs = flights_[index].legs;
    for (auto first = legs.begin(); first != legs.end();) {
      const auto last = std::adjacent_find(first, legs.end(), [](const Leg* leg, const Leg* next) {
        return leg->into == nullptr && next->from == nullptr;
      });
      const auto end = last == legs.end() ? last : last + 1;
      visit({first, end});
      first = end;
    }
  }
}

std::vector<Unsent> Flights::recall(Picoseconds now) {
  std::vector<Unsent> unsent;
  std::set<Port*> sources;
  for_each_subflow([&](std::span<Leg* const> legs) {
    // The senders of a merge must all get as far as the furthest one has.
    Bytes kept;
    for (const Leg* leg : legs) kept = std::max(kept, leg->sent);
    if (kept == legs.front()->size) return;
    unsent.push_back({flights_[legs.front()->flight].tag, legs.front()->size - kept});
    for (Leg* leg : legs) leg->size = kept;
    for (Leg* leg : legs) {
      if (leg->is_offered && leg->sent == kept) sources.insert(&leg->port());
      leg->port().offer(*leg, now);
      if (leg->into != nullptr || leg->landing < kept) continue;
      leg->lands_at = std::max(leg->lands_at, now);
      fabric_.on_landing(*leg);
    }
  });
  for (Port* port : sources) port->drop_spent_sources(now);
  return unsent;
}

}  // namespace icsim::packet
