#include <algorithm>

#include "icsim/trace/matching.hpp"

// The hosts of a job disagree about the time, by up to seconds. The ranks of a collective start it when each
// is ready, but they finish it together, so the ends of its kernels show how their clocks differ:
//
//   offset(rank) = median over its meetings of (end on a rank that is aligned - end on this rank)
//
// A sender or a root may finish long before its receivers, but never after them. Ranks that only such calls
// tie together are therefore moved until the closest of those ends coincide, unless no call waited for
// another and their own clocks are plausible.
namespace icsim::trace {
namespace {

/// A call that lasts this much longer than its partner has waited for it.
constexpr Seconds telling_wait{50e-6};

/// The sender of a message, or the root of a broadcast, may finish well before the others.
bool ends_together(const Meeting& meeting) {
  return meeting.kind <= CallKind::all_to_all || meeting.kind == CallKind::barrier;
}

class Aligner {
 public:
  Aligner(const Job& job, const Matching& matching)
      : job_(job), matching_(matching), offsets_(job.files.size()), meetings_(job.files.size()) {
    for (const Meeting& meeting : matching.meetings) {
      for (const Party& party :
           std::span(meeting.parties).first(meeting.parties.size() > 1 ? meeting.parties.size() : 0))
        meetings_[party.place].push_back({&meeting, party.node});
    }
  }

  /// Aligns all the ranks that one is tied to, directly or through others. Gives false if it was aligned
  /// before.
  bool align_from(std::size_t first) {
    if (offsets_[first]) return false;
    std::vector<std::size_t> aligned{first};
    offsets_[first] = Seconds();
    for (std::size_t firmly = 0, loosely = 0; loosely < aligned.size();) {
      const bool is_firm = firmly < aligned.size();
      spread(aligned[is_firm ? firmly++ : loosely++], is_firm, aligned);
    }
    // Ranks that nothing ties to the first rank keep their own clocks, or else start with it.
    Seconds start = max_simulated_time;
    for (const std::size_t place : aligned)
      start = std::min(start, job_[place].first_start + offset_of(place));
    const Seconds own = offset_of(0) + by_own_clocks(job_[first], job_[0]);
    const Seconds shift = first > 0 && are_close(start + own, Seconds(), first) ? own : Seconds() - start;
    for (const std::size_t place : aligned) offsets_[place] = offset_of(place) + shift;
    return true;
  }

  Seconds offset_of(std::size_t place) const { return offsets_[place].value_or(Seconds()); }

 private:
  Seconds end_of(std::size_t place, Index node) const {
    return job_[place].nodes[node].end() + offset_of(place);
  }

  /// Says whether two times differ by so little that the ranks' own clocks may be right.
  bool are_close(Seconds one, Seconds other, std::size_t place) const {
    return std::max(one, other) - std::min(one, other) < job_[place].span.value_or(Seconds()) / 2;
  }

  /// Gives a rank of a meeting that is aligned, if there is one.
  const Party* aligned_in(const Meeting& meeting) const {
    const auto known = std::ranges::find_if(
        meeting.parties, [&](const Party& party) { return offsets_[party.place].has_value(); });
    return known != meeting.parties.end() ? &*known : nullptr;
  }

  Seconds median_offset(std::size_t place) const {
    std::vector<Seconds> offsets;
    for (const auto& [meeting, node] : meetings_[place]) {
      if (const Party* known = ends_together(*meeting) ? aligned_in(*meeting) : nullptr)
        offsets.push_back(end_of(known->place, known->node) - end_of(place, node));
    }
    const auto middle = offsets.begin() + std::ssize(offsets) / 2;
    std::ranges::nth_element(offsets, middle);
    return *middle;
  }

  /// Says whether data flows from a rank of a message or a rooted collective to another, as far as that is
  /// known.
  bool sends_to(const Meeting& meeting, std::size_t place, std::size_t other) const {
    const ProcessGroup& group = matching_.groups[meeting.group];
    const std::size_t root = group.ranks[meeting.is_collective ? root_of(meeting, group) : 0];
    const bool gathers = meeting.kind == CallKind::reduce || meeting.kind == CallKind::gather;
    return gathers ? job_.ranks[other] == root : job_.ranks[place] == root;
  }

