// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/job.hpp"

namespace icsim::trace {

/// A party is one rank's call in a meeting.
struct Party {
  std::size_t place = 0;
  Index node = 0;
  const Call* call = nullptr;
  /// The rank left the meeting before the last rank came, as the root of a small broadcast can.
  bool leaves_early = false;
};

/// A meeting is one collective with the calls of all its ranks that have files, or one message with its send
/// and then its receive.
struct Meeting : ReplayAccountant::Meeting {
  CallKind kind = CallKind::unknown;
  /// This is an index into the matching's groups. The group of a message is its sender and then its receiver.
  std::size_t group = 0;
  std::vector<Party> parties;
};

/// A matching says which calls of a job's ranks belong together.
struct Matching {
  std::size_t world_size = 0;
  /// Each group lists all its ranks, including those without files.
  std::vector<ProcessGroup> groups;
  std::vector<Meeting> meetings;
  /// Adding these to the times of each rank puts them all on one clock.
  std::vector<Seconds> clock_offsets;
  /// The ranks fall into this many sets that never meet each other, and whose clocks therefore cannot be
  /// compared.
  std::size_t separate_clocks = 1;
  /// This many calls meet no other, because the recordings begin or end at different collectives.
  std::size_t cut_calls = 0;
};

/// Matches collectives by their group and their order in it, and messages by their ends, tag and order. Ranks
/// that disagree are bad input.
Matching match_calls(const Job& job, std::size_t world_size);

/// Sets the clocks' offsets, and marks the senders and the roots that did not wait.
void align_clocks(const Job& job, Matching& matching);

/// Gives the least time that any rank spent in a meeting, which is that of the rank that waited for no other.
Seconds shortest_time(const Job& job, const Meeting& meeting);

/// An all-to-all with more ranks than this is taken to be even, since its matrix would cost more than it
/// tells.
inline constexpr std::size_t most_uneven_ranks = 512;
/// Says whether the files show no difference between the parts of an all-to-all.
bool is_even(const Meeting& meeting);
/// Gives the position of a collective's root in its group.
std::size_t root_of(const Meeting& meeting, const ProcessGroup& group);

/// Gives the collective that a simulated meeting runs, on a group that is still to be filled in.
Collective collective_of(const Meeting& meeting, const ProcessGroup& group, const Job& job);

}  // namespace icsim::trace
