// This header is internal: it may change in any release.
#pragma once

#include <span>
#include <vector>

#include "icsim/network/components/footprints.hpp"

namespace icsim::components {

/// The classes of like streams and like resources. The rate equations need one of each: a class of streams
/// moves as one wide stream, over classes of bundles that each act as one wide link.
///
/// Colour refinement finds the classes. A resource mixes the colours of the streams that cross it into its
/// own, and a stream those of its resources, until no class splits. Streams affect each other only on a link
/// that can fill, and on the links before it that its backpressure can reach. Only those links take part
/// after the first round, so classes split by what can happen to their members and not by mere position.
///
/// For example, the 16,256 streams of an all-to-all among 128 GPUs on one switch are one class. With one slow
/// link they are three: those from its GPU, those to it, and the rest.
struct Quotient {
  /// The streams are alone on their links. It gives up once they have over `most_classes`.
  static Quotient alone(Footprints& footprints, std::span<const TimedStream> streams,
                        std::size_t most_classes);
  /// Beside other traffic any link may fill, so all take part, for a few rounds only. If that gives more
  /// classes than are `affordable`, the first round tells links apart only by their load, and the later ones
  /// take only the links that these streams can fill. If even the loads give too many, those within 5 % count
  /// as alike.
  static Quotient among_others(Footprints& footprints, std::span<const TimedStream> streams,
                               std::size_t most_classes, std::size_t affordable);

  /// Gives the positions of each colour's members, in order of their first.
  static std::vector<std::vector<std::size_t>> classes_of(std::span<const Colour> colours);

  std::vector<Colour> stream_colours;
  std::size_t stream_classes = 0;
  /// These are in order.
  std::vector<Resource> resources;
  std::vector<Colour> resource_colours;
  /// No class would split further, so all members of one have the same rates.
  bool is_stable = false;
};

/// Gives what tells apart the ways in which streams cross a resource.
Colour role_of(const Footprint::Crossing& crossing);

/// Gives each stalled channel a root that its own streams lead to, directly or through other stalled
/// channels.
std::vector<ChannelId> roots_along(Footprints& footprints, std::span<const Route* const> routes,
                                   std::span<const ChannelId> stalled, std::span<const ChannelId> roots);

}  // namespace icsim::components