  Seconds causal_offset(std::size_t place, std::size_t like) const {
    std::optional<Seconds> least;
    std::optional<Seconds> most;
    bool has_waited = false;
    for (const auto& [meeting, node] : meetings_[place]) {
      const Party* known = aligned_in(*meeting);
      if (known == nullptr) continue;
      const Seconds offset = end_of(known->place, known->node) - end_of(place, node);
      if (sends_to(*meeting, place, known->place)) {
        most = std::min(most.value_or(offset), offset);
      } else {
        least = std::max(least.value_or(offset), offset);
      }
      const auto [shorter, longer] =
          std::minmax(job_[place].nodes[node].duration, job_[known->place].nodes[known->node].duration);
      has_waited = has_waited || longer - shorter > telling_wait;
    }
    const Seconds closest =
        (least.value_or(most.value_or(Seconds())) + most.value_or(least.value_or(Seconds()))) / 2;
    const Seconds own = offset_of(like) + by_own_clocks(job_[place], job_[like]);
    const bool is_causal = own >= least.value_or(own) && own <= most.value_or(own);
    return !has_waited && is_causal && are_close(own, closest, place) ? own : closest;
  }

  /// Aligns the ranks that meet an aligned one. One meeting of each group is enough to find them.
  void spread(std::size_t from, bool is_firm, std::vector<std::size_t>& aligned) {
    std::vector<bool> is_seen(matching_.groups.size());
    for (const auto& [meeting, node] : meetings_[from]) {
      if ((is_firm && !ends_together(*meeting)) || is_seen[meeting->group]) continue;
      is_seen[meeting->group] = true;
      for (const Party& party : meeting->parties) {
        if (offsets_[party.place]) continue;
        offsets_[party.place] = is_firm ? median_offset(party.place) : causal_offset(party.place, from);
        aligned.push_back(party.place);
      }
    }
  }

  const Job& job_;
  const Matching& matching_;
  std::vector<std::optional<Seconds>> offsets_;
  /// For each rank, this lists its meetings with others, each with the rank's node in it.
  std::vector<std::vector<std::pair<const Meeting*, Index>>> meetings_;
};

/// NCCL sends a small message into its receiver's buffer without waiting for it.
void mark_early_leavers(const Job& job, const std::vector<Seconds>& offsets, Meeting& meeting) {
  Seconds last_arrival;
  for (const Party& party : meeting.parties)
    last_arrival = std::max(last_arrival, job[party.place].nodes[party.node].start + offsets[party.place]);
  const auto is_early = [&](const Party& party) {
    return job[party.place].nodes[party.node].end() + offsets[party.place] < last_arrival;
  };
  if (!meeting.is_collective) {
    meeting.is_eager = !job[0].has_timeline || is_early(meeting.parties.front());
  } else if (job[0].has_timeline) {
    for (Party& party : meeting.parties) party.leaves_early = is_early(party);
  }
}

}  // namespace

void align_clocks(const Job& job, Matching& matching) {
  const bool has_timeline = job[0].has_timeline;
  if (has_timeline) {
    Aligner aligner(job, matching);
    matching.separate_clocks = 0;
    for (std::size_t place = 0; place < job.files.size(); ++place) {
      matching.separate_clocks += aligner.align_from(place) ? 1 : 0;
      matching.clock_offsets.push_back(aligner.offset_of(place));
    }
  } else {
    matching.clock_offsets.resize(job.files.size());
  }
  // The job's first kernel starts at time zero.
  Seconds start = max_simulated_time;
  for (std::size_t place = 0; place < job.files.size(); ++place)
    start = std::min(start, job[place].first_start + matching.clock_offsets[place]);
  for (Seconds& offset : matching.clock_offsets) offset -= start;
  for (Meeting& meeting : matching.meetings) {
    if (meeting.parties.size() > 1 && !ends_together(meeting))
      mark_early_leavers(job, matching.clock_offsets, meeting);
  }
}

}  // namespace icsim::trace
