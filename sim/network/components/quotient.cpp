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

/// These limit the rounds of refinement. Around a ring of full links, a difference travels one link in each
/// round and may never come to rest.
constexpr int most_refinements = 16;
constexpr int most_refinements_among_others = 4;

/// Streams' figures, and links' loads, count as alike if they are within these shares of each other.
struct Tolerances {
  double stream = 0;
  double load = 0;
};
/// The parts of one buffer differ by a byte, which must not tell them apart.
constexpr Tolerances rounding{1e-3, 1e-3};
/// Random routing makes every stream and link differ a little. The links' loads set the time, so they get the
/// tighter tolerance.
constexpr Tolerances scatter{0.5, 0.05};

Colour roughly(double value, double tolerance) {
  return static_cast<Colour>(std::lround(std::log1p(value) / tolerance));
}

Colour first_colour(const TimedStream& timed, double tolerance) {
  const Stream& stream = timed.stream;
  const Colour pace = scramble(roughly(stream.cap.value_or(Rate()).value(), tolerance),
                               roughly(timed.start.value() * 1e6, tolerance));
  return scramble(scramble(roughly(stream.size.real(), tolerance), stream.task) +
                      roughly(stream.route->copies, rounding.stream),
                  pace);
}

/// This records which streams cross which resources, in flat arrays for the rounds of refinement.
struct Incidence {
  struct Crossing {
    std::uint32_t resource = 0;
    std::uint32_t position = 0;
    Colour role = 0;
  };

  Incidence(Footprints& footprints, std::span<const TimedStream> streams, std::span<const Resource> resources)
      : offered(resources.size()) {
    const Footprints::Numbering numbering = footprints.number(resources);
    const Platform& platform = footprints.platform();
    for (const Resource resource : resources) {
      if (resource < platform.channels().size() && resource % 2 == 0 &&
          platform.channel(resource).spec->duplex_bandwidth)
        duplex_pairs.emplace_back(numbering.of(resource), numbering.of(Platform::opposite(resource)));
    }
    starts.reserve(streams.size() + 1);
    for (const TimedStream& timed : streams)
      starts.push_back(starts.back() + footprints.of(*timed.stream.route).crossings.size());
    crossings.reserve(starts.back());
    for (const auto& [stream, start] : streams) {
      const Footprint& footprint = footprints.of(*stream.route);
      are_trees.push_back(footprint.is_tree);
      for (const Footprint::Crossing& crossing : footprint.crossings) {
        crossings.push_back({numbering.of(crossing.channel), crossing.position, role_of(crossing)});
        offered[crossings.back().resource] += stream.cap.value_or(stream.route->rate) * crossing.share;
      }
    }
  }

  std::span<const Crossing> of(std::size_t stream) const {
    return std::span(crossings).subspan(starts[stream], starts[stream + 1] - starts[stream]);
  }

