#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "icsim/core/error.hpp"
#include "icsim/core/units.hpp"
#include "icsim/software/choices.hpp"

namespace icsim {

using TaskId = std::size_t;
/// An index into Program::groups.
using GroupId = std::size_t;

enum class ComputeKind { gemm, attention, other };
enum class Precision { bits16, bits8, bits4 };
inline unsigned bits_of(Precision precision) { return 16U >> static_cast<unsigned>(precision); }

/// An operator that every GPU of a group runs. The figures are for one GPU.
struct Compute {
  GroupId group = 0;
  ComputeKind kind = ComputeKind::other;
  Flops flops;
  Bytes bytes;
  Precision precision = Precision::bits16;
  /// The part of `bytes` that is KV cache.
  Bytes kv_bytes;

  /// What the textbook leaves out: kernels, activations, idle tiles, and the host's work for each sequence.
  double kernels = 1;
  Bytes extra_bytes;
  Flops extra_flops;
  std::size_t host_sequences = 0;

  struct Load {
    Flops flops;
    Bytes bytes;
    Bytes extra_bytes;
    Flops extra_flops;
  };
  /// If the GPUs differ: what each of the group has to do besides.
  std::shared_ptr<const std::vector<Load>> uneven;
  /// If given, the operator takes this long on a GPU of its own, and the figures above are not read.
  std::optional<Seconds> time;

  /// Some operators run by kernels that reach other rates than is usual for their kind: attention in
  /// training, and latent attention in inference. A `grouped` product serves all of a GPU's experts at once.
  /// Training fuses less than inference does, both in its norms and activation functions and in sorting
  /// tokens by expert.
  enum class Variant : std::uint8_t {
    usual,
    training_attention,
    latent_inference,
    grouped,
    training_elementwise,
    training_permuting
  };
  Variant variant = Variant::usual;
  /// Its `time` was recorded in a trace, beside whatever else its job ran, so that slows it no further.
  bool is_recorded = false;
  /// The operators of a group that have the same queue run one at a time, in the order in which they become
  /// ready.
  std::optional<std::uint16_t> queue;
};

/// A time that the user has measured, or that a host takes to launch kernels.
struct Pause {
  GroupId group = 0;
  Seconds time;
  bool is_communication = true;
  /// The host launches so many forward passes of layers with experts, which takes no time under the ideal
  /// stack or in a CUDA graph.
  double launched_layers = 0;
  /// The given time is the host's launching too.
  bool launches = false;

