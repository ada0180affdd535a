#include <algorithm>

#include "icsim/collective/pipeline.hpp"
#include "icsim/collective/scatter.hpp"

namespace icsim {
namespace {

/// Passes the parts once around a ring. In the first round, each member sends the part of the member `behind`
/// places before it.
Schedule around(const Ranks& members, const std::vector<Piece>& parts, std::size_t behind,
                Message::Effect effect) {
  const std::size_t size = members.size();
  const auto first_part = [=](std::size_t member, std::size_t round) {
    return (member + size - behind - round) % size;
  };
  Schedule schedule{
      size - 1, [=](std::size_t round, Messages& messages) {
        for (std::size_t i = 0; i < size; ++i)
          messages.push_back({members[i], members[(i + 1) % size], parts[first_part(i, round)], effect});
      }};
  // A small ring's rounds are cheap to tell apart, so they count as alike only if all parts have exactly the
  // same size.
  constexpr std::size_t small_ring = 64;
  const auto [least, most] = std::ranges::minmax(parts, {}, &Piece::size);
  if (most.size - least.size > Bytes(size > small_ring ? 1 : 0)) return schedule;
  // These running sums go twice around the ring, so that no run of parts wraps.
  std::vector<Bytes> before{Bytes()};
  for (std::size_t i = 0; i < 2 * size; ++i) before.push_back(before.back() + parts[i % size].size);
  schedule.alike = [size](std::size_t round) { return size - 1 - round; };
  schedule.add_totals = [=](std::size_t round, std::size_t count, std::vector<Bytes>& totals) {
    for (std::size_t i = 0; i < size; ++i) {
      const std::size_t end = first_part(i, round) + size + 1;
      totals.push_back(before[end] - before[end - count]);
    }
  };
  return schedule;
}

/// Cuts the ring open at the root, and sends chunks along it one after another.
Schedule chain(const Request& request, Ranks ring, Piece piece) {
  std::rotate(ring.begin(), std::ranges::find(ring, request.collective.root), ring.end());
  if (request.op() == Op::reduce) std::reverse(ring.begin() + 1, ring.end());
  Ranks parents(ring.size(), ring.front());
  for (std::size_t i = 1; i < ring.size(); ++i) parents[ring[i]] = ring[i - 1];
  const Pipeline pipeline(parents);
  const std::size_t chunks = request.chunks(piece.size, pipeline.height());
  return request.op() == Op::reduce ? pipeline.up(piece, chunks) : pipeline.down(piece, chunks);
}

}  // namespace

Scatter ring_step(const Ranks& members, const std::vector<Piece>& parts) {
  return {around(members, parts, 1, Message::Effect::add), around(members, parts, 0, Message::Effect::copy)};
}

/// Each of the n parts goes once around the ring to be summed, and once more to be copied. Several rings may
/// split the data, as NCCL channels do.
Schedule plan_ring(const Request& request) {
  std::vector<Schedule> chains;
  std::vector<Scatter> scatters;
  for (std::size_t channel = 0; channel < request.channels(); ++channel) {
    const Ranks& ring = request.layout.rings[channel % request.layout.rings.size()];
    const Piece piece = request.whole().part(channel, request.channels());
    if (has_root(request.op())) {
      chains.push_back(chain(request, ring, piece));
    } else {
      scatters.push_back(nest({{ring_step, {ring}}}, piece, request.ranks()));
    }
  }
  return has_root(request.op()) ? at_once(std::move(chains))
                                : schedule_for(request.op(), combine(std::move(scatters)));
}

}  // namespace icsim
