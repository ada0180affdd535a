#include "icsim/platform/dimension_order.hpp"

namespace icsim {
namespace {

struct Ring {
  const std::vector<ChannelId>& forward;
  /// Position p of the ring has the rank `origin` + p x `stride`.
  std::size_t origin;
  std::size_t stride;
  std::size_t size;
};

/// Gives the hops one way round a ring, or nothing if a link on that way is down. Packets change virtual
/// channel at the wrap-around, so that no ring's buffers form a cycle. Spare pairs of virtual channels keep
/// destinations apart.
std::optional<Hops> walk(const Platform& platform, const Ring& ring, std::size_t from, std::size_t to,
                         bool rises) {
  Hops hops;
  bool has_wrapped = false;
  for (std::size_t here = from; here != to;) {
    const std::size_t next = (here + (rises ? 1 : ring.size - 1)) % ring.size;
    const ChannelId link = ring.forward[ring.origin + (rises ? here : next) * ring.stride];
    if (platform.channel(link).live == 0) return std::nullopt;
    has_wrapped = has_wrapped || (rises ? next : here) == 0;
    const std::size_t pair = to % (platform.channel(link).spec->virtual_channels / 2);
    hops.push_back({rises ? link : Platform::opposite(link),
                    static_cast<std::uint32_t>(2 * pair + (has_wrapped ? 1 : 0))});
    here = next;
  }
  return hops;
}

std::vector<Hops> ways_round(const Platform& platform, const Ring& ring, std::size_t from, std::size_t to,
                             bool splits_ties) {
  const std::size_t rising_hops = (to + ring.size - from) % ring.size;
  const bool rises_first = rising_hops * 2 <= ring.size;
  std::vector<Hops> ways;
  for (const bool rises : {rises_first, !rises_first}) {
    if (!ways.empty() && !(splits_ties && rising_hops * 2 == ring.size)) break;
    if (std::optional<Hops> hops = walk(platform, ring, from, to, rises)) ways.push_back(std::move(*hops));
  }
  return ways;
}

}  // namespace

std::vector<Hops> dimension_order_paths(const Platform& platform, const Torus& torus, std::size_t from,
                                        std::size_t to) {
  std::vector<Hops> paths(1);
  std::size_t stride = 1;
  for (std::size_t dimension = 0; dimension < torus.shape.size(); stride *= torus.shape[dimension++]) {
    const std::size_t size = torus.shape[dimension];
    const std::size_t start = from / stride % size;
    const std::size_t end = to / stride % size;
    const Ring ring{torus.forward[dimension], from - start * stride, stride, size};
    std::vector<Hops> longer;
    for (const Hops& way : ways_round(platform, ring, start, end, torus.splits_ties)) {
      for (Hops path : paths) {
        path.insert(path.end(), way.begin(), way.end());
        longer.push_back(std::move(path));
      }
    }
    paths = std::move(longer);
    from = ring.origin + end * stride;
  }
  return paths;
}

}  // namespace icsim
