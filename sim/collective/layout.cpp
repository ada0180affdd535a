#include "icsim/collective/layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "icsim/collective/mesh_rings.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {
namespace {

std::vector<DeviceId> devices_of(const Ranks& ranks, const std::vector<DeviceId>& gpus) {
  std::vector<DeviceId> devices(ranks.size());
  std::ranges::transform(ranks, devices.begin(), [&](std::size_t rank) { return gpus[rank]; });
  return devices;
}

/// Gives a ring that snakes through a torus, and its reverse. The snake sweeps each dimension back and forth.
/// If the last dimension has an odd length, the way back to the start takes a few hops.
std::vector<Ranks> torus_rings(const std::vector<std::size_t>& shape) {
  Ranks snake{0};
  for (const std::size_t side : shape) {
    Ranks longer;
    for (std::size_t step = 0; step < side; ++step, std::ranges::reverse(snake)) {
      for (const std::size_t rank : snake) longer.push_back(rank + step * snake.size());
    }
    snake = std::move(longer);
  }
  return {snake, Ranks(snake.rbegin(), snake.rend())};
}

/// Turns places in an island into ranks of the whole group.
std::vector<Ranks> in_ranks_of(const Ranks& island, std::vector<Ranks> orders) {
  for (Ranks& order : orders) {
    for (std::size_t& rank : order) rank = island[rank];
  }
  return orders;
}

/// Gives the rings of one island, in ranks of the whole group. There are none if a switch makes every order
/// equally good.
std::vector<Ranks> island_rings(const Platform& platform, const std::vector<DeviceId>& gpus,
                                const Ranks& island) {
  return in_ranks_of(island, find_mesh_rings(platform, devices_of(island, gpus)));
}

/// Finds a cycle for each rank of a mesh to enter by, such that no two leave by the same rank and share its
/// NIC. That is a matching of entries to exits, and one always exists, since all could take the same cycle.
class EntryMatching {
 public:
  EntryMatching(const Ranks& island, const std::vector<Ranks>& cycles)
      : island_(island), cycles_(cycles), chosen_(cycles.empty() ? 0 : island.size()) {}

  std::vector<Ranks> cycles_by_entry() && {
    for (std::size_t entry = 0; entry < chosen_.size(); ++entry) {
      std::set<std::size_t> contested;
      place(entry, contested);
    }
    return std::move(chosen_);
  }

 private:
  /// An entry takes a free exit if it can, and otherwise one whose holder can move. Each entry starts at
  /// another cycle, which spreads them over the links.
  bool place(std::size_t entry, std::set<std::size_t>& contested) {
    for (const bool may_displace : {false, true}) {
      for (std::size_t i = 0; i < cycles_.size(); ++i) {
        Ranks cycle = cycles_[(entry + i) % cycles_.size()];
        std::rotate(cycle.begin(), std::ranges::find(cycle, island_[entry]), cycle.end());
        const auto holder = entry_by_exit_.find(cycle.back());
        if (holder != entry_by_exit_.end() &&
            !(may_displace && contested.insert(cycle.back()).second && place(holder->second, contested)))
          continue;
        entry_by_exit_[cycle.back()] = entry;
        chosen_[entry] = std::move(cycle);
        return true;
      }
    }
    return false;
  }

