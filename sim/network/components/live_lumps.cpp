#include "icsim/network/components/live_lumps.hpp"

#include <unordered_set>

#include "icsim/network/components/quotient.hpp"

namespace icsim::components {

namespace {

/// Gives the members of a class that have something to send.
std::shared_ptr<const Lumps::Class> part_of(const std::shared_ptr<Lumps::Class>& like,
                                            const Pending& pending) {
  if (pending.sizes.empty()) return like;
  auto part = std::make_shared<Lumps::Class>();
  for (const std::size_t i : like->members) {
    if (pending.sizes[i] > Bytes()) part->members.push_back(i);
    part->size += pending.sizes[i];
  }
  return part;
}

}  // namespace

LiveLumps::LiveLumps(RunContext& context)
    : context_(context),
      rates_({context.footprints.platform(), context.footprints.bundles(), context.clock, context.totals,
              context.recorder.budget(), [this](const Delivery& delivery) { deliver(delivery); },
              [this](std::size_t tag) { leave(tag); }, context.fidelity == Fidelity::packet}) {}

void LiveLumps::add(const Pending& pending) {
  Batch& batch = *pending.flight->batch;
  Lumps& lumps = lump(batch, context_.footprints, context_.claims, context_.budget.limits());
  if (!lumps.plans) {
    LikeRoutes routes = routes_of_lumps(batch);
    lumps.plans = std::make_shared<const std::vector<rate::FlowPlan>>(
        plan_lumps(routes, context_.claims, rates_.planner()));
    plans_.emplace_back(lumps.plans, std::move(routes));
  }
  std::vector<rate::RateNetwork::Entry> entries;
  for (std::size_t like = 0; like < lumps.classes.size(); ++like) {
    Lump made{pending.flight, part_of(lumps.classes[like], pending), batch.cells};
    const std::vector<std::size_t>& members = made.streams->members;
    if (members.empty()) continue;
    Stream wide{.size = made.streams->size, .task = pending.flight->task, .tag = tags_++};
    const Stream& first = batch.streams[members.front()];
    if (first.cap) wide.cap = Rate();
    for (const std::size_t i : first.cap ? members : std::span<const std::size_t>())
      *wide.cap += batch.streams[i].cap.value_or(Rate());
    const Seconds start = pending.sizes.empty()
                              ? pending.not_before + batch.wait_of(members.front(), *first.route)
                              : pending.start_of(members.front());
    if (context_.fidelity == Fidelity::packet)
      made.packet_hops = context_.footprints.of(*first.route).packet_hops;
    context_.budget.counts.packet_hops += std::llround(wide.size.real() * made.packet_hops);
    context_.claims.count_lumps(*made.cells, 1);
    entries.push_back({&(*lumps.plans)[like], wide, start});
    lumps_.emplace(wide.tag, std::move(made));
  }
  ++context_.budget.counts.parts_lumped;
  context_.budget.admit(lumped_links);
  rates_.add(entries);
}

void LiveLumps::deliver(Delivery delivery) {
  delivery.is_lumped = true;
  Lump& lump = lumps_.at(delivery.tag);
  lump.is_delivered = true;
  Flight& flight = *lump.flight;
  const std::vector<std::size_t>& members = lump.streams->members;
  if (flight.progress.empty()) {
    flight.on_class_delivery(members, delivery, *flight.batch->streams[members.front()].route);
  } else {
    for (const std::size_t i : members) flight.arrive(i, delivery);
  }
  if (lump.has_left) lumps_.erase(delivery.tag);
}

Drawings LiveLumps::hand_over() {
  using Routes = std::vector<const Route*>;
  // For each wire, by its first channel, this lists the routes of the classes that cross it.
  std::unordered_map<ChannelId, std::vector<const Routes*>> crossing;
  for (const auto& [plans, routes] : plans_) {
    for (std::size_t i = 0; i < routes.size(); ++i) {
      for (const rate::Wire* wire : (*plans)[i].wires) crossing[wire->channels.front()].push_back(&routes[i]);
    }
  }
  return rates_.hand_over([&](std::span<const ChannelId> stalled, std::span<const ChannelId> roots) {
    // The routes over the roots come first. The others belong to victims, which meet those routes on a
    // stalled link.
    Routes routes;
    std::unordered_set<const Routes*> taken;
    for (const std::span<const ChannelId> channels : {roots.first(1), stalled}) {
      for (const ChannelId channel : channels) {
        const auto classes = crossing.find(channel);
        if (classes == crossing.end()) continue;
        for (const Routes* like : classes->second) {
          if (taken.insert(like).second) routes.insert(routes.end(), like->begin(), like->end());
        }
      }
    }
    return roots_along(context_.footprints, routes, stalled, roots);
  });
}

void LiveLumps::free_cells(Lump& lump) {
  if (lump.cells) context_.claims.count_lumps(*std::exchange(lump.cells, nullptr), -1);
}

void LiveLumps::leave(std::size_t tag) {
  Lump& lump = lumps_.at(tag);
  lump.has_left = true;
  free_cells(lump);
  if (lump.is_delivered) lumps_.erase(tag);
}

void LiveLumps::recall(Remainders& into) {
  for (auto [tag, left] : rates_.take_back()) {
    const auto found = lumps_.find(tag);
    if (found == lumps_.end()) continue;
    Lump& lump = found->second;
    free_cells(lump);
    context_.budget.counts.packet_hops -= std::llround(left.real() * lump.packet_hops);
    const std::vector<std::size_t>& members = lump.streams->members;
    lump.flight->follow_each_stream();
    for (std::size_t n = 0; n < members.size() && !lump.is_delivered; ++n) {
      const Bytes size = left / (members.size() - n);
      left -= size;
      if (size == Bytes()) continue;
      ++lump.flight->progress[members[n]].parts;
      into.add(lump.flight, members[n], size);
    }
  }
}

}  // namespace icsim::components
