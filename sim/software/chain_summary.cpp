#include "icsim/software/chain_summary.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "icsim/core/random.hpp"
#include "icsim/software/timetable.hpp"

namespace icsim {
namespace {

/// Refinement stops after this many rounds. A longer ring whose hops differ keeps only their pattern over
/// that many hops.
constexpr std::size_t most_refinements = 320;
constexpr std::int64_t slices_followed = 8;

std::uint64_t colour_of(Seconds time) { return std::llround(std::log(time.value() + 1e-12) * 200); }

/// Gives like streams the same hash, or *colour*, by colour refinement. Streams are alike if their routes are
/// alike and they follow like streams.
std::vector<std::uint64_t> colours_of(const Chain& chain, std::span<const RouteTimes> routes) {
  std::vector<std::uint64_t> colours;
  colours.reserve(routes.size());
  for (std::size_t i = 0; i < routes.size(); ++i) {
    const RouteTimes& route = routes[i];
    const std::uint64_t kind = chain.streams.empty() ? 0 : chain.streams[i].kind;
    colours.push_back(scramble(scramble(kind, route.is_remote ? 1 : 0), colour_of(route.on_link)));
  }
  const std::vector<std::uint64_t> own = colours;
  std::size_t classes = 0;
  std::vector<std::uint64_t> followed;
  for (std::size_t round = 0; round < most_refinements && !chain.streams.empty(); ++round) {
    std::vector<std::uint64_t> refined = own;
    for (std::size_t i = 0; i < colours.size(); ++i) {
      // A stream waits for the last of those that it follows, so how many are alike does not matter.
      followed.clear();
      // An edge with no lead names an earlier stream, whose new colour is known, so a tree takes one round.
      for (const Chain::Edge& edge : chain.streams[i].follows)
        followed.push_back((edge.lead == 0 ? refined : colours)[edge.stream]);
      std::ranges::sort(followed);
      followed.erase(std::unique(followed.begin(), followed.end()), followed.end());
      for (const std::uint64_t colour : followed) refined[i] = scramble(refined[i], colour);
    }
    colours = refined;
    std::ranges::sort(refined);
    const auto count =
        static_cast<std::size_t>(std::unique(refined.begin(), refined.end()) - refined.begin());
    if (std::exchange(classes, count) == count) break;
  }
  return colours;
}

}  // namespace

HopTimes unhindered_hop(const Costs& costs, const Chain::Kind& kind, const RouteTimes& route,
                        double slowdown) {
  const SliceCost cost = slice_cost(costs, kind.work, route.is_remote, route.on_link, slowdown);
  const Moment sending{cost.sending, cost.fixed};
  return {.delay = cost.delay + route.overhead,
          .sending = sending,
          .transit = route.latency,
          .first_piece = Moment{cost.on_link * kind.piece.value_or(1)} + Moment::waiting(route.latency),
          .acknowledgement = route.overhead + route.latency,
          .is_remote = route.is_remote};
}

ChainSummary ChainSummary::of(const Chain& chain, std::span<const RouteTimes> routes) {
  const std::vector<std::uint64_t> colours = colours_of(chain, routes);
  ChainSummary summary{{chain.kinds}};
  std::unordered_map<std::uint64_t, std::uint32_t> classes;
  for (std::size_t i = 0; i < routes.size(); ++i) {
    if (!classes.try_emplace(colours[i], classes.size()).second) continue;
    summary.chain.streams.push_back(chain.streams.empty() ? Chain::Stream() : chain.streams[i]);
    summary.routes.push_back(routes[i]);
  }
  for (Chain::Stream& stream : summary.chain.streams) {
    for (Chain::Edge& edge : stream.follows) edge.stream = classes.at(colours[edge.stream]);
    std::ranges::sort(stream.follows, {}, &Chain::Edge::stream);
    const auto is_same = [](const Chain::Edge& a, const Chain::Edge& b) { return a.stream == b.stream; };
    stream.follows.erase(std::unique(stream.follows.begin(), stream.follows.end(), is_same),
                         stream.follows.end());
  }
  return summary;
}

Seconds ChainSummary::time(const Costs& costs, const LinkChange& local, const LinkChange& remote) const {
  std::vector<HopTimes> hops;
  hops.reserve(routes.size());
  for (std::size_t i = 0; i < routes.size(); ++i) {
    RouteTimes route = routes[i];
    const LinkChange& change = route.is_remote ? remote : local;
    route.overhead += change.more_overhead;
    route.on_link = route.on_link / change.speed;
    hops.push_back(unhindered_hop(costs, chain.kind_of(i), route));
  }
  return Timetable(chain, chain.followers(), hops, slices_followed).end().time * repeats;
}

}  // namespace icsim
