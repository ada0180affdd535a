// This header is internal: it may change in any release.
#pragma once

#include <span>
#include <vector>

#include "icsim/network/components/footprints.hpp"

namespace icsim::components {

/// A quotient groups a component's streams and resources into classes of like ones. The rate equations need
/// only one of each class: a class of streams moves as one wide stream, over classes of bundles that each act
/// as one wide link.
///
/// Colour refinement finds the classes. A *colour* is a hash that starts from a thing's own figures. Each
/// round then does the following, until no class splits. A *role* says how a stream crosses a resource (see
/// role_of).
///
///   resource = hash(resource, sum over its streams of hash(stream + role))
///   stream   = hash(stream, sum over its resources of hash(resource + role))
///
/// Streams affect each other only on a link that can fill, and on the links before it that its backpressure
/// can reach. Only those links take part after the first round, so classes split by what can happen to their
/// members and not by mere position. The first colours leave out differences of under about 0.1 % in size and
/// cap.
///
/// For example, the 16,256 streams of an all-to-all among 128 GPUs on one switch are one class. With one slow
/// link they are three: those from its GPU, those to it, and the rest.
struct Quotient {
  /// Finds the classes of streams that are alone on their links. It gives up once there are more than
  /// `most_classes`.
  static Quotient alone(Footprints& footprints, std::span<const TimedStream> streams,
                        std::size_t most_classes);
  /// Finds the classes of streams that run beside other traffic. Any link may then fill, so all links take
  /// part, but for a few rounds only. If that gives more classes than are `affordable`, the first round tells
  /// links apart only by their load, and the later rounds take only the links that these streams can fill. If
  /// even the loads give too many classes, loads within 5 % count as alike.
  static Quotient among_others(Footprints& footprints, std::span<const TimedStream> streams,
                               std::size_t most_classes, std::size_t affordable);

  /// Gives the positions of each colour's members. The classes come in the order of their first members.
  static std::vector<std::vector<std::size_t>> classes_of(std::span<const Colour> colours);

  std::vector<Colour> stream_colours;
  std::size_t stream_classes = 0;
  /// The resources are sorted by number.
  std::vector<Resource> resources;
  std::vector<Colour> resource_colours;
  /// This is true if no class would split further, so that all members of a class have the same rates.
  bool is_stable = false;
};

/// Gives a hash of how a stream crosses a resource: at which hop, and with what share of its bytes.
Colour role_of(const Footprint::Crossing& crossing);

/// Gives each stalled channel a root that its own streams lead to, directly or through other stalled
/// channels.
std::vector<ChannelId> roots_along(Footprints& footprints, std::span<const Route* const> routes,
                                   std::span<const ChannelId> stalled, std::span<const ChannelId> roots);

}  // namespace icsim::components
