// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/claims.hpp"

namespace icsim::components {

struct Lumps;

/// A batch is a set of streams that are handed to the network together, such as one round of a collective. It
/// caches what the network has worked out about it, so that sending it again is cheap.
struct Batch {
  /// A stream may be empty, and it has no route while its links are down. The network ignores its task and
  /// tag.
  std::vector<Stream> streams;
  /// If this is set, each stream first waits for its route's software overhead.
  bool pays_overhead = false;
  /// Unless this list is empty, each stream also waits for its own entry before it starts.
  std::vector<Seconds> delays;

  /// Gives how long a stream waits before it sets out on a route.
  Seconds wait_of(std::size_t index, const Route& route) const {
    return (pays_overhead ? route.software_overhead : Seconds()) +
           (delays.empty() ? Seconds() : delays[index]);
  }
  static bool moves(const Stream& stream) { return stream.route != nullptr && stream.size > Bytes(); }

  /// Gives the streams that have a route and bytes to move. Their starts count from a dispatch at time 0, and
  /// their tags are their positions in the batch.
  std::vector<TimedStream> moving() const;
  /// Fills in `resources`, with each resource once, and `hops`, which counts the hops of all paths.
  void survey(Footprints& footprints);
  std::vector<Resource> resources;
  std::size_t hops = 0;
  /// This is true if every stream has a route and bytes to move.
  bool moves_whole = false;
  /// This caches whether rates are valid for the streams. It is empty until that has been asked.
  std::optional<bool> suits_rates;
  /// These cells cover the resources (see Claims). They are set once the batch has been reserved or lumped.
  std::shared_ptr<const Partition::Cells> cells;
  std::shared_ptr<Lumps> lumps;

  template <class Visit>
  void for_each_cell(const Claims& claims, Visit visit) const {
    // The loop uses an index, since a visit may split a cell and so lengthen the list.
    for (std::size_t i = 0; i < (cells ? cells->size() : resources.size()); ++i)
      visit(cells ? (*cells)[i] : claims.partition().cell_of(resources[i]));
  }
};

}  // namespace icsim::components
