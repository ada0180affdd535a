#include "icsim/software/chain_state.hpp"

#include <algorithm>

namespace icsim {

bool ChainState::History::wait_for(std::int64_t slice, Seconds lag, Moment& latest) const {
  if (slice >= count) return false;
  if (slice >= 0) latest = std::max(latest, times[slice % depth] + Moment::waiting(lag));
  return true;
}

bool ChainState::wait_for_data(std::size_t stream, const HopTimes& hop, Moment& latest) const {
  const Chain::Kind& kind = chain_.kind_of(stream);
  for (const Chain::Edge& edge : chain_.streams[stream].follows) {
    const Chain::Kind& earlier = chain_.kind_of(edge.stream);
    const Progress& source = streams_[edge.stream];
    const std::int64_t slice = earlier.phase != kind.phase ? earlier.slices - 1 : started(stream) - edge.lead;
    const bool takes_pieces = earlier.piece && earlier.phase == kind.phase && !hop.is_remote;
    const bool is_known = takes_pieces ? source.first_pieces.wait_for(slice, hop.delay, latest) &&
                                             source.arrivals.wait_for(slice - 1, {}, latest)
                                       : source.arrivals.wait_for(slice, hop.delay, latest);
    if (!is_known) return false;
  }
  return true;
}

bool ChainState::wait_for_slot(std::size_t stream, const HopTimes& hop, Moment& latest) const {
  const std::int64_t slice = started(stream) - chain_.kind_of(stream).window;
  const Seconds lag = hop.acknowledgement + hop.delay;
  if (slice < 0) return true;
  for (const Chain::Edge& edge : followers_[stream]) {
    if (!streams_[edge.stream].departures.wait_for(slice + edge.lead, lag, latest)) return false;
  }
  return streams_[stream].arrivals.wait_for(slice, lag, latest);
}

std::optional<Moment> ChainState::next_start(std::size_t stream, const HopTimes& hop) const {
  Moment latest{start_ + hop.delay, hop.delay};
  const bool is_known = started(stream) < chain_.kind_of(stream).slices &&
                        streams_[stream].departures.wait_for(started(stream) - 1, {}, latest) &&
                        wait_for_data(stream, hop, latest) && wait_for_slot(stream, hop, latest);
  return is_known ? std::optional(latest) : std::nullopt;
}

void ChainState::finish(std::size_t stream, const Moment& time) {
  History& arrivals = streams_[stream].arrivals;
  arrivals.count = chain_.kind_of(stream).slices - 1;
  arrivals.add(time);
}

}  // namespace icsim
