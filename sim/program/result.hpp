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
#include "icsim/program/serving.hpp"
#include "icsim/program/timeline.hpp"
#include "icsim/software/bill.hpp"
#include "icsim/software/choices.hpp"

namespace icsim {

enum class Fidelity { packet, flow, analytic };
inline constexpr std::array<std::string_view, 3> fidelity_names{"packet", "flow", "analytic"};

/// Stalled time that traces back to one channel. A channel that is its own root has too small a buffer.
struct StallCause {
  std::size_t root = 0;
  Seconds time;
  /// The channel merely feeds a root that is slower than itself, and nothing competes or is held up.
  bool is_feeding = false;
};

/// Stalled time that traces back to one channel, and was suffered by the data of one task.
struct TaskStall {
  TaskId task = 0;
  std::size_t root = 0;
  Seconds time;
};

/// What one channel of the platform did. Times and peaks are those of its mean sub-link.
struct ChannelUse {
  std::size_t channel = 0;
  Bytes payload;
  Seconds busy;
  Seconds stalled;
  Bytes peak_buffered;
  Bytes peak_in_flight;
  /// Longest first.
  std::vector<StallCause> causes;
  std::vector<Span> spans;
  /// A network also tells the causes apart by task. A finished run has summed these into its `stalls`, and
  /// has none.
  std::vector<TaskStall> task_stalls;

  /// The part of the stalls that came from its own buffer.
  Seconds stalled_by_buffer() const;
  /// Gives the stalls less those of merely feeding a slower link, which are no fault and cost nothing.
  Seconds held_up() const;
};

struct GpuTrack {
  std::size_t device = 0;
  std::vector<Span> spans;
};

struct CollectiveResult {
  Op op = Op::all_reduce;
  std::size_t ranks = 0;
  Bytes size;
  std::string algorithm;
  Rate algbw;
  Rate busbw;
  std::size_t channels = 1;
  /// Under a real stack.
  std::optional<Protocol> protocol;
  std::optional<Bill> bill;
};

/// Of the busiest pipeline stage.
struct Breakdown {
  /// By ComputeKind.
  std::array<Seconds, 3> compute{};
  /// That no compute hides.
  Seconds communication;
  Seconds bubble;

  static constexpr std::array<std::string_view, 5> names{"gemm", "attention", "other_compute",
                                                         "communication", "bubble"};
  std::array<Seconds, names.size()> parts() const {
    return {compute[0], compute[1], compute[2], communication, bubble};
  }
};

/// Like tasks on the critical path.
struct CriticalOperation {
  std::string name;
  std::size_t count = 0;
  Seconds time;
};

struct StepResult : Breakdown {
  MemoryUse memory;
  std::vector<MemoryUse> stage_memory;
  StepFacts facts;
  Breakdown textbook;
  /// Of the same stage, behind compute.
  Seconds hidden_communication;
  /// The longest first.
  std::vector<CriticalOperation> critical;
};

struct EngineCounts {
  /// Represented, whether moved or not.
  std::int64_t packet_hops = 0;
  std::int64_t messages = 0;
  /// Processed.
  std::int64_t events = 0;
  /// The shortcuts taken.
  std::int64_t skips = 0;
  std::int64_t rounds_reused = 0;
  std::int64_t parts_folded = 0;
  /// These two shortcuts are retired, and their counts stay 0.
  std::int64_t parts_in_trains = 0;
  std::int64_t parts_as_fluid = 0;
  /// Components were handed to each method this many times.
  std::int64_t parts_by_rates = 0;
  std::int64_t parts_by_packets = 0;
  std::int64_t parts_lumped = 0;
  /// So many of those that moved as rates were solved for one stream of each class of like ones.
  std::int64_t parts_by_quotient = 0;

