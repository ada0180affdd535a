#include "icsim/software/chain_state.hpp"

#include <algorithm>

namespace icsim {

ChainState::ChainState(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
                       Seconds start)
    : chain_(chain), followers_(followers), start_(start), counts_(chain.streams.size()) {
  const std::int64_t slices = std::ranges::max(chain.kinds, {}, &Chain::Kind::slices).slices;
  times_.resize(static_cast<std::size_t>(std::min(slices, depth)) * counts_.size() * stages);
}

bool ChainState::wait_for(std::size_t stream, Stage stage, std::int64_t slice, Seconds lag,
                          Moment& latest) const {
  if (slice >= counts_[stream][stage]) return false;
  if (slice >= 0) latest = std::max(latest, times_[place_of(stream, stage, slice)] + Moment::waiting(lag));
  return true;
}

bool ChainState::wait_for_data(std::size_t stream, const HopTimes& hop, Moment& latest) const {
  const Chain::Kind& kind = chain_.kind_of(stream);
  for (const Chain::Edge& edge : chain_.streams[stream].follows) {
    const Chain::Kind& earlier = chain_.kind_of(edge.stream);
    // Later slices follow the first, which has waited for the earlier phases.
    if (earlier.phase != kind.phase && started(stream) > 0) continue;
    const std::int64_t slice = earlier.phase != kind.phase ? earlier.slices - 1 : started(stream) - edge.lead;
    const bool takes_pieces = earlier.piece && earlier.phase == kind.phase && !hop.is_remote;
    const bool is_known = takes_pieces ? wait_for(edge.stream, first_pieces, slice, hop.delay, latest) &&
                                             wait_for(edge.stream, arrivals, slice - 1, {}, latest)
                                       : wait_for(edge.stream, arrivals, slice, hop.delay, latest);
    if (!is_known) return false;
  }
  return true;
}

bool ChainState::wait_for_slot(std::size_t stream, const HopTimes& hop, Moment& latest) const {
  const std::int64_t slice = started(stream) - chain_.kind_of(stream).window;
  const Seconds lag = hop.acknowledgement + hop.delay;
  if (slice < 0) return true;
  for (const Chain::Edge& edge : followers_[stream]) {
    if (!wait_for(edge.stream, departures, slice + edge.lead, lag, latest)) return false;
  }
  return wait_for(stream, arrivals, slice, lag, latest);
}

std::optional<Moment> ChainState::next_start(std::size_t stream, const HopTimes& hop) const {
  Moment latest{start_ + hop.delay, hop.delay};
  const bool is_known = started(stream) < chain_.kind_of(stream).slices &&
                        wait_for(stream, departures, started(stream) - 1, {}, latest) &&
                        wait_for_data(stream, hop, latest) && wait_for_slot(stream, hop, latest);
  return is_known ? std::optional(latest) : std::nullopt;
}

void ChainState::finish(std::size_t stream, const Moment& time) {
  counts_[stream][arrivals] = chain_.kind_of(stream).slices - 1;
  add(stream, arrivals, time);
}

}  // namespace icsim
