#include "icsim/engine/pair_classes.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

#include "icsim/core/random.hpp"

namespace icsim {
namespace {

std::vector<Colour> marks_of(const Platform& platform, const Events& events) {
  std::vector<Colour> marks(events.links.empty() ? 0 : platform.links().size());
  for (const LinkEvent& event : events.links) {
    const Colour health = scramble(event.live, std::bit_cast<Colour>(event.speed));
    marks[event.link] = scramble(marks[event.link] + health, std::bit_cast<Colour>(event.at.value()));
  }
  return marks;
}

std::vector<DeviceId> all_devices(const Platform& platform) {
  std::vector<DeviceId> all(platform.devices().size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<Colour> first_colours(const Platform& platform, std::span<const DeviceId> gpus,
                                  std::span<const std::size_t> roles) {
  std::vector<Colour> colours;
  colours.reserve(platform.devices().size());
  for (const Device& device : platform.devices()) colours.push_back(colour_of(device));
  for (std::size_t rank = 0; rank < gpus.size(); ++rank)
    colours[gpus[rank]] = scramble(colours[gpus[rank]], roles.empty() ? 0 : roles[rank]);
  return colours;
}

}  // namespace

LikeParts::LikeParts(const Platform& platform, std::span<const DeviceId> gpus, const Events& events,
                     std::span<const std::size_t> roles)
    : platform_(platform),
      link_marks_(marks_of(platform, events)),
      refinement_(platform, all_devices(platform), link_marks_),
      colours_(refinement_.refine(first_colours(platform, gpus, roles))),
      classes_(Bundles::between_classes(platform, colours_, link_marks_)) {
  std::vector<bool> is_seen(colours_.size());
  for (std::size_t rank = 0; rank < gpus.size(); ++rank) {
    const DeviceId first = classes_.first_like(gpus[rank]);
    if (!is_seen[first]) senders_.push_back(rank);
    is_seen[first] = true;
  }
}

std::vector<Colour> LikeParts::seen_from(DeviceId gpu) const {
  const Device& sender = platform_.device(gpu);
  std::vector<Colour> colours = colours_;
  // Routes and software also depend on whether the ends share a node or a domain.
  for (const DeviceId id : platform_.gpus()) {
    const Device& other = platform_.device(id);
    colours[id] +=
        (other.node == sender.node ? 1 : 0) + (other.domain == sender.domain ? 2 : 0) + (id == gpu ? 4 : 0);
  }
  return refinement_.refine(std::move(colours));
}

std::optional<std::vector<PairClass>> find_pair_classes(const LikeParts& parts,
                                                        std::span<const DeviceId> gpus) {
  const Bundles& classes = parts.classes();
  const auto sum_of = [](const std::vector<Colour>& colours) {
    return std::accumulate(colours.begin(), colours.end(), Colour());
  };
  const auto members = [&](std::size_t rank) { return classes.count_like(gpus[rank]); };
  const std::size_t commonest = std::ranges::max(parts.senders(), {}, members);
  std::vector<PairClass> all;
  for (const std::size_t from : parts.senders()) {
    const std::vector<Colour> colours = parts.seen_from(gpus[from]);
    if (from == commonest) {
      const auto last = std::find_if(gpus.rbegin(), gpus.rend(), [&](DeviceId gpu) {
        return classes.first_like(gpu) == classes.first_like(gpus[from]);
      });
      if (sum_of(parts.seen_from(*last)) != sum_of(colours)) return std::nullopt;
    }
    std::unordered_map<Colour, std::size_t> places;
    for (std::size_t step = 1; step < gpus.size(); ++step) {
      const std::size_t to = (from + step) % gpus.size();
      const auto [place, is_new] = places.try_emplace(colours[gpus[to]], all.size());
      (is_new ? all.emplace_back(PairClass{from, to, 0}) : all[place->second]).pairs += members(from);
    }
  }
  return all;
}

}  // namespace icsim