  /// In a trace, an `arrival` takes no time, and marks when a rank reaches a collective or its host goes on.
  /// A `recorded_transfer` is communication that cannot be simulated.
  enum class Role : std::uint8_t { usual, arrival, recorded_transfer };
  Role role = Role::usual;
};

enum class Op { all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, reduce, send_recv };
inline constexpr std::array<std::string_view, 7> op_names{
    "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "reduce", "send_recv"};
inline std::string_view name_of(Op op) { return op_names.at(static_cast<std::size_t>(op)); }

inline bool has_root(Op op) { return op == Op::broadcast || op == Op::reduce; }
/// In an exchange, ranks send each other different data, and nothing is summed or copied to several.
inline bool is_exchange(Op op) { return op == Op::all_to_all || op == Op::send_recv; }

/// An all-to-all whose pairs must be listed one by one may have at most this many ranks.
inline constexpr std::size_t most_listed_ranks = 2048;

struct AlgorithmChoice {
  std::string name = "auto";
  Location at;
};

/// The real stacks move tokens to their experts and back by one of these kernels: DeepEP's two, or plain
/// stores and loads inside one NVLink domain.
enum class TokenKernel : std::uint8_t { low_latency, normal, one_sided };

struct Collective {
  GroupId group = 0;
  Op op = Op::all_reduce;
  /// As nccl-tests means it.
  Bytes size;
  AlgorithmChoice algorithm;
  /// Rings at once, or NCCL's thread blocks; 0 for as many as the links allow. The stack's own choice unless
  /// given.
  std::optional<std::size_t> channels;
  /// Of a pipeline; 0 for the best number by latency and rate.
  std::size_t chunks = 0;
  /// Ranks in each island of a two-level algorithm; 0 for the NVLink domains.
  std::size_t island_size = 0;
  std::size_t root = 0;
  /// Of an uneven all-to-all: the running total of what each rank sends to each, row by row.
  std::shared_ptr<const std::vector<Bytes>> matrix_totals;
  /// NCCL's own choice unless given.
  std::optional<Protocol> protocol;
  /// The group is this many like groups in a row, which all run it at once.
  std::size_t copies = 1;
  /// One after another.
  std::size_t repeats = 1;
  /// An all-to-all of tokens, which the real stacks run by kernels of their own.
  bool exchanges_tokens = false;
  TokenKernel token_kernel = TokenKernel::low_latency;
  /// If given, the real stacks send these sizes instead, because their kernel saves copies that the textbook
  /// makes. Only its operation and its sizes are read.
  std::shared_ptr<const Collective> with_fewer_copies;
  /// A collective from a `trace` costs no launch, since the trace has its host's time. One that was recorded
  /// as a `peer_kernel`, which is not NCCL's, runs as the vllm stack would run it.
  enum class Origin : std::uint8_t { workload, trace, peer_kernel };
  Origin origin = Origin::workload;

  const Collective& as_sent_under(Stack stack) const {
    return stack != Stack::ideal && with_fewer_copies ? *with_fewer_copies : *this;
  }
};

/// Raw data on the wire, with no software around it.
struct Transfer {
  /// Devices: the sender, any that it must pass, and the receiver.
  std::vector<std::size_t> stops;
  Bytes size;
  Location at;
  /// Whether the result gives its finish time.
  bool is_listed = true;

  /// The receiver asks for the data, piece by piece.
  struct Reads {
    Bytes size;
    /// The most that it has asked for and not yet got; 0 for no limit.
    std::size_t window = 0;
  };
  std::optional<Reads> reads;
  /// The sender offers payload no faster than this.
  std::optional<Rate> rate;
};

/// Says which way through the model a task of a training step or a pipeline works.
enum class Direction : std::uint8_t { none, forward, backward };

struct Task {
  std::string label;
  std::variant<Compute, Collective, Transfer, Pause> work;
  /// Earlier tasks that must end first.
  std::vector<TaskId> after;
  Seconds not_before;
  /// In a step: the label without its layer or micro-batch, its pipeline stage, and whether compute goes on
  /// beside it.
  std::string_view operation;
  std::size_t stage = 0;
  bool overlaps = false;
  /// The task stands for this many data-parallel replicas, which do not wait for each other in it. A replica
  /// waits only for its own part of an earlier task that has as many.
  std::size_t replicas = 1;
  /// If given, `not_before` counts from the end of this task, which must be among those that it waits for.
  std::optional<TaskId> counts_from;
  Direction direction = Direction::none;
  /// It starts this long after all else would let it.
  Seconds delay;

  /// Says whether this is the host's launching, which runs beside the GPU and does not use it.
  bool is_launching() const {
    const auto* pause = std::get_if<Pause>(&work);
    return pause != nullptr && (pause->launches || pause->launched_layers > 0);
  }
  bool is_arrival() const {
    const auto* pause = std::get_if<Pause>(&work);
    return pause != nullptr && pause->role == Pause::Role::arrival;
  }
};

struct MemoryUse {
  Bytes weights;
  Bytes kv_cache;
  Bytes workspace;
  Bytes capacity;

  Bytes activations;
  /// With the gradients.
  Bytes optimizer;
  /// If the KV cache has a memory of its own.
  std::optional<Bytes> kv_capacity;

  Bytes total() const { return weights + kv_cache + workspace + activations + optimizer; }
  std::array<std::pair<std::string_view, Bytes>, 5> parts() const {
    return {{{"weights", weights},
             {"KV cache", kv_cache},
             {"activations", activations},
             {"optimiser", optimizer},
             {"workspace", workspace}}};
  }
  bool fits() const {
    return kv_capacity ? total() - kv_cache <= capacity && kv_cache <= *kv_capacity : total() <= capacity;
  }
};

/// What is known of a model's step before it runs.
struct StepFacts {
  std::size_t gpus = 0;
  double tokens = 0;
  /// Without recomputation.
  Flops model_flops;
  /// Of all the GPUs.
  FlopRate peak;
  double parameters = 0;
  double active_parameters = 0;
  /// That fits in memory; for training, the largest micro-batch.
  std::size_t largest_batch = 0;
  bool trains = false;
  bool has_measured_times = false;
};

/// The first tasks of a program that repeats them, which show more than the whole would.
struct Excerpt {
  std::string name;
  TaskId last_task = 0;
};

struct Serving;
struct Replay;

/// One of several workloads that run at once: the tasks from the part before it up to `end`.
struct ProgramPart {
  std::string name;
  TaskId end = 0;
  /// It starts at this time, or if it waits for other workloads, when its `gate` ends.
  Seconds at;
  std::optional<TaskId> gate;
  /// If it is set, the part's tasks only stand for the steps that serve these requests.
  std::shared_ptr<const Serving> serving;
  /// If it is set, the part replays a trace.
  std::shared_ptr<const Replay> replay;
};

/// From `at` on, a link has this many working sub-links, at this share of its rate.
struct LinkEvent {
  Seconds at;
  std::size_t link = 0;
  std::size_t live = 0;
  double speed = 1;
};

/// From `at` on, a GPU computes at this share of its rates; at 0 it has failed.
struct GpuEvent {
  Seconds at;
  std::size_t device = 0;
  double speed = 1;
};

/// In order of time.
struct Events {
  std::vector<LinkEvent> links;
  std::vector<GpuEvent> gpus;

  /// The links as they stand before the first change with an outage, and after the last.
  struct Rewiring {
    Seconds outage;
    std::vector<LinkEvent> before;
    std::vector<LinkEvent> after;
  };
  std::optional<Rewiring> rewiring;

  /// An entry of the scenario slows these links or GPUs for a while, or at a speed of 0 takes the links down.
  struct Fault {
    std::vector<std::size_t> links;
    std::vector<std::size_t> gpus;
    double speed = 0;
    Seconds from;
    Seconds until;
    /// This argument of --set gives them the `eased_speed`, or halves the outage.
    std::string set;

    double eased_speed() const { return std::min(1.0, 2 * speed); }
  };
  std::vector<Fault> faults;
};

/// The work of one run, as plain data.
struct Program {
  std::string description;
  /// The devices of each group, in rank order.
  std::vector<std::vector<std::size_t>> groups;
  std::vector<Task> tasks;
  /// Of the fullest GPU, for a step of a model.
  std::optional<MemoryUse> memory;
  std::optional<Excerpt> excerpt;
  std::vector<std::string> warnings;
  std::vector<ProgramPart> parts;
  StepFacts facts;
  /// Of a GPU of each pipeline stage.
  std::vector<MemoryUse> stage_memory;
  /// If set, the run is of these requests, and the tasks are only one of their steps.
  std::shared_ptr<const Serving> serving;
  /// By group and place in it: the replica that the GPU belongs to. Only tasks with several replicas read it.
  std::vector<std::vector<std::uint32_t>> replicas_of_groups;
  /// Each is a sentence on what was assumed, chosen or approximated for a model.
  std::vector<std::string> notes;
  /// If it is set, the tasks replay a trace.
  std::shared_ptr<const Replay> replay;

  /// A program with no parts is one part without a name.
  std::vector<ProgramPart> all_parts() const {
    return parts.empty() ? std::vector{ProgramPart{.end = tasks.size(), .replay = replay}} : parts;
  }
};

}  // namespace icsim
