// This header is internal: it may change in any release.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "icsim/program/replay.hpp"

namespace icsim::trace {

/// This is a *place*: an index into one of a trace's lists. It has 32 bits because a trace can hold millions
/// of kernels.
using Index = std::uint32_t;
inline constexpr Index no_place = UINT32_MAX;
inline constexpr std::size_t most_ranks = 1 << 20;
inline constexpr std::size_t most_nodes = 50'000'000;

/// A process group is the set of ranks that a collective runs among. A file may give only some of these
/// fields.
struct ProcessGroup {
  std::string name;
  std::vector<std::size_t> ranks;
  std::size_t size = 0;
  /// The file does not say which group its calls are in, so the group was guessed from their stream.
  bool is_guessed = false;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion)
  auto operator<=>(const ProcessGroup&) const = default;
};

/// A call is one rank's part in a collective, or one send or receive.
struct Call {
  CallKind kind = CallKind::unknown;
  /// This is the size of the rank's input, or of what it receives in a `recv`.
  std::optional<Bytes> size;
  /// The rank receives this much in an all-to-all.
  std::optional<Bytes> output;
  Index group = no_place;
  /// This is the global rank at the other end of a send or a receive, or the root of a collective.
  std::optional<std::size_t> peer;
  /// A collective has the same sequence number on all its ranks, and a message the same tag at both ends.
  std::optional<std::int64_t> sequence;
  std::int64_t tag = 0;
  /// An uneven all-to-all sends these shares of its input to the ranks of its group, or to its first ones.
  std::vector<double> splits;
  /// The call's kernel is not NCCL's, but reads and writes its peers' memory itself, as those of vLLM do.
  bool is_by_peer_kernel = false;
  /// The call was launched before the recording began, so nothing says which of the other ranks' calls it
  /// meets.
  bool is_cut_off = false;
};

/// A node is a piece of one rank's work, with the rule for its start:
///
///   start = max(ends of the nodes that it follows, end of `host_anchor` + host_time) + delay
///
/// The *host anchor* is the last call in which the host waited for the GPU. Without one, `host_time` is a
/// time on the rank's clock.
struct TraceNode {
  enum class Kind : std::uint8_t { kernel, copy, communication, host };

  /// The node was recorded at this time on the rank's clock, and took this long.
  Seconds start;
  Seconds duration;
  Seconds host_time;
  Seconds delay;
  Index host_anchor = no_place;
  Index name = 0;
  /// The node's predecessors and calls end at these places in the rank's lists. They begin where those of the
  /// node before it end.
  Index predecessors_end = 0;
  Index calls_end = 0;
  std::uint16_t stream = 0;
  Kind kind = Kind::kernel;

  Seconds end() const { return start + duration; }
  bool is_kernel() const { return kind == Kind::kernel || kind == Kind::communication; }
};

/// This is what one file says of one rank. Each node stands after all those that it follows.
struct RankTrace {
  Location file;
  std::optional<std::size_t> rank;
  std::optional<std::size_t> world_size;
  std::string gpu;
  std::vector<TraceNode> nodes;
  std::vector<Index> predecessors;
  std::vector<Call> calls;
  std::vector<ProcessGroup> groups;
  std::vector<std::string> names;
  /// A profiler's file has a timeline. Chakra's has only dependencies, so its streams run their kernels in
  /// the order in which those become ready, and a send does not wait for its receiver.
  bool has_timeline = true;
  /// The first kernel starts at `first_start`. The last one ends `span` later, if the file says when.
  Seconds first_start;
  std::optional<Seconds> span;
  /// The rank's clock reads zero at this time on its host's clock.
  Seconds clock_origin;
  /// This is the sum of the times of its compute kernels.
  Seconds compute;
  /// This says why the file seems to hold only a sample of the job's events. It is empty for a whole file.
  std::string sign_of_sampling;
  /// Each is a sentence on what reading the file assumed or found amiss.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  std::span<const Index> predecessors_of(std::size_t node) const {
    return std::span(predecessors)
        .first(nodes[node].predecessors_end)
        .subspan(node > 0 ? nodes[node - 1].predecessors_end : 0);
  }
  std::span<const Call> calls_of(std::size_t node) const {
    return std::span(calls).first(nodes[node].calls_end).subspan(node > 0 ? nodes[node - 1].calls_end : 0);
  }
  /// Appends a node, whose predecessors and calls are those that were appended since the last one.
  Index add(TraceNode node);
  /// Gives the place of a group, and adds it if it is new.
  Index place_of(const ProcessGroup& group);
};

/// Gives what must be added to the times of one rank to put them on another's clock, if their hosts' clocks
/// agree.
inline Seconds by_own_clocks(const RankTrace& one, const RankTrace& other) {
  return one.clock_origin - other.clock_origin;
}

/// Follows `next` from a place until some place repeats, and gives the places of that cycle.
std::vector<std::size_t> cycle_from(std::size_t place, const std::function<std::size_t(std::size_t)>& next);

/// A ByteSource fills a buffer with the next bytes of a file and gives their number, which is 0 only at the
/// file's end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

RankTrace read_kineto(const ByteSource& source, const Location& file);
RankTrace read_chakra(const ByteSource& source, const Location& file);

}  // namespace icsim::trace
