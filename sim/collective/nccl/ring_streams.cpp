#include <algorithm>

#include "icsim/collective/nccl/streams.hpp"

namespace icsim::nccl {

/// A connection carries every step of the ring, in order. A rank starts with a chunk of its own, and makes
/// each later chunk from the one that it has just received, so each stream leads the one before it by a
/// chunk.
StreamPlan ring_streams(const Request& request, const Choice& choice) {
  constexpr double least_slice = 32 << 10;
  const auto steps =
      static_cast<std::int64_t>((request.op() == Op::all_reduce ? 2 : 1) * (request.ranks() - 1));
  const double part = request.collective.size.real() / as_real(choice.channels * request.ranks());
  // A Simple chunk is four slots, and moves as two slices of two slots each.
  const bool is_simple = choice.protocol == Protocol::simple;
  const std::int64_t passes = slices_for(part, slot_payload.of(choice.protocol).real() * (is_simple ? 4 : 1));
  const std::uint32_t lead = is_simple && part > least_slice ? 2 : 1;
  const double slice = part / static_cast<double>(passes * lead);

  ChainWriter writer("ring", choice);
  // The last step of each pass only copies a chunk out of the connection's buffer. Sending hides all those
  // copies but the last.
  writer.kernel().staged =
      choice.protocol == Protocol::ll128 ? Bytes() : at_least(is_simple ? slice * lead : slice);
  writer.set_kind({.work = {.transport = writer.kernel().transport,
                            .moved = at_least(slice),
                            .copied = at_least(slice * static_cast<double>(passes - 1) /
                                               static_cast<double>(steps * passes))},
                   .slices = steps * passes * lead,
                   .window = is_simple ? 2 * std::int64_t{lead} : Chain::largest_window});
  const std::size_t rings = std::min(choice.channels, request.layout.rings.size());
  for (std::size_t index = 0; index < rings; ++index) {
    const Ranks& ring = request.layout.rings[index];
    const std::uint32_t first = writer.size();
    for (std::size_t i = 0; i < ring.size(); ++i)
      writer.add({ring[i], ring[(i + 1) % ring.size()]},
                 part * static_cast<double>(steps) * channels_on(index, rings, choice.channels),
                 {{first + static_cast<std::uint32_t>((i + ring.size() - 1) % ring.size()), lead}});
  }
  return writer.finish();
}

StreamPlan pipeline_streams(const Request& request, const Choice& choice) {
  const bool reduces = request.op() == Op::reduce;
  const double each = request.collective.size.real() / as_real(choice.channels);
  const std::int64_t slices = slices_for(each, slot_payload.of(choice.protocol).real());
  ChainWriter writer("ring", choice);
  writer.set_kind({.work = {.transport = writer.kernel().transport,
                            .moved = at_least(each / static_cast<double>(slices))},
                   .slices = slices});
  const std::size_t rings = std::min(choice.channels, request.layout.rings.size());
  for (std::size_t index = 0; index < rings; ++index) {
    Ranks ring = request.layout.rings[index];
    if (reduces) std::ranges::reverse(ring);
    std::rotate(ring.begin(), std::ranges::find(ring, request.collective.root), ring.end());
    RankTree line;
    for (std::size_t i = 0; i < ring.size(); ++i) line.add(ring[i], std::max<std::size_t>(i, 1) - 1);
    const double payload = each * channels_on(index, rings, choice.channels);
    if (reduces) {
      line.write_up(payload, {}, writer);
    } else {
      line.write_down(payload, {}, writer);
    }
  }
  return writer.finish();
}

}  // namespace icsim::nccl
