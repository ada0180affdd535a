#include "icsim/software/timetable.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <boost/pending/disjoint_sets.hpp>

namespace icsim {
namespace {

/// Gives the time from the start of a slice of one stream to the earliest start of the slice made from it.
Moment hop_between(const Chain& chain, std::span<const HopTimes> hops, std::size_t from, std::size_t to) {
  const bool takes_pieces = chain.kind_of(from).piece && !hops[to].is_remote;
  return (takes_pieces ? hops[from].first_piece : hops[from].sending + Moment::waiting(hops[from].transit)) +
         Moment::waiting(hops[to].delay);
}

std::vector<Moment> periods_of(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
                               std::span<const HopTimes> hops) {
  struct Joined {
    Moment period;
    Moment lap;
    double leads = 0;
  };
  boost::disjoint_sets_with_storage<> sets(hops.size());
  for (std::size_t i = 0; i < hops.size(); ++i) {
    for (const Chain::Edge& edge : followers[i]) sets.union_set(i, std::size_t{edge.stream});
  }
  std::vector<Joined> all(hops.size());
  for (std::size_t i = 0; i < hops.size(); ++i) {
    Joined& joined = all[sets.find_set(i)];
    Moment consumed = hops[i].sending + Moment::waiting(hops[i].transit);
    for (const Chain::Edge& edge : followers[i]) {
      const Moment hop = hop_between(chain, hops, i, edge.stream);
      consumed = std::max(consumed, hop + hops[edge.stream].sending);
      joined.lap = joined.lap + hop;
      joined.leads += edge.lead;
    }
    const Moment round_trip = consumed + Moment::waiting(hops[i].acknowledgement + hops[i].delay);
    joined.period = std::max(
        {joined.period, hops[i].sending, round_trip * (1 / static_cast<double>(chain.kind_of(i).window))});
  }
  std::vector<Moment> periods(hops.size());
  for (std::size_t i = 0; i < hops.size(); ++i) {
    const Joined& joined = all[sets.find_set(i)];
    periods[i] = joined.leads > 0 ? std::max(joined.period, joined.lap * (1 / joined.leads)) : joined.period;
  }
  return periods;
}

}  // namespace

std::vector<std::vector<std::uint32_t>> phases_of(const Chain& chain) {
  std::vector<std::vector<std::uint32_t>> phases(chain.kinds.back().phase + 1);
  for (std::uint32_t i = 0; i < chain.streams.size(); ++i) phases[chain.kind_of(i).phase].push_back(i);
  std::erase_if(phases, [](const std::vector<std::uint32_t>& members) { return members.empty(); });
  return phases;
}

void follow_phase(const Chain& chain, std::span<const std::uint32_t> members, std::span<const HopTimes> hops,
                  std::int64_t most_slices, Seconds until, ChainState& state) {
  const std::int64_t slices = std::min(most_slices, chain.kind_of(members.front()).slices);
  bool has_moved = true;
  while (std::exchange(has_moved, false)) {
    for (const std::uint32_t i : members) {
      const std::optional<Moment> start =
          state.started(i) < slices ? state.next_start(i, hops[i]) : std::nullopt;
      if (!start || start->time + hops[i].sending.time > until) continue;
      state.start(i, *start, hops[i]);
      state.depart(i, *start + hops[i].sending);
      state.arrive(i, *start + hops[i].sending + Moment::waiting(hops[i].transit));
      has_moved = true;
    }
  }
}

Timetable::Timetable(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
                     std::span<const HopTimes> hops, std::int64_t most_slices)
    : first_starts(hops.size()), last_arrivals(hops.size()), periods(periods_of(chain, followers, hops)) {
  constexpr Seconds for_ever{std::numeric_limits<double>::infinity()};
  ChainState state(chain, followers, {});
  for (const std::vector<std::uint32_t>& members : phases_of(chain)) {
    follow_phase(chain, members, hops, 1, for_ever, state);
    for (const std::uint32_t i : members)
      first_starts[i] = state.last_arrival(i).time - hops[i].transit - hops[i].sending.time;
    // Slices that wait for slots go in bursts of a window, so whole windows are passed over.
    const std::int64_t slices = chain.kind_of(members.front()).slices;
    const std::int64_t passed =
        std::max<std::int64_t>(0, slices - most_slices) / Chain::largest_window * Chain::largest_window;
    follow_phase(chain, members, hops, slices - passed, for_ever, state);
    for (const std::uint32_t i : members) {
      last_arrivals[i] = state.last_arrival(i) + periods[i] * static_cast<double>(passed);
      state.finish(i, last_arrivals[i]);
    }
  }
}

Moment Timetable::end() const {
  return last_arrivals.empty() ? Moment() : *std::max_element(last_arrivals.begin(), last_arrivals.end());
}

}  // namespace icsim
