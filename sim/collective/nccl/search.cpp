#include <algorithm>
#include <cmath>

#include "icsim/collective/nccl/tuner.hpp"

namespace icsim::nccl {
namespace {

constexpr double most_paths = 16;

double times_it_fits(Rate speed, Rate capacity) { return std::floor(capacity / speed + 1e-6); }

Rate local_capacity(const Layout& layout, const Tuning& tuning) {
  if (layout.local.rate == Rate()) return Rate(1e18);
  // NCCL counts 12 GB/s for PCIe 3 x16, whose payload rate is 14.4.
  constexpr double pcie_share = 0.835;
  return layout.local.rate * (layout.has_nvlink ? tuning.nvlink_share : pcie_share);
}

Paths pack_paths(const Layout& layout, const Tuning& tuning, Rate local) {
  const bool spans = layout.islands.size() > 1;
  const double rails = as_real(layout.rings.size());
  Paths best;
  for (const Rate speed : spans ? tuning.network_speeds : tuning.local_speeds) {
    double count = std::min(most_paths, times_it_fits(speed, local));
    if (spans) count = std::min(count, rails * times_it_fits(speed, layout.network.rate / rails));
    if (speed * count > best.speed * best.count * 1.001 && speed >= best.speed / 2)
      best = {static_cast<std::size_t>(count), speed};
  }
  if (best.speed == Rate()) best.speed = spans ? std::min(local, layout.network.rate) : local;

  const bool stays_whole = !tuning.splits_every_path && best.count > 4 && best.speed < Rate(50e9);
  if (best.speed >= Rate(25e9) && !stays_whole && as_real(2 * best.count) <= most_paths)
    best = {2 * best.count, best.speed / 2};
  best.local_speed = spans ? std::clamp(local / best.count, best.speed, best.speed * 2) : best.speed;
  return best;
}

}  // namespace

/// NCCL counts a GPU's NVLinks, and takes their rate from a table. Its search would pack fewer paths into
/// some faster links, and so slow them down. Here a link therefore keeps the paths that any slower one gets.
Paths search_paths(const Layout& layout, const Tuning& tuning) {
  const Rate local = local_capacity(layout, tuning);
  const Paths found = pack_paths(layout, tuning, local);
  if (layout.islands.size() > 1 || !layout.has_nvlink) return found;
  std::size_t count = found.count;
  for (const Rate speed : tuning.local_speeds) {
    for (int paths = 1; paths <= most_paths && speed * paths < local; ++paths)
      count = std::max(count, pack_paths(layout, tuning, speed * paths).count);
  }
  count = std::min(count, tuning.nvlink_paths);
  const Rate speed = found.speed * (as_real(found.count) / as_real(count));
  return {count, speed, speed};
}

Paths search_nvls_heads(const Layout& layout, const Tuning& tuning) {
  const std::size_t heads = std::min(layout.smallest_island(), most_nvls_heads);
  const auto fastest_within = [](const std::vector<Rate>& speeds, Rate capacity) {
    const auto found =
        std::ranges::find_if(speeds, [&](Rate speed) { return times_it_fits(speed, capacity) > 0; });
    return found != speeds.end() ? *found : capacity;
  };
  // A ring's hop can take any switch between its two GPUs, but a head needs a switch that reaches all GPUs.
  const Rate rings = local_capacity(layout, tuning);
  const Rate local =
      (layout.merging > Rate() ? std::min(rings, layout.merging * tuning.nvlink_share) : rings) / heads;
  if (layout.islands.size() == 1)
    return {heads, fastest_within(tuning.local_speeds, local), fastest_within(tuning.local_speeds, local)};
  return {heads, fastest_within(tuning.network_speeds, std::min(local, layout.network.rate / heads)),
          fastest_within(tuning.network_speeds, local)};
}

}  // namespace icsim::nccl
