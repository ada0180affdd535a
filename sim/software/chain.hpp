// This header is internal: it may change in any release.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "icsim/software/block_work.hpp"

namespace icsim {

/// A Chain models streams that pass data on to each other, as the connections of NCCL's rings and trees do. A
/// stream moves its bytes in equal *slices*, one after another. A slice waits for the slices that it is made
/// from, and for a free *slot* in its receiver's memory. A chain says only who waits for whom, and knows no
/// ranks, routes or times. ChainState has the equation.
struct Chain {
  /// A Kind holds what like streams have in common.
  struct Kind {
    BlockWork work;
    std::int64_t slices = 1;
    /// The receiver has slots for this many slices.
    std::int64_t window = 8;
    /// If flags travel with the data, a receiver in the same NVLink domain passes data on once it has a
    /// *piece*, which is this share of a slice. A block's threads store a piece all at once, so only the link
    /// delays the first piece.
    std::optional<double> piece;
    /// Streams of one phase run at the same time, and have the same number of slices.
    std::uint32_t phase = 0;
  };

  /// An Edge names a stream that another one follows. Slice k of the follower is made from slice k - `lead`
  /// of that stream, so its first `lead` slices are its sender's own data. A follower waits for the whole of
  /// a stream of an earlier phase.
  struct Edge {
    std::uint32_t stream = 0;
    std::uint32_t lead = 0;
  };

  struct Stream {
    std::uint32_t kind = 0;
    /// An edge with no lead names an earlier stream. Edges with a lead form rings.
    std::vector<Edge> follows;
  };

  static constexpr std::int64_t largest_window = 8;

  /// The kinds are in order of their phases.
  std::vector<Kind> kinds;
  /// If this is empty, every stream is of the first kind and follows no other.
  std::vector<Stream> streams;
  /// `streams` lists this many like chains, one after another.
  std::size_t copies = 1;

  const Kind& kind_of(std::size_t stream) const { return kinds[streams.empty() ? 0 : streams[stream].kind]; }
  bool has_edges() const;
  /// Gives, for each stream, the streams of its own phase that follow it, with their leads.
  std::vector<std::vector<Edge>> followers() const;
  /// Gives a chain that holds `count` independent copies of this one, listed one after another.
  Chain side_by_side(std::size_t count) const;
};

}  // namespace icsim
