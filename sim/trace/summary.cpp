#include <algorithm>

#include "icsim/trace/replay_program.hpp"

namespace icsim::trace {
namespace {

ReplayResult::Rank facts_of(const RankTrace& file, std::size_t rank) {
  ReplayResult::Rank facts{.rank = rank, .compute = file.compute};
  for (const Call& call : file.calls) {
    ++facts.calls.at(static_cast<std::size_t>(call.kind));
    facts.unsized += call.size ? 0 : 1;
    if (call.kind != CallKind::recv)
      facts.bytes = std::min(facts.bytes + call.size.value_or(Bytes()), max_size * 1024);
  }
  return facts;
}

std::optional<Seconds> recorded_time(const Job& job, const Matching& matching) {
  std::optional<Seconds> time;
  for (std::size_t place = 0; place < job.files.size(); ++place) {
    const RankTrace& file = job[place];
    const Seconds start = file.has_timeline ? file.first_start + matching.clock_offsets[place] : Seconds();
    if (file.span) time = std::max(time.value_or(Seconds()), start + *file.span);
  }
  return time;
}

ReplayAccount recorded_account(const Job& job, const Matching& matching, Seconds time) {
  ReplayAccountant accountant(job.files.size());
  for (std::size_t place = 0; place < job.files.size(); ++place) {
    const Seconds offset = matching.clock_offsets[place];
    for (const TraceNode& node : job[place].nodes) {
      if (node.kind <= TraceNode::Kind::copy)
        accountant.add(place, RankTimes::compute, node.start + offset, node.end() + offset);
    }
  }
  std::vector<ReplayAccountant::Visit> visits;
  for (const Meeting& meeting : matching.meetings) {
    visits.clear();
    for (const Party& party : meeting.parties) {
      if (party.leaves_early) continue;
      const TraceNode& node = job[party.place].nodes[party.node];
      const Seconds offset = matching.clock_offsets[party.place];
      visits.push_back({party.place, node.start + offset, node.end() + offset});
    }
    accountant.add(meeting, visits);
  }
  return accountant.finish({}, time);
}

}  // namespace

ReplayResult summarise(const Job& job, const Matching& matching, const std::vector<std::size_t>& places) {
  std::vector<ReplayResult::Rank> facts;
  for (std::size_t place = 0; place < job.files.size(); ++place)
    facts.push_back(facts_of(job[place], job.ranks[place]));
  // One kernel may carry several calls, and counts once. The time that a rank waited for others is left out.
  for (const Meeting& meeting : matching.meetings) {
    if (meeting.is_simulated) continue;
    const Seconds kept = shortest_time(job, meeting);
    for (const Party& party : meeting.parties)
      facts[party.place].not_simulated += kept / job[party.place].calls_of(party.node).size();
  }
  ReplayResult result{.world_size = matching.world_size,
                      .is_sampled = !job[0].sign_of_sampling.empty(),
                      .recorded_time = recorded_time(job, matching)};
  for (const std::size_t place : places) result.ranks.push_back(facts[place]);
  if (!job[0].has_timeline) return result;
  const ReplayAccount all = recorded_account(job, matching, result.recorded_time.value_or(Seconds()));
  ReplayAccount& replayed_ranks = result.recorded.emplace();
  for (const std::size_t place : places) replayed_ranks.ranks.push_back(all.ranks[place]);
  return result;
}

}  // namespace icsim::trace
