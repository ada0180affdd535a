// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/claims.hpp"

namespace icsim::components {

struct Lumps;

/// Streams that are handed to the network together, such as a round of a collective. A batch that is sent
/// again keeps what the network has worked out about it.
struct Batch {
  /// A stream may be empty, and has no route while its links are down. Its task and tag are not read.
  std::vector<Stream> streams;
  /// Each stream first waits for its route's software overhead.
  bool pays_overhead = false;
  /// If there are any, each stream then waits for its own of these as well.
  std::vector<Seconds> delays;

  /// Gives how long a stream waits before it sets out on a route.
  Seconds wait_of(std::size_t index, const Route& route) const {
    return (pays_overhead ? route.software_overhead : Seconds()) +
           (delays.empty() ? Seconds() : delays[index]);
  }
  static bool moves(const Stream& stream) { return stream.route != nullptr && stream.size > Bytes(); }

  /// Gives the streams that move, from their dispatch at time 0, with their places in the batch as tags.
  std::vector<TimedStream> moving() const;
  /// Lists each resource once, and counts the hops of all paths.
  void survey(Footprints& footprints);
  std::vector<Resource> resources;
  std::size_t hops = 0;
  /// Every stream has a route and bytes to move.
  bool moves_whole = false;
  /// This says whether rates are valid for its streams, once that has been asked.
  std::optional<bool> suits_rates;
  /// The resources as cells, once it has been reserved or lumped.
  std::shared_ptr<const Partition::Cells> cells;
  std::shared_ptr<Lumps> lumps;

  template <class Visit>
  void for_each_cell(const Claims& claims, Visit visit) const {
    // By index, since a visit may split a cell and so lengthen the list.
    for (std::size_t i = 0; i < (cells ? cells->size() : resources.size()); ++i)
      visit(cells ? (*cells)[i] : claims.partition().cell_of(resources[i]));
  }
};

}  // namespace icsim::components
