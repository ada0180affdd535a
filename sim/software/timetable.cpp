#include "icsim/software/timetable.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include <boost/pending/disjoint_sets.hpp>

#include "icsim/core/random.hpp"

namespace icsim {
namespace {

constexpr Seconds for_ever{std::numeric_limits<double>::infinity()};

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

std::uint64_t hash_of(std::span<const HopTimes> hops, std::span<const Seconds> late) {
  std::uint64_t hash = 0;
  const auto add = [&](Seconds time) { hash = scramble(hash + std::bit_cast<std::uint64_t>(time.value())); };
  for (const auto& [delay, sending, transit, first_piece, acknowledgement, is_remote] : hops) {
    std::ranges::for_each(std::array{delay, sending.time, sending.latency, transit, first_piece.time,
                                     first_piece.latency, acknowledgement, Seconds(is_remote ? 1 : 0)},
                          add);
  }
  std::ranges::for_each(late, add);
  return hash;
}

/// Follows a phase until every stream has moved on by its period for two windows in a row, after which it
/// must do so for good, or for about `most_slices`. Returns the number of slices followed. The slices that
/// are left make whole windows, because slices that wait for slots go in bursts of one window.
std::int64_t follow_until_steady(const Chain& chain, std::span<const std::uint32_t> members,
                                 std::span<const HopTimes> hops, std::span<const Moment> periods,
                                 std::int64_t most_slices, ChainState& state) {
  constexpr std::int64_t window = Chain::largest_window;
  const std::int64_t slices = chain.kind_of(members.front()).slices;
  std::vector<Seconds> before(members.size());
  int steady_windows = 0;
  for (std::int64_t followed = (slices - 1) % window + 1;; followed += window) {
    follow_phase(chain, members, hops, followed, for_ever, state);
    bool is_steady = true;
    for (std::size_t n = 0; n < members.size(); ++n) {
      const Seconds arrival = state.last_arrival(members[n]).time;
      const Seconds taken = arrival - std::exchange(before[n], arrival);
      is_steady = is_steady && std::abs(taken / (periods[members[n]].time * window) - 1) < 1e-9;
    }
    steady_windows = is_steady ? steady_windows + 1 : 0;
    if (followed == slices || followed >= most_slices || steady_windows == 2) return followed;
  }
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

/// Copies of a chain whose hops take the same times have the same timetable.
Timetable::Timetable(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
                     std::span<const HopTimes> hops, std::int64_t most_slices,
                     std::span<const Seconds> late) {
  if (chain.copies == 1) {
    follow(chain, followers, hops, most_slices, late);
    return;
  }
  const std::size_t size = hops.size() / chain.copies;
  const Chain one{chain.kinds,
                  {chain.streams.begin(), chain.streams.begin() + static_cast<std::ptrdiff_t>(size)}};
  const std::vector<std::vector<Chain::Edge>> its_followers = one.followers();
  std::unordered_map<std::uint64_t, Timetable> known;
  for (std::size_t first = 0; first < hops.size(); first += size) {
    const std::span<const HopTimes> own = hops.subspan(first, size);
    const std::span<const Seconds> own_late = late.empty() ? late : late.subspan(first, size);
    const Timetable& copy =
        known.try_emplace(hash_of(own, own_late), one, its_followers, own, most_slices, own_late)
            .first->second;
    std::ranges::copy(copy.first_starts, std::back_inserter(first_starts));
    std::ranges::copy(copy.last_arrivals, std::back_inserter(last_arrivals));
    std::ranges::copy(copy.periods, std::back_inserter(periods));
  }
}

void Timetable::follow(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
                       std::span<const HopTimes> hops, std::int64_t most_slices,
                       std::span<const Seconds> late) {
  first_starts.resize(hops.size());
  last_arrivals.resize(hops.size());
  periods = periods_of(chain, followers, hops);
  ChainState state(chain, followers, {});
  for (const std::vector<std::uint32_t>& members : phases_of(chain)) {
    follow_phase(chain, members, hops, 1, for_ever, state);
    for (const std::uint32_t i : members)
      first_starts[i] = state.last_arrival(i).time - hops[i].transit - hops[i].sending.time;
    const std::int64_t slices = chain.kind_of(members.front()).slices;
    const std::int64_t passed =
        slices - follow_until_steady(chain, members, hops, periods, most_slices, state);
    for (const std::uint32_t i : members) {
      last_arrivals[i] = state.last_arrival(i) + periods[i] * static_cast<double>(passed);
      if (!late.empty()) last_arrivals[i].time += late[i];
      state.finish(i, last_arrivals[i]);
    }
  }
}

Moment Timetable::end() const {
  return last_arrivals.empty() ? Moment() : *std::max_element(last_arrivals.begin(), last_arrivals.end());
}

}  // namespace icsim
