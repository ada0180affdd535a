#include "icsim/engine/paced_round.hpp"

#include <algorithm>

#include "icsim/engine/chain_model.hpp"

namespace icsim {
namespace {

/// Slowdowns are rounded to steps of this share, so that like rounds stay like.
constexpr double slowdown_step = 0.02;
/// A timetable follows about this many slices one by one, over all its streams.
constexpr std::int64_t slices_followed = 2'000'000;

/// A chain is a steady flow if it has at least this many laps, and its busiest stream sends for this share of
/// the time.
constexpr std::int64_t least_laps = 3;
constexpr double least_duty_in_laps = 0.97;
constexpr std::int64_t least_slices_in_lap = 32;
constexpr std::int64_t most_laps = 16;

Seconds longest_sending(std::span<const HopTimes> hops) {
  Seconds longest;
  for (const HopTimes& hop : hops) longest = std::max(longest, hop.sending.time);
  return longest;
}

}  // namespace

PacedRound::PacedRound(const RunContext& context, const Ranking& ranking, const StreamPlan& plan,
                       Messages messages)
    : context_(context),
      messages_(ranking, std::move(messages)),
      chain_(plan.chain),
      is_chained_(chain_.has_edges()) {
  if (plan.kernel) routes_ = route_times_of(context, messages_, chain_, plan.paces_evenly);
  if (!is_chained_) return;
  followers_ = chain_.followers();
  laps_ = count_laps();
}

Timetable PacedRound::timetable_of(std::span<const HopTimes> hops, std::span<const Seconds> late) const {
  return {chain_, followers_, hops, std::clamp<std::int64_t>(slices_followed / std::ssize(hops), 32, 1024),
          late};
}

std::size_t PacedRound::count_laps() {
  const std::int64_t slices = chain_.kinds.front().slices;
  if (chain_.kinds.back().phase > 0 || slices < least_laps * least_slices_in_lap) return 1;
  Variant& alone = variant_at(1);
  const Seconds end = alone.timetable.emplace(timetable_of(alone.hops)).end().time;
  if (longest_sending(alone.hops) * slices < end * least_duty_in_laps) return 1;
  return std::min(most_laps, slices / least_slices_in_lap);
}

std::int64_t PacedRound::slices_in_lap() const {
  return laps_ > 1 ? chain_.kinds.front().slices / static_cast<std::int64_t>(laps_) : INT64_MAX;
}

PacedRound::Variant& PacedRound::variant_at(double slowdown) {
  const long step = routes_.empty() || slowdown == 1 ? 0 : std::lround(std::log(slowdown) / slowdown_step);
  if (const auto known = variants_.find(step); known != variants_.end()) return *known->second;
  auto made = std::make_shared<Variant>();
  made->hops.reserve(routes_.size());
  for (std::size_t i = 0; i < routes_.size(); ++i)
    made->hops.push_back(unhindered_hop(context_.platform.software().costs, chain_.kind_of(i), routes_[i],
                                        std::exp(static_cast<double>(step) * slowdown_step)));
  const auto sending = [](const HopTimes& hop) { return hop.sending.time; };
  for (const auto& [other_step, other] : variants_) {
    if (std::ranges::equal(other->hops, made->hops, {}, sending, sending)) made = other;
  }
  return *variants_.emplace(step, std::move(made)).first->second;
}

Rate PacedRound::offered_rate() {
  const std::vector<HopTimes>& hops = variant_at(1).hops;
  Rate sum;
  for (std::size_t i = 0; i < hops.size(); ++i) {
    const Seconds sending = hops[i].sending.time * chain_.kind_of(i).slices;
    if (sending > Seconds()) sum += messages_.all()[i].piece.size / sending;
  }
  return sum;
}

RoundModel& PacedRound::at(double slowdown) {
  Variant& variant = variant_at(slowdown);
  if (!variant.round) variant.round = make_round(variant);
  return *variant.round;
}

std::vector<Pace> PacedRound::paces_of_a_lap(std::span<const HopTimes> hops,
                                             const Timetable& timetable) const {
  const Moment lap = timetable.end() * (1 / static_cast<double>(laps_));
  const double slices = static_cast<double>(chain_.kinds.front().slices) / static_cast<double>(laps_);
  const Seconds filling = lap.time - longest_sending(hops) * slices;
  std::vector<Pace> paces;
  paces.reserve(hops.size());
  for (std::size_t i = 0; i < hops.size(); ++i)
    paces.push_back({messages_.all()[i].piece.size / laps_,
                     std::max(Seconds(), filling - hops[i].transit) - routes_[i].overhead,
                     hops[i].sending.time * slices, lap.latency});
  return paces;
}

/// Gives paces by which each stream runs at its mean rate, from its first slice's start to its last one's
/// end.
std::vector<Pace> PacedRound::paces_by_timetable(std::span<const HopTimes> hops,
                                                 const Timetable& timetable) const {
  std::vector<Pace> paces;
  paces.reserve(hops.size());
  for (std::size_t i = 0; i < hops.size(); ++i) {
    const Seconds start = timetable.first_starts[i];
    const Moment& end = timetable.last_arrivals[i];
    paces.push_back({messages_.all()[i].piece.size, start - routes_[i].overhead,
                     end.time - hops[i].transit - start, end.latency});
  }
  return paces;
}

std::unique_ptr<RoundModel> PacedRound::make_round(Variant& variant) {
  const std::vector<HopTimes>& hops = variant.hops;
  if (is_chained_) {
    std::optional<Timetable> known = std::exchange(variant.timetable, std::nullopt);
    const Timetable timetable = known ? std::move(*known) : timetable_of(hops);
    if (laps() > 1) return std::make_unique<RoundModel>(context_, messages_, paces_of_a_lap(hops, timetable));
    return std::make_unique<ChainModel>(context_, *this, hops, paces_by_timetable(hops, timetable),
                                        timetable.end().time);
  }
  std::vector<Pace> paces;
  paces.reserve(hops.size());
  for (std::size_t i = 0; i < hops.size(); ++i)
    paces.push_back(pace_alone(messages_.all()[i].piece.size, chain_.kind_of(i), routes_[i], hops[i]));
  return std::make_unique<RoundModel>(context_, messages_, std::move(paces));
}

}  // namespace icsim