  /// Adds all but what is represented.
  void add_work(const EngineCounts& more) {
    events += more.events;
    skips += more.skips;
    rounds_reused += more.rounds_reused;
    parts_folded += more.parts_folded;
    parts_in_trains += more.parts_in_trains;
    parts_as_fluid += more.parts_as_fluid;
    parts_by_rates += more.parts_by_rates;
    parts_by_packets += more.parts_by_packets;
    parts_lumped += more.parts_lumped;
    parts_by_quotient += more.parts_by_quotient;
  }
};

/// A task that stalled behind congestion at a channel that it does not use.
struct Victim {
  std::string task;
  std::size_t root = 0;
  /// By its worst message.
  Seconds lost;
};

/// What one operation suffered from one root.
struct Stall {
  /// This is a place in the run's `operations`.
  std::size_t operation = 0;
  std::size_t root = 0;
  /// It is the root itself that stalls, because its buffer is too small.
  bool is_own_buffer = false;
  /// The links that stall merely feed the root, as in StallCause.
  bool is_feeding = false;
  /// This is the sum over all links, and that the part of the critical path's stalls.
  Seconds stalled;
  Seconds cost;
  /// It cost most on this link, or if it cost nothing, stalled longest there.
  std::size_t link = 0;
  /// It cost most in this task, which ran from `start` to `end`. There is none if it cost nothing.
  TaskId task = no_index;
  Seconds start;
  Seconds end;
  /// This is the place of the costliest stall of the same operation whose root is like its own.
  std::size_t like = 0;

  /// Stalls are listed by this, with the greatest first.
  std::tuple<Seconds, bool, Seconds> weight() const { return {cost, !is_feeding, stalled}; }
};

struct PartResult {
  std::string name;
  Seconds finish;
  Seconds start;
  std::optional<ServingResult> serving;
  std::optional<ReplayResult> replay;
};

/// Of the first pair of devices in the run that had a choice of routes.
struct PathResult {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string fast;
  std::string slow;
  /// Below this the slow route is the cheaper; 0 if it never is.
  double crossover_bytes = 0;
  bool slow_was_taken = false;
};

struct TransferResult {
  Seconds finish;
  /// The type of the link that it left on.
  std::string path;
};

/// One run of the workload on the links before and after they are rewired.
struct RewiringResult {
  Seconds outage;
  Seconds before;
  Seconds after;

  /// The runs whose savings repay the outage; nothing if they never do.
  std::optional<double> break_even() const {
    return after < before ? std::optional(std::ceil(outage / (before - after))) : std::nullopt;
  }
};

struct Recording;

struct RunResult {
  std::string description;
  Fidelity fidelity = Fidelity::packet;
  Stack stack = Stack::ideal;
  Launch launch = Launch::process;
  Seconds time;
  Seconds textbook;
  /// Along the critical path; sums to `time`.
  TimeSplit split;
  Limit limit;
  std::optional<CollectiveResult> collective;
  std::optional<StepResult> step;
  std::vector<TransferResult> transfers;
  std::vector<PartResult> parts;
  /// The worst first.
  std::vector<Victim> victims;
  std::optional<PathResult> path;
  /// The channels that carried data, in the platform's order.
  std::vector<ChannelUse> channels;
  EngineCounts engine;
  std::vector<std::string> warnings;

  std::vector<GpuTrack> gpus;
  /// By TaskId; empty without a timeline.
  std::vector<std::string> task_labels;
  /// Tracks dropped to keep the timeline within max_timeline_spans.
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
  /// The costliest come first. Their costs sum to the stalls of `split`.
  std::vector<Stall> stalls;
  /// This is the timeline with its structure, of which the spans above are a summary. It is null without a
  /// timeline.
  std::shared_ptr<Recording> recording;
  /// These are the program's.
  std::vector<std::string> notes;
  std::optional<ReplayResult> replay;

  const ChannelUse* use_of(std::size_t channel) const;
  /// Most stalled first, then busiest.
  std::vector<const ChannelUse*> worst_channels() const;
  /// Gives the `most` worst of the channels that pass a test, which costs less than sorting millions.
  std::vector<const ChannelUse*> worst_channels(const std::function<bool(const ChannelUse&)>& passes,
                                                std::size_t most = SIZE_MAX) const;
  /// Gives those that have a track in the timeline.
  std::vector<const ChannelUse*> worst_drawn_channels() const;
  bool timeline_is_summarised() const;
  /// Gives the communication that no compute hides: that of a step's breakdown, or else the critical path's.
  Seconds communication() const;
  /// Puts the reliefs in order of their worth, and makes the first one the limit.
  void rank_reliefs();
};

/// The bytes that carry a result from a worker process. Only the same build reads them back.
std::string encode(const RunResult& result);
RunResult decode_result(const std::string& bytes);

}  // namespace icsim