  const Ranks& island_;
  const std::vector<Ranks>& cycles_;
  std::vector<Ranks> chosen_;
  std::map<std::size_t, std::size_t> entry_by_exit_;
};

/// Gives the ring of NCCL channel number `channel`. It crosses between islands on rails, alternating between
/// two, and an odd number of islands closes the ring over a third. Inside a mesh it follows a cycle, forwards
/// and backwards in turn.
Ranks ring_over_rails(const std::vector<Ranks>& islands, const std::vector<std::vector<Ranks>>& cycles,
                      std::size_t channel) {
  const auto rail_into = [&](std::size_t island) {
    const bool closes_odd_ring = island + 1 == islands.size() && islands.size() % 2 == 1;
    return channel + (closes_odd_ring ? 2 : island % 2);
  };
  Ranks ring;
  for (std::size_t i = 0; i < islands.size(); ++i) {
    Ranks order = cycles[i].empty() ? islands[i] : cycles[i][channel % cycles[i].size()];
    const std::size_t entry = islands[i][(cycles[i].empty() ? rail_into(i) : channel) % order.size()];
    const std::size_t exit = islands[i][rail_into((i + 1) % islands.size()) % order.size()];
    std::rotate(order.begin(), std::ranges::find(order, entry), order.end());
    if (cycles[i].empty()) {
      std::stable_partition(order.begin(), order.end(),
                            [&](std::size_t rank) { return rank != exit || rank == entry; });
    } else if (i % 2 == 1) {
      std::ranges::reverse(order);
    }
    ring.insert(ring.end(), order.begin(), order.end());
  }
  return ring;
}

/// Finds the layout's rings. It also puts each island that is a mesh in the order of one of its cycles.
std::vector<Ranks> find_rings(const Platform& platform, const std::vector<DeviceId>& gpus, Layout& layout) {
  if (!layout.torus_shape.empty()) {
    std::vector<Ranks> snakes = torus_rings(layout.torus_shape);
    if (layout.islands.size() == 1) layout.islands.front() = snakes.front();
    return snakes;
  }
  std::vector<std::vector<Ranks>> cycles;
  for (Ranks& island : layout.islands) {
    if (!cycles.emplace_back(island_rings(platform, gpus, island)).empty()) island = cycles.back().front();
  }
  if (layout.islands.size() == 1) return cycles.front().empty() ? layout.islands : cycles.front();
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    const Ranks& island = layout.islands[i];
    std::vector<Ranks> paths =
        cycles[i].empty() ? cycles[i] : paths_through_full_mesh(platform, devices_of(island, gpus));
    cycles[i] = paths.empty() ? EntryMatching(island, cycles[i]).cycles_by_entry()
                              : in_ranks_of(island, std::move(paths));
  }
  std::vector<Ranks> rings;
  const std::size_t rails = layout.smallest_island();
  for (std::size_t channel = 0; channel < rails; ++channel)
    rings.push_back(ring_over_rails(layout.islands, cycles, channel));
  return rings;
}

/// A survey holds the GPUs that are being laid out, and says how software finds the routes between them.
struct Survey {
  const Platform& platform;
  Router& router;
  const std::vector<DeviceId>& gpus;
  PathPolicy path;
  bool follows_pcie = false;

  const Route& route(std::size_t from, std::size_t to) const {
    return path.choose(platform, router.between(gpus[from], gpus[to]), max_size, SoftwareCost::paid);
  }
  bool has_nvlink(const Ranks& island) const {
    return island.size() == 1 || exit_type(platform, route(island[0], island[1])) != "pcie";
  }
};

/// Orders an island by going from each GPU to the nearest one that is left, so that the ring leaves each PCIe
/// switch and socket once.
void follow_pcie_tree(const Survey& survey, Ranks& island) {
  for (auto here = island.begin(); here + 1 < island.end(); ++here) {
    const auto nearest = std::ranges::min_element(here + 1, island.end(), {}, [&](std::size_t rank) {
      return survey.route(*here, rank).paths.front().hops.size();
    });
    std::rotate(here + 1, nearest, nearest + 1);
  }
}

/// Says how many islands must be measured. Islands are alike until links fail, and then the worst one counts,
/// since NCCL's ranks agree on the least that any of them found.
std::size_t islands_to_measure(const Platform& platform, const Layout& layout) {
  return platform.has_links_down() ? layout.islands.size() : 1;
}

/// Measures the rings' hops that start in the first `islands` islands. It takes the hops to another island if
/// `leaves` is set, and otherwise those within one. The rate is what their busiest link allows. Each island
/// is measured as if it were alone.
Reach measure_reach(const Survey& survey, const Layout& layout, std::size_t islands, bool leaves) {
  const Platform& platform = survey.platform;
  Reach reach;
  std::map<std::pair<std::size_t, ChannelId>, double> loads;
  for (const Ranks& ring : layout.rings) {
    for (std::size_t i = 0; i < ring.size(); ++i) {
      const std::size_t next = ring[(i + 1) % ring.size()];
      const std::size_t island = layout.island_of[ring[i]];
      if (island >= islands || (layout.island_of[next] != island) != leaves) continue;
      const Route& route = survey.route(ring[i], next);
      reach.alpha = std::max(reach.alpha, route.latency + route.software_overhead);
      for (const Path& path : route.paths) {
        for (const Hop& hop : path.hops) {
          // Software cannot see which cable a hash picks, and so takes the fabric beyond its NICs to be
          // ample.
          const Channel& channel = platform.channel(hop.channel);
          if (platform.device(channel.from).multipath == Multipath::hash &&
              platform.device(channel.to).kind == DeviceKind::packet_switch)
            continue;
          loads[{island, hop.channel}] +=
              path.share / route.width_of(hop) / static_cast<double>(layout.rings.size());
        }
      }
    }
  }
  for (const auto& [place, load] : loads) {
    const Rate rate = platform.channel(place.second).payload_rate() / load;
    reach.rate = reach.rate > Rate() ? std::min(reach.rate, rate) : rate;
  }
  return reach;
}

