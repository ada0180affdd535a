#include <algorithm>

#include "icsim/collective/nccl/streams.hpp"

namespace icsim::nccl {
namespace {

/// Gives the size of an NVLS chunk. `size` is the data of one head on one NCCL channel. Smaller messages get
/// smaller chunks, so that the pipeline fills.
double nvls_chunk(double size, const Layout& layout) {
  constexpr double largest = 128 << 10;
  const std::size_t islands = layout.islands.size();
  const std::array<double, 3> least_chunks =
      islands == 1 ? std::array{64.0, 8.0, 2.0} : std::array{4.0, 1.0, 0.0};
  double chunk = largest;
  for (const double least : least_chunks) chunk /= size < least * chunk ? 2 : 1;
  const bool has_small_chunks = islands >= 4 || (islands > 1 && layout.smallest_island() >= 16);
  return has_small_chunks ? std::min(chunk, largest / 2) : chunk;
}

Tree switch_tree_for(Op op) {
  if (op == Op::all_reduce) return Tree::merge_then_multicast;
  return op == Op::all_gather ? Tree::multicast_from_head : Tree::merge_to_head;
}

Message through_switch(const Ranks& island, std::size_t head, Tree tree) {
  return {.from = island[head], .to = island[head], .tree = tree, .group = &island};
}

/// Adds the streams of one head. The switch sums the head's part in each island, one of the two trees sums
/// and returns it between like heads, and the switch copies it to all. The trees run on different NCCL
/// channels, so neither waits for the other's slots.
void write_head(const Layout& layout, std::size_t head, std::size_t which, double payload,
                const Chain::Kind& in_switch, ChainWriter& writer) {
  const std::vector<Ranks>& islands = layout.islands;
  std::vector<std::size_t> places;
  const RankTree tree = island_tree(layout, which, head, places);
  std::vector<ChainWriter::Follows> sums(islands.size());
  writer.set_kind(in_switch);
  for (std::size_t i = 0; i < islands.size(); ++i) {
    if (islands[i].size() > 1)
      sums[places[i]] = {{writer.add(through_switch(islands[i], head, Tree::merge_to_head), payload)}};
  }
  writer.set_kind({.work = {Transport::nvls}, .slices = in_switch.slices});
  const auto totals = tree.write_down(payload, tree.write_up(payload, std::move(sums), writer), writer);
  writer.set_kind(in_switch);
  for (std::size_t i = 0; i < islands.size(); ++i) {
    if (islands[i].size() > 1)
      writer.add(through_switch(islands[i], head, Tree::multicast_from_head), payload, totals[places[i]]);
  }
}

}  // namespace

/// Each head has the switch sum its part and copy the result to all.
StreamPlan nvls_streams(const Request& request, const Choice& choice) {
  const Layout& layout = request.layout;
  const bool spans = layout.islands.size() > 1;
  const std::size_t heads = request.op() == Op::all_reduce ? choice.heads : request.ranks();
  const double payload = request.collective.size.real() / as_real(heads);
  const double each = payload / as_real(choice.channels);
  const std::int64_t slices = slices_for(each, nvls_chunk(each, layout));
  // A block copies its chunks for all heads into the shared buffer, and the results back out.
  const Bytes scattered = at_least(each / static_cast<double>(slices) * as_real(heads));
  // Between domains the trees need warps, so five gather the results in place of seven (device/all_reduce.h).
  const Bytes gathered = spans ? at_least(scattered.real() * 7 / 5) : scattered;
  const Chain::Kind in_switch{.work = {.transport = Transport::nvls,
                                       .fences = as_real(heads),
                                       .moved = gathered,
                                       .hops = spans ? 0.5 : 1},
                              .slices = slices};

  ChainWriter writer(spans ? "nvls_tree" : "nvls", choice);
  // A slice's own time covers one of its copies for each stream that it takes through the switch. The other
  // copies are paid before the first slice.
  const int more_copies = request.op() == Op::all_reduce && !spans ? 2 : 1;
  writer.kernel() = {.transport = Transport::nvls, .staged = scattered * more_copies};
  writer.set_kind(in_switch);
  for (std::size_t head = 0; head < heads; ++head) {
    if (!spans)
      writer.add(through_switch(layout.islands.front(), head, switch_tree_for(request.op())), payload);
    for (std::size_t which = 0; spans && which < std::min<std::size_t>(2, choice.channels); ++which)
      write_head(layout, head, which, each * channels_on(which, 2, choice.channels), in_switch, writer);
  }
  StreamPlan plan = writer.finish();
  plan.paces_evenly = true;
  return plan;
}

}  // namespace icsim::nccl
