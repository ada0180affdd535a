#include "icsim/network/components/rate_bench.hpp"

#include "icsim/network/components/quotient.hpp"
#include "icsim/network/rate/rate_network.hpp"

namespace icsim::components {
namespace {

/// A quotient is solved only if the streams outnumber its classes by this factor.
constexpr std::size_t least_saving_by_quotient = 2;

using Classes = std::vector<std::vector<std::size_t>>;

/// A bench is a rate network with a clock and totals of its own, on which one component is solved alone.
class RateBench {
 public:
  RateBench(Footprints& footprints, std::span<const TimedStream> streams, bool has_timeline)
      : footprints_(footprints),
        streams_(streams),
        has_timeline_(has_timeline),
        solution_{std::vector<Solution::Arrival>(streams.size())},
        network_(
            {footprints.platform(), footprints.bundles(), clock_, totals_,
             budget_of_component(has_timeline, has_timeline ? footprints.resources_of(streams).size() : 0),
             [this](const Delivery& delivery) {
               solution_.arrivals[delivery.tag] = {clock_.now(), delivery};
             }}) {}

  /// These two functions add the streams, singly or as classes. They return false if the streams close a
  /// cycle of buffers.
  bool add_each() {
    std::vector<rate::RateNetwork::Entry> entries;
    entries.reserve(streams_.size());
    for (const auto& [stream, start] : streams_)
      entries.push_back({&network_.planner().plan_of(*stream.route), stream, start});
    return network_.add(entries);
  }

  bool add_classes(const Quotient& quotient) {
    classes_ = Quotient::classes_of(quotient.stream_colours);
    plan_classes(quotient);
    std::vector<rate::RateNetwork::Entry> entries;
    for (const std::vector<std::size_t>& members : classes_) {
      auto [wide, start] = streams_[members.front()];
      for (const std::size_t i : std::span(members).subspan(1)) {
        wide.size += streams_[i].stream.size;
        if (wide.cap) *wide.cap += streams_[i].stream.cap.value_or(Rate());
      }
      entries.push_back({&plans_[entries.size()], wide, start});
    }
    return network_.add(entries);
  }

  Solution finish(Budget& budget) {
    clock_.run();
    std::vector<const Route*> routes;
    routes.reserve(streams_.size());
    for (const TimedStream& timed : streams_) routes.push_back(timed.stream.route);
    Drawings drawings =
        network_.hand_over([&](std::span<const ChannelId> stalled, std::span<const ChannelId> roots) {
          return roots_along(footprints_, routes, stalled, roots);
        });
    if (has_timeline_) solution_.drawings = std::make_shared<Drawings>(std::move(drawings));
    solution_.quiet = solution_.last_arrival();
    solution_.channels = totals_.report();
    for (const std::vector<std::size_t>& members : classes_) share_arrival(members);
    if (network_.has_swung()) solution_.approximate = swinging_backlogs;
    budget.counts.events += network_.steps();
    budget.spend_on_hops(network_.work());
    return std::move(solution_);
  }

 private:
  void plan_classes(const Quotient& quotient) {
    Classes wires = Quotient::classes_of(quotient.resource_colours);
    std::vector<std::size_t> wire_of(quotient.resources.size());
    for (std::size_t wire = 0; wire < wires.size(); ++wire) {
      for (std::size_t& member : wires[wire])
        wire_of[std::exchange(member, quotient.resources[member])] = wire;
    }
    std::vector<std::vector<const Route*>> routes;
    for (const std::vector<std::size_t>& members : classes_) {
      routes.emplace_back();
      for (const std::size_t i : members) routes.back().push_back(streams_[i].stream.route);
    }
    const Footprints::Numbering numbering = footprints_.number(quotient.resources);
    plans_ = network_.planner().plans_of(routes, [&](ChannelId id) {
      const std::size_t wire = wire_of[numbering.of(id)];
      return rate::Planner::ChannelClass{wire, &wires[wire]};
    });
  }

  /// Notes the stream's own worst link, and the foreign root of its stalls.
  void find_worst_link(const Stream& stream, Delivery& delivery) const {
    const std::vector<Footprint::Crossing>& crossings = footprints_.of(*stream.route).crossings;
    const ChannelUse* worst = nullptr;
    for (const Footprint::Crossing& crossing : crossings) {
      const std::size_t number = number_of_bundle(footprints_.bundles(), crossing.channel);
      const auto use = std::ranges::lower_bound(solution_.channels, number, {}, &ChannelUse::channel);
      if (use == solution_.channels.end() || use->channel != number || use->causes.empty()) continue;
      if (worst == nullptr || use->stalled > worst->stalled) worst = &*use;
    }
    delivery.foreign_root = no_index;
    if (worst == nullptr) return;
    delivery.stalled_link = first_channel_of(worst->channel);
    std::vector<ChannelTime> roots;
    for (const StallCause& cause : worst->causes) add_time(roots, first_channel_of(cause.root), cause.time);
    delivery.note_roots(roots, [&](ChannelId root) {
      return std::ranges::binary_search(crossings, root, {}, &Footprint::Crossing::channel);
    });
  }

  void share_arrival(const std::vector<std::size_t>& members) {
    const Solution::Arrival of_class = solution_.arrivals[members.front()];
    for (const std::size_t i : members) {
      Delivery& own = (solution_.arrivals[i] = of_class).delivery;
      own.tag = i;
      if (own.stalled > Seconds()) find_worst_link(streams_[i].stream, own);
    }
  }

  Footprints& footprints_;
  std::span<const TimedStream> streams_;
  bool has_timeline_;
  Clock clock_;
  LinkTotals totals_;
  Solution solution_;
  Classes classes_;
  std::vector<rate::FlowPlan> plans_;
  rate::RateNetwork network_;
};

std::optional<Solution> solve_quotient(Footprints& footprints, Budget& budget,
                                       std::span<const TimedStream> streams, bool has_timeline) {
  const std::size_t most_classes = streams.size() / least_saving_by_quotient;
  const Quotient quotient = Quotient::alone(footprints, streams, most_classes);
  std::size_t hops = 0;
  for (const TimedStream& timed : streams) hops += footprints.of(*timed.stream.route).hops;
  if (quotient.stream_classes > most_classes || (!quotient.is_stable && !budget.needs_lumping(0, hops)))
    return std::nullopt;
  RateBench bench(footprints, streams, has_timeline);
  // Like links in a row, such as those of a torus' ring, would feed themselves as one wide link.
  if (!bench.add_classes(quotient)) return std::nullopt;
  ++(quotient.is_stable ? budget.counts.parts_by_quotient : budget.counts.parts_lumped);
  Solution solution = bench.finish(budget);
  if (!quotient.is_stable) solution.approximate = lumped_links;
  return solution;
}

}  // namespace

std::optional<Solution> solve_by_rates(Footprints& footprints, Budget& budget,
                                       std::span<const TimedStream> streams, bool has_timeline) {
  if (streams.size() >= budget.limits().streams_in_quotient) {
    if (std::optional<Solution> solution = solve_quotient(footprints, budget, streams, has_timeline))
      return solution;
  }
  RateBench bench(footprints, streams, has_timeline);
  if (!bench.add_each() && !footprints.has_copies()) return std::nullopt;
  return bench.finish(budget);
}

}  // namespace icsim::components
