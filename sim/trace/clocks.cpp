#include <algorithm>

#include "icsim/trace/matching.hpp"

// The hosts of a job disagree about the time, by up to seconds. The ranks of a collective start it when each
// is ready, but they finish it together, so the ends of its kernels show how their clocks differ:
//
//   offset(rank) = median over its meetings of (end on a rank that is aligned - end on this rank)
namespace icsim::trace {
namespace {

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
    // The first kernel of the ranks that are tied together starts at time zero.
    Seconds start = max_simulated_time;
    for (const std::size_t place : aligned)
      start = std::min(start, job_[place].first_start + offset_of(place));
    for (const std::size_t place : aligned) offsets_[place] = offset_of(place) - start;
    return true;
  }

  Seconds offset_of(std::size_t place) const { return offsets_[place].value_or(Seconds()); }

 private:
  Seconds end_of(std::size_t place, Index node) const {
    return job_[place].nodes[node].end() + offset_of(place);
  }

  Seconds median_offset(std::size_t place, bool is_firm) const {
    std::vector<Seconds> offsets;
    for (const auto& [meeting, node] : meetings_[place]) {
      const auto known = std::ranges::find_if(
          meeting->parties, [&](const Party& party) { return offsets_[party.place].has_value(); });
      if (known != meeting->parties.end() && (!is_firm || ends_together(*meeting)))
        offsets.push_back(end_of(known->place, known->node) - end_of(place, node));
    }
    const auto middle = offsets.begin() + std::ssize(offsets) / 2;
    std::ranges::nth_element(offsets, middle);
    return *middle;
  }

  /// Aligns the ranks that meet an aligned one. One meeting of each group is enough to find them.
  void spread(std::size_t from, bool is_firm, std::vector<std::size_t>& aligned) {
    std::vector<bool> is_seen(matching_.groups.size());
    for (const auto& [meeting, node] : meetings_[from]) {
      if ((is_firm && !ends_together(*meeting)) || is_seen[meeting->group]) continue;
      is_seen[meeting->group] = true;
      for (const Party& party : meeting->parties) {
        if (offsets_[party.place]) continue;
        offsets_[party.place] = median_offset(party.place, is_firm);
        aligned.push_back(party.place);
      }
    }
  }

  const Job& job_;
  const Matching& matching_;
  std::vector<std::optional<Seconds>> offsets_;
  /// Each rank meets others in these, at one of its nodes.
  std::vector<std::vector<std::pair<const Meeting*, Index>>> meetings_;
};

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
    const auto first = std::ranges::min(job.files, {}, &RankTrace::first_start);
    matching.clock_offsets.assign(job.files.size(), first->first_start * -1);
  }
  for (Meeting& meeting : matching.meetings) {
    if (meeting.is_collective || meeting.parties.size() < 2) continue;
    // NCCL sends a small message into the receiver's buffer without waiting for it.
    const Party& sender = meeting.parties.front();
    const Party& receiver = meeting.parties.back();
    meeting.is_eager =
        !has_timeline ||
        job[sender.place].nodes[sender.node].end() + matching.clock_offsets[sender.place] <
            job[receiver.place].nodes[receiver.node].start + matching.clock_offsets[receiver.place];
  }
}

}  // namespace icsim::trace
