#include <algorithm>
#include <bit>

#include "icsim/collective/nccl/streams.hpp"

namespace icsim::nccl {
namespace {

/// With LL128, a small message gets small chunks, so that the pipeline still fills.
double tree_chunk(const Request& request, const Choice& choice) {
  double chunk = slot_payload.of(choice.protocol).real();
  if (choice.protocol != Protocol::ll128) return chunk;
  const std::size_t islands = request.layout.islands.size();
  const double ranks_each = as_real(request.ranks()) / as_real(islands);
  const double depth = (as_real(std::bit_width(islands)) + 0.1 * ranks_each) / ranks_each;
  const auto chunks = [&] {
    return std::floor(request.collective.size.real() / (as_real(choice.channels) * chunk));
  };
  while (chunks() < depth * 64 && chunk > 131'072) chunk /= 2;
  while (chunks() < depth * 16 && chunk > 32'768) chunk /= 2;
  return chunk;
}

/// Hangs the ranks after `order[start]` in a line below that rank's vertex.
void hang_line(const Ranks& order, std::size_t start, std::size_t vertex, RankTree& tree) {
  for (std::size_t i = 1; i < order.size(); ++i) vertex = tree.add(order[(start + i) % order.size()], vertex);
}

/// One of the two trees joins the islands on a rail, and each island's other GPUs hang in a line below.
RankTree tree_of(const Layout& layout, std::size_t index) {
  RankTree tree;
  if (layout.islands.size() == 1) {
    hang_line(layout.rings[index], 0, tree.add(layout.rings[index].front(), 0), tree);
    return tree;
  }
  const std::size_t rails = layout.smallest_island();
  std::vector<std::size_t> places;
  tree = island_tree(layout, index / rails, index % rails, places);
  for (std::size_t island = 0; island < places.size(); ++island)
    hang_line(layout.islands[island], index % rails, places[island], tree);
  return tree;
}

}  // namespace

StreamPlan tree_streams(const Request& request, const Choice& choice) {
  const Layout& layout = request.layout;
  const double each = request.collective.size.real() / as_real(choice.channels);
  const std::int64_t slices = slices_for(each, tree_chunk(request, choice));
  ChainWriter writer("double_tree", choice);
  // A block splits its threads between the way up and the way down, so each has half its rate.
  writer.set_kind({.work = {.transport = writer.kernel().transport,
                            .moved = at_least(2 * each / static_cast<double>(slices))},
                   .slices = slices});
  const std::size_t trees = std::min(
      choice.channels, layout.islands.size() > 1 ? 2 * layout.smallest_island() : layout.rings.size());
  for (std::size_t index = 0; index < trees; ++index) {
    const RankTree tree = tree_of(layout, index);
    const double payload = each * channels_on(index, trees, choice.channels);
    tree.write_down(payload, tree.write_up(payload, {}, writer), writer);
  }
  StreamPlan plan = writer.finish();
  plan.paces_evenly = true;
  return plan;
}

}  // namespace icsim::nccl