  std::vector<Crossing> crossings;
  std::vector<std::size_t> starts{0};
  std::vector<bool> are_trees;
  /// These are the two directions of each link with a duplex limit.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> duplex_pairs;
  /// For each resource, this is the rate that the streams offer to each of its channels.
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

/// Gives for each resource the sum of the colours of the streams that cross it, each in its role.
std::vector<Colour> sum_streams(const Incidence& incidence, std::span<const Colour> stream_colours) {
  std::vector<Colour> sums(incidence.offered.size());
  for (std::size_t i = 0; i < stream_colours.size(); ++i) {
    for (const Incidence::Crossing& crossing : incidence.of(i))
      sums[crossing.resource] += scramble(stream_colours[i] + crossing.role);
  }
  return sums;
}

/// Gives for each resource a colour for the bytes that it carries. The colour also says how near it lies to a
/// sender and to a receiver, which keeps the links of one path in different classes.
std::vector<Colour> colour_loads(Footprints& footprints, std::span<const TimedStream> streams,
                                 const Incidence& incidence, double tolerance) {
  struct Load {
    double bytes = 0;
    std::uint32_t from_sender = UINT32_MAX;
    std::uint32_t to_receiver = UINT32_MAX;
  };
  std::vector<Load> loads(incidence.offered.size());
  for (std::size_t i = 0; i < streams.size(); ++i) {
    const std::vector<Footprint::Crossing>& crossings = footprints.of(*streams[i].stream.route).crossings;
    const std::uint32_t last = std::ranges::max(crossings, {}, &Footprint::Crossing::position).position;
    for (std::size_t n = 0; n < crossings.size(); ++n) {
      Load& load = loads[incidence.of(i)[n].resource];
      load = {load.bytes + streams[i].stream.size.real() * crossings[n].share,
              std::min(load.from_sender, crossings[n].position),
              std::min(load.to_receiver, last - crossings[n].position)};
    }
  }
  std::vector<Colour> colours;
  colours.reserve(loads.size());
  for (const Load& load : loads)
    colours.push_back(scramble(roughly(load.bytes, tolerance), scramble(load.from_sender, load.to_receiver)));
  return colours;
}

/// Gives the first colours of the streams and their resources, which depend only on their own figures.
Quotient unrefined(Footprints& footprints, std::span<const TimedStream> streams,
                   double tolerance = rounding.stream) {
  Quotient first{.resources = footprints.resources_of(streams)};
  first.stream_colours.reserve(streams.size());
  for (const TimedStream& timed : streams)
    first.stream_colours.push_back(scramble(first_colour(timed, tolerance)));
  for (const Resource resource : first.resources)
    first.resource_colours.push_back(
        resource < footprints.platform().channels().size() ? footprints.kind_of(resource) : 0);
  return first;
}

/// Does one round: it mixes `news` into the resources' colours, and those into the colours of their streams.
Quotient mix_in(Quotient quotient, const Incidence& incidence, std::span<const Colour> news) {
  std::vector<Colour>& of_resources = quotient.resource_colours;
  for (std::size_t i = 0; i < news.size(); ++i) of_resources[i] = scramble(of_resources[i], news[i]);
  for (const auto& [one, other] : incidence.duplex_pairs) {
    const Colour first = of_resources[one];
    of_resources[one] = scramble(first, of_resources[other]);
    of_resources[other] = scramble(of_resources[other], first);
  }
  for (std::size_t i = 0; i < quotient.stream_colours.size(); ++i) {
    Colour sum = 0;
    for (const Incidence::Crossing& crossing : incidence.of(i))
      sum += scramble(of_resources[crossing.resource] + crossing.role);
    quotient.stream_colours[i] = scramble(quotient.stream_colours[i], sum);
  }
  const std::size_t before = std::exchange(quotient.stream_classes, count_distinct(quotient.stream_colours));
  quotient.is_stable = quotient.stream_classes == before;
  return quotient;
}

/// Refines until no class splits, or there are too many rounds or classes. After the very first round, only
/// the resources in `takes_part` take part, or all if that is empty.
Quotient refine(Quotient quotient, const Incidence& incidence, const std::vector<bool>& takes_part,
                int rounds, std::size_t most_classes) {
  for (int round = 0; round < rounds && !quotient.is_stable && quotient.stream_classes <= most_classes;
       ++round) {
    std::vector<Colour> sums = sum_streams(incidence, quotient.stream_colours);
    for (std::size_t i = 0; i < takes_part.size() && quotient.stream_classes > 0; ++i)
      sums[i] = takes_part[i] ? sums[i] : 0;
    quotient = mix_in(std::move(quotient), incidence, sums);
  }
  return quotient;
}

}  // namespace

Colour role_of(const Footprint::Crossing& crossing) {
  // The lowest bits of a share are only rounding error, so they are dropped.
  return scramble(crossing.position, (std::bit_cast<std::uint32_t>(crossing.share) + 0x55U) >> 8U);
}

Quotient Quotient::alone(Footprints& footprints, std::span<const TimedStream> streams,
                         std::size_t most_classes) {
  Quotient first = unrefined(footprints, streams);
  const Incidence incidence(footprints, streams, first.resources);
  const std::vector<bool> is_contended = find_contended(footprints.platform(), first.resources, incidence);
  return refine(std::move(first), incidence, is_contended, most_refinements, most_classes);
}

Quotient Quotient::among_others(Footprints& footprints, std::span<const TimedStream> streams,
                                std::size_t most_classes, std::size_t affordable) {
  constexpr int rounds = most_refinements_among_others;
  Quotient first = unrefined(footprints, streams);
  const Incidence incidence(footprints, streams, first.resources);
  if (Quotient fine = refine(first, incidence, {}, rounds, std::min(most_classes, affordable));
      fine.stream_classes <= affordable)
    return fine;
  const std::vector<bool> is_contended = find_contended(footprints.platform(), first.resources, incidence);
  Quotient by_load =
      mix_in(std::move(first), incidence, colour_loads(footprints, streams, incidence, rounding.load));
  if (Quotient finer = refine(by_load, incidence, is_contended, rounds - 1, affordable);
      finer.stream_classes <= affordable)
    return finer;
  if (by_load.stream_classes <= affordable) return by_load;
  Quotient coarse = mix_in(unrefined(footprints, streams, scatter.stream), incidence,
                           colour_loads(footprints, streams, incidence, scatter.load));
  return coarse.stream_classes <= affordable ? std::move(coarse) : std::move(by_load);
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

std::vector<ChannelId> roots_along(Footprints& footprints, std::span<const Route* const> routes,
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
      const std::size_t place = numbering.of(hop.channel);
      ChannelId& own = found[place];
      has_spread = has_spread || (own == no_index && root != no_index);
      if (own == no_index) own = root;
      // A link that many paths share has one of their roots, which must not replace the one that this path
      // met further on.
      if (root == no_index || place < roots.size()) root = own;
    }
    return has_spread;
  };
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (const Route* route : routes) {
      for (const Path& path : route->paths) has_spread = follow(path) || has_spread;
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
