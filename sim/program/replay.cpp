#include "icsim/program/replay.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace icsim {

RankTimes ReplayAccount::mean() const {
  RankTimes mean;
  for (const RankTimes& own : ranks) {
    for (std::size_t i = 0; i < own.parts.size(); ++i) mean.parts.at(i) += own.parts.at(i) / ranks.size();
    mean.hidden_transfer += own.hidden_transfer / ranks.size();
    mean.caused_wait += own.caused_wait / ranks.size();
  }
  return mean;
}

std::vector<std::size_t> ReplayAccount::stragglers() const {
  // Some rank comes last to every collective, so a straggler must cost much more than the usual rank does.
  constexpr double least_share_of_time = 0.01;
  constexpr double least_lead = 2;
  std::vector<std::size_t> places(ranks.size());
  std::iota(places.begin(), places.end(), 0);
  const auto caused = [&](std::size_t place) { return ranks[place].caused_wait; };
  std::ranges::stable_sort(places, std::greater(), caused);
  const auto& parts = ranks.front().parts;
  const Seconds least =
      std::max({std::accumulate(parts.begin(), parts.end(), Seconds()) * least_share_of_time,
                caused(places[places.size() / 2]) * least_lead, caused(places.front()) / 2});
  std::erase_if(places, [&](std::size_t place) { return caused(place) <= least; });
  // Among many ranks with like jitter, a few dozen are each last once or twice by chance.
  constexpr std::size_t most_stragglers = 8;
  Seconds together;
  for (const std::size_t place : places) together += caused(place);
  if (places.size() > most_stragglers || together * 2 < mean().caused_wait * ranks.size()) places.clear();
  return places;
}

void ReplayAccountant::add(std::size_t rank, RankTimes::Part part, Seconds start, Seconds end) {
  if (end > start) edges_[rank].insert(edges_[rank].end(), {{start, part, true}, {end, part, false}});
}

void ReplayAccountant::add(const Meeting& meeting, std::span<const Visit> visits) {
  if (visits.empty()) return;
  const Seconds last =
      meeting.is_eager ? visits.front().arrival : std::ranges::max(visits, {}, &Visit::arrival).arrival;
  Seconds waited;
  std::vector<std::size_t> latest;
  for (const auto& [rank, arrival, end] : visits) {
    const Seconds start = std::min(std::max(arrival, last), end);
    add(rank, RankTimes::waiting, arrival, start);
    add(rank, meeting.is_simulated ? RankTimes::transfer : RankTimes::not_simulated, start, end);
    waited += std::max(Seconds(), start - arrival);
    if (last - arrival < Seconds(1e-9)) latest.push_back(rank);
  }
  // The stages of a pipeline wait for each other's messages by design, so a message blames no rank.
  if (!meeting.is_collective || latest.size() == visits.size()) return;
  for (const std::size_t rank : latest)
    account_.ranks[rank].caused_wait += waited / (visits.size() - latest.size()) / latest.size();
}

ReplayAccount ReplayAccountant::finish(Seconds start, Seconds end) {
  for (std::size_t rank = 0; rank < edges_.size(); ++rank) {
    RankTimes& times = account_.ranks[rank];
    std::ranges::sort(edges_[rank], {}, &Edge::at);
    edges_[rank].push_back({end});
    std::array<int, RankTimes::names.size()> open{};
    open.back() = 1;
    Seconds since = start;
    for (const Edge& edge : std::exchange(edges_[rank], {})) {
      const Seconds now = std::clamp(edge.at, start, end);
      const Seconds passed = now - std::exchange(since, now);
      times.parts.at(std::ranges::find_if(open, [](int count) { return count > 0; }) - open.begin()) +=
          passed;
      if (open[RankTimes::compute] > 0 && open[RankTimes::transfer] > 0) times.hidden_transfer += passed;
      open.at(edge.part) += edge.opens ? 1 : -1;
    }
  }
  return std::move(account_);
}

}  // namespace icsim
