#include "icsim/network/components/quotient.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>
#include <utility>

#include <boost/range/adaptor/reversed.hpp>

#include "icsim/core/random.hpp"
#include "icsim/network/stall_roots.hpp"

namespace icsim::components {
namespace {

/// Around a ring of full links, a difference travels one link in each round and may never come to rest.
constexpr int most_refinements = 16;
constexpr int most_refinements_among_others = 4;

/// Parts of one buffer differ by a byte, which must not tell them apart.
Colour roughly(double value) { return static_cast<Colour>(std::lround(std::log1p(value) * 1e3)); }

Colour first_colour(const TimedStream& timed) {
  const Stream& stream = timed.stream;
  const Colour pace =
      scramble(roughly(stream.cap.value_or(Rate()).value()), roughly(timed.start.value() * 1e6));
  return scramble(scramble(roughly(stream.size.real()), stream.task) + roughly(stream.route->copies), pace);
}

/// Which streams cross which resources, in arrays for the rounds of refinement.
struct Incidence {
  struct Crossing {
    std::uint32_t resource = 0;
    std::uint32_t position = 0;
    Colour role = 0;
  };

  Incidence(Footprints& footprints, std::span<const TimedStream> streams, std::span<const Resource> resources)
      : offered(resources.size()) {
    const Footprints::Numbering numbering = footprints.number(resources);
    for (const auto& [stream, start] : streams) {
      const Footprint& footprint = footprints.of(*stream.route);
      are_trees.push_back(footprint.is_tree);
      for (const Footprint::Crossing& crossing : footprint.crossings) {
        crossings.push_back({numbering.of(crossing.channel), crossing.position, role_of(crossing)});
        offered[crossings.back().resource] += stream.cap.value_or(stream.route->rate) * crossing.share;
      }
      starts.push_back(crossings.size());
    }
  }

  std::span<const Crossing> of(std::size_t stream) const {
    return std::span(crossings).subspan(starts[stream], starts[stream + 1] - starts[stream]);
  }

  std::vector<Crossing> crossings;
  std::vector<std::size_t> starts{0};
  std::vector<bool> are_trees;
  /// This is by resource, for each of its channels.
  std::vector<Rate> offered;
};

bool can_fill(const Platform& platform, Resource resource, Rate offered) {
  if (resource >= platform.channels().size()) return false;
  const Channel& channel = platform.channel(resource);
  return offered > channel.payload_rate() * (1 + 1e-4) || channel.stall_per_round_trip() > Seconds() ||
         channel.spec->duplex_bandwidth;
}

/// Says for each resource whether it can fill or be held back.
std::vector<bool> find_contended(const Platform& platform, std::span<const Resource> resources,
                                 const Incidence& incidence) {
  std::vector<bool> is_contended(resources.size());
  for (std::size_t i = 0; i < resources.size(); ++i)
    is_contended[i] = can_fill(platform, resources[i], incidence.offered[i]);
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (std::size_t stream = 0; stream + 1 < incidence.starts.size(); ++stream) {
      std::uint32_t last = 0;
      for (const Incidence::Crossing& crossing : incidence.of(stream)) {
        if (is_contended[crossing.resource])
          last = incidence.are_trees[stream] ? UINT32_MAX : std::max(last, crossing.position);
      }
      for (const Incidence::Crossing& crossing : incidence.of(stream)) {
        if (crossing.position >= last || is_contended[crossing.resource]) continue;
        is_contended[crossing.resource] = has_spread = true;
      }
    }
  }
  return is_contended;
}

}  // namespace

Colour role_of(const Footprint::Crossing& crossing) {
  // The lowest bits of a share are rounding.
  return scramble(crossing.position, (std::bit_cast<std::uint32_t>(crossing.share) + 0x55U) >> 8U);
}

Quotient::Quotient(Footprints& footprints, std::span<const TimedStream> streams, std::size_t most_classes,
                   Company company) {
  stream_colours.reserve(streams.size());
  for (const TimedStream& timed : streams) stream_colours.push_back(scramble(first_colour(timed)));
  resources = footprints.resources_of(streams);
  const Platform& platform = footprints.platform();
  for (const Resource resource : resources)
    resource_colours.push_back(resource < platform.channels().size() ? footprints.kind_of(resource) : 0);
  const Incidence incidence(footprints, streams, resources);
  const bool is_alone = company == Company::alone;
  const std::vector<bool> is_contended =
      is_alone ? find_contended(platform, resources, incidence) : std::vector<bool>(resources.size(), true);
  const int rounds = is_alone ? most_refinements : most_refinements_among_others;
  for (int round = 0; round < rounds && !is_stable && stream_classes <= most_classes; ++round) {
    std::vector<Colour> sums(resources.size());
    for (std::size_t i = 0; i < streams.size(); ++i) {
      for (const Incidence::Crossing& crossing : incidence.of(i))
        sums[crossing.resource] += scramble(stream_colours[i] + crossing.role);
    }
    for (std::size_t i = 0; i < resources.size(); ++i) {
      if (round == 0 || is_contended[i]) resource_colours[i] = scramble(resource_colours[i], sums[i]);
    }
    for (std::size_t i = 0; i < streams.size(); ++i) {
      Colour sum = 0;
      for (const Incidence::Crossing& crossing : incidence.of(i))
        sum += scramble(resource_colours[crossing.resource] + crossing.role);
      stream_colours[i] = scramble(stream_colours[i], sum);
    }
    const std::size_t before = std::exchange(stream_classes, count_distinct(stream_colours));
    is_stable = stream_classes == before;
  }
}

std::vector<std::vector<std::size_t>> Quotient::classes_of(std::span<const Colour> colours) {
  std::vector<std::vector<std::size_t>> classes;
  std::unordered_map<Colour, std::size_t> places;
  for (std::size_t i = 0; i < colours.size(); ++i) {
    const auto [place, is_new] = places.try_emplace(colours[i], classes.size());
    (is_new ? classes.emplace_back() : classes[place->second]).push_back(i);
  }
  return classes;
}

std::vector<ChannelId> roots_along(Footprints& footprints, std::span<const TimedStream> streams,
                                   std::span<const ChannelId> stalled, std::span<const ChannelId> roots) {
  std::vector<ChannelId> channels(roots.begin(), roots.end());
  channels.insert(channels.end(), stalled.begin(), stalled.end());
  std::vector<ChannelId> found(roots.begin(), roots.end());
  found.resize(channels.size(), no_index);
  const Footprints::Numbering numbering = footprints.number(channels);
  const auto follow = [&](const Path& path) {
    bool has_spread = false;
    ChannelId root = no_index;
    for (const Hop& hop : boost::adaptors::reverse(path.hops)) {
      if (!numbering.has(hop.channel)) continue;
      ChannelId& own = found[numbering.of(hop.channel)];
      has_spread = has_spread || (own == no_index && root != no_index);
      root = own = own == no_index ? root : own;
    }
    return has_spread;
  };
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (const TimedStream& timed : streams) {
      for (const Path& path : timed.stream.route->paths) has_spread = follow(path) || has_spread;
    }
  }
  // A merge or a multicast also passes a stall from one branch to another, which no single path shows.
  std::vector<ChannelId> own = nearest_roots(footprints.platform(), footprints.bundles(), stalled, roots);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (const ChannelId root = found[numbering.of(stalled[i])]; root != no_index) own[i] = root;
  }
  return own;
}

}  // namespace icsim::components
