#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/trace/replay_program.hpp"

namespace icsim::trace {
namespace {

void remark_on_files(const Job& job, Program& program) {
  std::set<std::string> seen;
  for (const auto& file : job.files) {
    for (const std::string& note : file->notes) {
      if (seen.insert(note).second) program.notes.push_back(note);
    }
    for (const std::string& warning : file->warnings) {
      if (seen.insert(warning).second)
        program.warnings.push_back(fmt::format("{}: {}", to_text(file->file), warning));
    }
    if (!file->sign_of_sampling.empty())
      program.warnings.push_back(
          fmt::format("{}: this trace is sampled or incomplete: {}. It is replayed alone, and its times do "
                      "not describe the job",
                      to_text(file->file), file->sign_of_sampling));
  }
}

void remark_on_ranks(const Job& job, const Matching& matching, const ReplayResult& result, Program& program) {
  const std::size_t world = matching.world_size;
  if (!job.world_size)
    program.warnings.push_back(fmt::format(
        "the trace does not say how many ranks its job had, so {} are assumed; set workload.ranks otherwise",
        world));
  if (result.ranks.size() < job.files.size())
    program.notes.emplace_back(
        "The ranks under 'without' are taken to be like the others; the recorded time has them.");
  if (job.files.size() < world)
    program.notes.push_back(
        fmt::format("The trace is partial, with {} of {} ranks, and the missing ranks are taken to be like "
                    "those. Any waiting "
                    "for them is therefore gone from the replay, and counts as transfer in the recording.",
                    job.files.size(), world));
  if (matching.separate_clocks > 1)
    program.notes.emplace_back(
        "Some ranks share no collective to align their clocks on, so they keep their own, or start together "
        "if those are far apart.");
  if (matching.cut_calls > 0)
    program.notes.push_back(
        fmt::format("The recording is cut: {} missing from some ranks' files, and kept as recorded.",
                    counted(matching.cut_calls, "call") + (matching.cut_calls > 1 ? " are" : " is")));
}

void remark_on_groups(const Matching& matching, Program& program) {
  std::set<std::size_t> sizes;
  bool lacks_splits = false;
  bool is_too_wide = false;
  for (const Meeting& meeting : matching.meetings) {
    const ProcessGroup& group = matching.groups[meeting.group];
    if (group.is_guessed) sizes.insert(group.size);
    if (meeting.kind != CallKind::all_to_all || !meeting.is_simulated || is_even(meeting)) continue;
    is_too_wide = is_too_wide || group.size > most_uneven_ranks;
    lacks_splits = lacks_splits || meeting.parties.size() < group.size ||
                   meeting.parties.front().call->splits.size() != group.size;
  }
  if (is_too_wide)
    program.warnings.emplace_back(
        "an uneven all-to-all has over 512 ranks and is taken to be even, which is too fast");
  if (lacks_splits && !is_too_wide)
    program.notes.emplace_back(
        "The files lack some splits of uneven all-to-alls, which are estimated from what each rank sends and "
        "receives in all.");
  std::vector<std::string> guesses;
  guesses.reserve(sizes.size());
  for (const std::size_t size : sizes)
    guesses.push_back(size == matching.world_size ? "all the ranks"
                                                  : fmt::format("{} consecutive ranks", size));
  if (!guesses.empty())
    program.notes.push_back(
        fmt::format("Some collectives do not say which ranks take part, and are assumed to be among {}.",
                    join_some(guesses, guesses.size(), " or ")));
}

void remark_on_calls(const Job& job, const Matching& matching, const ReplayResult& result, Program& program) {
  const ReplayResult::Rank& worst =
      *std::ranges::max_element(result.ranks, {}, &ReplayResult::Rank::not_simulated);
  const Seconds whole = result.recorded_time.value_or(worst.compute + worst.not_simulated);
  const auto has_one_end = [&](const Meeting& meeting) {
    return !meeting.is_simulated && is_message(meeting.kind) && meeting.parties.size() == 1 &&
           matching.world_size > 1;
  };
  std::vector<std::string> causes;
  if (worst.unsized > 0)
    causes.push_back(fmt::format(
        "{} no recorded size; {}", counted(worst.unsized, "call") + (worst.unsized > 1 ? " have" : " has"),
        job[0].has_timeline
            ? "record with record_shapes=True and the CPU activity, outside CUDA graphs, to have sizes"
            : "give each a 'comm_size'"));
  if (std::ranges::any_of(matching.meetings, has_one_end))
    causes.emplace_back(
        "the other end of some messages is unknown or has no file; give a file of each pipeline stage");
  if (!causes.empty())
    program.warnings.push_back(fmt::format(
        "{} of rank {}'s communication, which is {} of the step, keeps its recorded time on any fabric: {}",
        to_text(worst.not_simulated), worst.rank,
        percent(whole > Seconds() ? worst.not_simulated / whole : 0),
        join_some(causes, causes.size(), ", and ")));
  if (std::ranges::any_of(job[0].calls, [](const Call& call) { return call.is_by_peer_kernel && call.size; }))
    program.notes.emplace_back(
        "Kernels that are not NCCL's run as the vllm stack would run them, unless the stack is ideal.");
}

}  // namespace

void add_remarks(const Job& job, const Matching& matching, const ReplayResult& result, Program& program) {
  program.description = result.ranks.size() < result.world_size
                            ? fmt::format("trace of {} of {} ranks", result.ranks.size(), result.world_size)
                            : "trace of " + counted(result.world_size, "rank");
  if (job[0].compute > Seconds())
    program.notes.push_back(
        fmt::format("Compute keeps the times that were recorded{}, whatever the platform's GPU.",
                    job[0].gpu.empty() ? "" : " on the " + job[0].gpu));
  remark_on_files(job, program);
  remark_on_ranks(job, matching, result, program);
  remark_on_groups(matching, program);
  remark_on_calls(job, matching, result, program);
}

}  // namespace icsim::trace
