// This header is internal: it may change in any release.
#pragma once

#include <cstddef>
#include <cstdint>

namespace icsim {

/// These limits bound the work that a run may do before it takes a cheaper and less exact method. Its result
/// then says so.
struct WorkLimits {
  /// Packets may take this many events, which is about ten seconds. Then rates take over.
  std::int64_t packet_events = 40'000'000;
  /// Streams are moved one by one until a batch has `hops_at_once` hops on all its paths, or the batches that
  /// met others have had `hops_in_all`. Like streams are then lumped, which means that each class moves as
  /// one wide stream.
  std::size_t hops_at_once = 250'000;
  std::size_t hops_in_all = 3'000'000;
  /// A batch of long streams on this many bundles is lumped at once.
  std::size_t bundles_at_once = 4000;
  /// This many slices of chained streams may be sent one by one. After that, chains keep to their timetables.
  std::int64_t slices = 100'000;
  /// A component of this many streams is searched for classes of like ones. That is no approximation, and
  /// tests raise it only to compare the two ways.
  std::size_t streams_in_quotient = 16;
  /// A round between all pairs of up to this many ranks lists every pair, so that packets can move it where
  /// they must.
  std::size_t listed_ranks = 256;
  /// NCCL's all-to-all on up to this many ranks solves every wave. On more ranks it solves a few waves that
  /// stand for all.
  std::size_t ranks_with_all_waves = 1024;
  /// Each step of a live run costs as much as it has classes, so a lumped batch that would have more than
  /// these tells its links apart only by their load.
  std::size_t lumps_in_batch = 512;
};

}  // namespace icsim
