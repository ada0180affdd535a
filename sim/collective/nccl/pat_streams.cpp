#include <bit>

#include "icsim/collective/nccl/streams.hpp"

namespace icsim::nccl {

/// PAT stands for parallel aggregated trees. Each rank's part follows a binomial tree, and what the trees
/// send over the same distance goes together. An all-gather starts with one part over the longest distance,
/// and ends with half of all parts to the next rank. A reduce-scatter does the reverse.
StreamPlan pat_streams(const Request& request, const Choice& choice) {
  const bool gathers = request.op() == Op::all_gather;
  const std::size_t ranks = request.ranks();
  const double size = request.collective.size.real();
  double chunk = slot_payload.of(Protocol::simple).real();
  while (chunk * as_real(choice.channels) * (gathers ? 32 : 16) > size && chunk > 65'536) chunk /= 2;
  const double each = size / as_real(choice.channels * ranks);

  ChainWriter writer("pat", choice);
  writer.kernel().transport = Transport::pat;
  // As in a ring, what the last phase brings is only copied out of the slots, and sending hides all but a
  // chunk.
  const double staged = std::min(each, chunk);
  writer.kernel().staged = at_least(staged);
  const auto steps = static_cast<std::uint32_t>(std::bit_width(ranks - 1));
  std::size_t distance_before = 0;
  for (std::uint32_t step = 0; step < steps; ++step) {
    const std::size_t distance = std::size_t{1} << (gathers ? steps - 1 - step : step);
    const std::size_t parts = (ranks + distance - 1) / (2 * distance);
    writer.set_kind(
        {.work = {.transport = Transport::pat,
                  .fences = as_real(parts) * static_cast<double>(slices_for(each, chunk)),
                  .moved = at_least(each * as_real(parts)),
                  .copied = step + 1 == steps ? at_least(each * as_real(parts) - staged) : Bytes()},
         .phase = step});
    const auto before = [&](std::size_t rank) {
      return Chain::Edge{static_cast<std::uint32_t>((step - 1) * ranks + rank % ranks)};
    };
    for (std::size_t rank = 0; rank < ranks; ++rank)
      writer.add({rank, (rank + distance) % ranks}, size / as_real(ranks) * as_real(parts),
                 step > 0 ? ChainWriter::Follows{before(rank), before(rank + ranks - distance_before)}
                          : ChainWriter::Follows());
    distance_before = distance;
  }
  return writer.finish();
}

}  // namespace icsim::nccl