/// Gives the rate at which the switches that reach all of an island can merge for it, in the worst island.
Rate measure_merging(const Survey& survey, const Layout& layout, std::size_t islands) {
  Rate least;
  for (const Ranks& island : std::span(layout.islands).first(islands)) {
    if (island.size() == 1) continue;
    const Rate rate =
        survey.router.tree(Tree::merge_to_head, devices_of(island, survey.gpus), survey.gpus[island.front()])
            .front()
            .rate;
    least = least > Rate() ? std::min(least, rate) : rate;
  }
  return least;
}

/// Lays the GPUs out so that ranks with the same `key_of` form an island.
Layout lay_out_by(const Survey& survey, const std::function<std::size_t(std::size_t rank)>& key_of) {
  const auto& [platform, router, gpus, path, follows_pcie] = survey;
  Layout layout{Ranks(gpus.size())};
  std::iota(layout.ranks.begin(), layout.ranks.end(), 0);
  const std::optional<Torus>& torus = platform.torus();
  if (torus && gpus == platform.gpus()) layout.torus_shape = torus->shape;

  std::map<std::size_t, Ranks> islands;
  for (const std::size_t rank : layout.ranks) islands[key_of(rank)].push_back(rank);
  layout.island_of.resize(gpus.size());
  for (auto& [key, ranks] : islands) {
    for (const std::size_t rank : ranks) layout.island_of[rank] = layout.islands.size();
    if (follows_pcie && !survey.has_nvlink(ranks)) follow_pcie_tree(survey, ranks);
    layout.islands.push_back(std::move(ranks));
  }
  layout.islands_reduce = std::ranges::all_of(layout.islands, [&survey](const Ranks& island) {
    return island.size() == 1 || !switch_trees(survey.platform, Tree::merge_to_head,
                                               devices_of(island, survey.gpus), survey.gpus[island.front()])
                                      .empty();
  });
  layout.rings = find_rings(platform, gpus, layout);

  if (gpus.size() > 1) {
    const Route& route = survey.route(0, gpus.size() - 1);
    layout.alpha = route.latency + route.software_overhead;
    layout.rate = route.rate;
    const std::size_t measured = islands_to_measure(platform, layout);
    layout.local = measure_reach(survey, layout, measured, false);
    layout.network = measure_reach(survey, layout, measured, true);
    if (layout.islands_reduce) layout.merging = measure_merging(survey, layout, measured);
    layout.has_nvlink = survey.has_nvlink(layout.islands.front());
  }
  return layout;
}

Layout lay_out_domains(const Survey& survey, std::size_t island_size) {
  return lay_out_by(survey, [&](std::size_t rank) {
    if (island_size > 0) return rank / island_size;
    return survey.platform.torus() ? 0 : survey.platform.device(survey.gpus[rank]).domain;
  });
}

/// Gives the first switch beside the GPU that can reduce, or the GPU itself.
DeviceId reducing_switch_of(const Platform& platform, DeviceId gpu) {
  for (const ChannelId out : platform.channels_from(gpu)) {
    const Device& next = platform.device(platform.channel(out).to);
    if (next.kind == DeviceKind::packet_switch && next.reduces) return platform.channel(out).to;
  }
  return gpu;
}

}  // namespace

std::size_t Layout::smallest_island() const {
  return std::ranges::min_element(islands, {}, &Ranks::size)->size();
}

Layout lay_out(const Platform& platform, Router& router, const std::vector<DeviceId>& gpus,
               std::size_t island_size) {
  return lay_out_domains({platform, router, gpus}, island_size);
}

Layout lay_out_for_nccl(const Platform& platform, Router& router, const std::vector<DeviceId>& gpus,
                        std::size_t island_size, const PathPolicy& path) {
  const Survey survey{platform, router, gpus, path, true};
  Layout layout = lay_out_domains(survey, island_size);
  if (layout.islands_reduce || !layout.has_nvlink || island_size > 0) return layout;
  const auto switch_of = [&](std::size_t rank) { return reducing_switch_of(platform, gpus[rank]); };
  const auto has_no_switch = [&](std::size_t rank) { return switch_of(rank) == gpus[rank]; };
  if (std::ranges::any_of(layout.ranks, has_no_switch)) return layout;
  if (Layout split = lay_out_by(survey, switch_of); split.islands_reduce)
    layout.by_switch = std::make_shared<const Layout>(std::move(split));
  return layout;
}

}  // namespace icsim
