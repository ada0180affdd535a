#include <algorithm>

#include "icsim/collective/nccl/streams.hpp"

namespace icsim::nccl {
namespace {

/// `size` is for one head of one channel. Smaller messages get smaller chunks, so that the pipeline fills.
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

/// The switch sums a head's part in each island, the two trees sum and return it between like heads, and the
/// switch copies it to all.
void write_head(const Layout& layout, std::size_t head, double payload, std::size_t channels,
                const Chain::Kind& in_switch, ChainWriter& writer) {
  const std::vector<Ranks>& islands = layout.islands;
  std::vector<ChainWriter::Follows> sums(islands.size());
  writer.set_kind(in_switch);
  for (std::size_t i = 0; i < islands.size(); ++i) {
    if (islands[i].size() > 1) sums[i] = {{writer.add(through_switch(islands[i], head, Tree::merge_to_head), payload)}};
  }
  writer.set_kind({.work = {Transport::nvls}, .slices = in_switch.slices});
  std::vector<ChainWriter::Follows> totals(islands.size());
  for (std::size_t which = 0; which < std::min<std::size_t>(2, channels); ++which) {
    std::vector<std::size_t> places;
    const RankTree tree = island_tree(layout, which, head, places);
    std::vector<ChainWriter::Follows> inputs(islands.size());
    for (std::size_t i = 0; i < islands.size(); ++i) inputs[places[i]] = sums[i];
    const double share = payload * channels_on(which, 2, channels) / as_real(channels);
    const auto sources = tree.write_down(share, tree.write_up(share, std::move(inputs), writer), writer);
    for (std::size_t i = 0; i < islands.size(); ++i)
      std::ranges::copy(sources[places[i]], std::back_inserter(totals[i]));
  }
  writer.set_kind(in_switch);
  for (std::size_t i = 0; i < islands.size(); ++i) {
    if (islands[i].size() > 1)
      writer.add(through_switch(islands[i], head, Tree::multicast_from_head), payload, std::move(totals[i]));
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
  const Chain::Kind in_switch{
      .work = {.transport = Transport::nvls, .fences = as_real(heads), .moved = gathered, .hops = spans ? 0.5 : 1},
      .slices = slices};

  ChainWriter writer(spans ? "nvls_tree" : "nvls", choice);
  writer.kernel() = {.transport = Transport::nvls, .staged = scattered * (request.op() == Op::all_reduce ? 2 : 1)};
  writer.set_kind(in_switch);
  for (std::size_t head = 0; head < heads; ++head) {
    if (spans) {
      write_head(layout, head, payload, choice.channels, in_switch, writer);
    } else {
      writer.add(through_switch(layout.islands.front(), head, switch_tree_for(request.op())), payload);
    }
  }
  StreamPlan plan = writer.finish();
  plan.paces_evenly = true;
  return plan;
}

}  // namespace icsim::nccl
