#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "icsim/program/limit.hpp"
#include "icsim/program/program.hpp"
#include "icsim/program/relief.hpp"
#include "icsim/program/replay.hpp"
#include "icsim/program/results/collective.hpp"
#include "icsim/program/results/engine_counts.hpp"
#include "icsim/program/results/links.hpp"
#include "icsim/program/results/step.hpp"
#include "icsim/program/results/transfers.hpp"
#include "icsim/program/serving.hpp"
#include "icsim/program/timeline.hpp"
#include "icsim/software/choices.hpp"
#include "icsim/software/collective_costs.hpp"

namespace icsim {

enum class Fidelity { packet, flow, analytic };
inline constexpr std::array<std::string_view, 3> fidelity_names{"packet", "flow", "analytic"};

struct GpuTrack {
  std::size_t device = 0;
  std::vector<Span> spans;
};

struct PartResult {
  std::string name;
  Seconds finish;
  Seconds start;
  std::optional<ServingResult> serving;
  std::optional<ReplayResult> replay;
};

/// This compares the time of one run of the workload before and after the links are rewired.
struct RewiringResult {
  Seconds outage;
  Seconds before;
  Seconds after;

  /// Gives the number of runs whose savings repay the outage, or nothing if they never do.
  std::optional<double> break_even() const {
    return after < before ? std::optional(std::ceil(outage / (before - after))) : std::nullopt;
  }
};

struct Recording;

/// This is the answer of one run. Most members hold for any workload. Each workload has its own part, in a
/// type of its own, which is empty for the others: `collective`, `step`, `transfers`, `serving`, `replay`,
/// and `parts` for workloads that run at once. Release 0.1.0 fixed the members' order, so those parts do not
/// stand together.
struct RunResult {
  std::string description;
  Fidelity fidelity = Fidelity::packet;
  Stack stack = Stack::ideal;
  Launch launch = Launch::process;
  Seconds time;
  Seconds textbook;
  /// This splits the critical path by activity. Its parts sum to `time`.
  TimeSplit split;
  Limit limit;
  std::optional<CollectiveResult> collective;
  std::optional<StepResult> step;
  std::vector<TransferResult> transfers;
  std::vector<PartResult> parts;
  /// The worst victim comes first.
  std::vector<Victim> victims;
  std::optional<PathResult> path;
  /// These are the channels that carried data, in the platform's order.
  std::vector<ChannelUse> channels;
  EngineCounts engine;
  std::vector<std::string> warnings;

  std::vector<GpuTrack> gpus;
  /// These are indexed by TaskId. The list is empty without a timeline.
  std::vector<std::string> task_labels;
  /// This many tracks were dropped to keep the timeline within max_timeline_spans.
  std::size_t tracks_left_out = 0;
  std::string excerpt_name;
  Seconds excerpt_end;
  std::optional<ServingResult> serving;
  std::optional<RewiringResult> rewiring;
  /// These say why parts of the run may differ from `--exact` by more than the stated error.
  std::vector<std::string> approximate;
  /// These are all the changes that might save time. The first is that of `limit`.
  std::vector<Relief> reliefs;
  std::vector<std::string> operations;
  /// The costliest stalls come first. Their costs sum to the stalls of `split`.
  std::vector<Stall> stalls;
  /// This is the timeline with its structure, of which the spans above are a summary. It is null without a
  /// timeline.
  std::shared_ptr<Recording> recording;
  /// These are copied from Program::notes.
  std::vector<std::string> notes;
  std::optional<ReplayResult> replay;

  const ChannelUse* use_of(std::size_t channel) const;
  /// Gives the channels in order of stalled time and then of busy time, with the longest first.
  std::vector<const ChannelUse*> worst_channels() const;
  /// Gives the `most` worst of the channels that pass a test, which costs less than sorting millions.
  std::vector<const ChannelUse*> worst_channels(const std::function<bool(const ChannelUse&)>& passes,
                                                std::size_t most = SIZE_MAX) const;
  /// Gives the worst of the channels that have a track in the timeline.
  std::vector<const ChannelUse*> worst_drawn_channels() const;
  bool timeline_is_summarised() const;
  /// Gives the communication that no compute hides: that of a step's breakdown, or else the critical path's.
  Seconds communication() const;
  /// Puts the reliefs in order of their worth, and makes the first one the limit.
  void rank_reliefs();
};

/// Gives the bytes that carry a result out of a worker process. Only the same build can read them back.
std::string encode(const RunResult& result);
RunResult decode_result(const std::string& bytes);

}  // namespace icsim
