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
/// A GroupId is an index into Program::groups.
using GroupId = std::size_t;

enum class ComputeKind { gemm, attention, other };
enum class Precision { bits16, bits8, bits4 };
inline unsigned bits_of(Precision precision) { return 16U >> static_cast<unsigned>(precision); }

/// A Compute is an operator, such as a matrix product, that every GPU of a group runs. Its figures are for
/// one GPU. The model of its time is in engine/roofline.hpp.
struct Compute {
  GroupId group = 0;
  ComputeKind kind = ComputeKind::other;
  Flops flops;
  Bytes bytes;
  Precision precision = Precision::bits16;
  /// This much of `bytes` is KV cache.
  Bytes kv_bytes;

  /// The real stacks also pay for these, which the textbook leaves out: kernels, the bytes of activations,
  /// the FLOPs of idle tiles, and the host's work for each sequence.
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
  /// If the GPUs differ, this gives the work that each GPU of the group does on top of the figures above.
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
  /// The `time` was recorded in a trace, beside the job's other work, so that work slows it no further.
  bool is_recorded = false;
  /// The operators of a group that have the same queue run one at a time, in the order in which they become
  /// ready.
  std::optional<std::uint16_t> queue;
};

/// A pause takes a fixed time: one that the user has measured, or one that a host needs to launch kernels.
struct Pause {
  GroupId group = 0;
  Seconds time;
  bool is_communication = true;
  /// The host launches this many forward passes of layers with experts. That takes no time under the ideal
  /// stack or in a CUDA graph.
  double launched_layers = 0;
  /// If this is set, `time` also counts as the host's launching.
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
  /// The size is defined as in nccl-tests.
  Bytes size;
  AlgorithmChoice algorithm;
  /// This is the number of rings that run at once, or of NCCL channels (thread blocks). A value of 0 asks for
  /// as many as the links allow. The stack chooses if none is given.
  std::optional<std::size_t> channels;
  /// A pipelined algorithm cuts the data into this many chunks. At 0, latency and rate decide the best
  /// number.
  std::size_t chunks = 0;
  /// A two-level algorithm groups the ranks into *islands* of this size. At 0, each NVLink domain is an
  /// island.
  std::size_t island_size = 0;
  std::size_t root = 0;
  /// An uneven all-to-all has a matrix of what each rank sends to each. These are its running totals, row by
  /// row.
  std::shared_ptr<const std::vector<Bytes>> matrix_totals;
  /// NCCL chooses the protocol if none is given.
  std::optional<Protocol> protocol;
  /// The group consists of this many like groups in a row, which all run the collective at once.
  std::size_t copies = 1;
  /// The collective runs this many times, one after another.
  std::size_t repeats = 1;
  /// The collective is an all-to-all of tokens, which the real stacks run by kernels of their own.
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

/// A transfer puts raw data on the wire, with no software around it.
struct Transfer {
  /// These devices are the sender, any that the data must pass, and the receiver.
  std::vector<std::size_t> stops;
  Bytes size;
  Location at;
  /// The result lists the transfer's finish time if this is set.
  bool is_listed = true;

  /// With reads, the receiver asks for the data in pieces of `size`.
  struct Reads {
    Bytes size;
    /// At most this many reads are outstanding at a time. A value of 0 sets no limit.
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
  /// These earlier tasks must end first.
  std::vector<TaskId> after;
  Seconds not_before;
  /// A task of a model's step has these three: its label without the layer or micro-batch, its pipeline
  /// stage, and whether compute goes on beside it.
  std::string_view operation;
  std::size_t stage = 0;
  bool overlaps = false;
  /// The task stands for this many data-parallel replicas, which do not wait for each other in it. A replica
  /// waits only for its own part of an earlier task that has as many.
  std::size_t replicas = 1;
  /// If given, `not_before` counts from the end of this task, which must be among those that it waits for.
  std::optional<TaskId> counts_from;
  Direction direction = Direction::none;
  /// The task starts this long after everything else would let it.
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
  /// This includes the gradients.
  Bytes optimizer;
  /// This is set if the KV cache has a memory of its own.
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

/// These facts about a model's step are known before it runs.
struct StepFacts {
  std::size_t gpus = 0;
  double tokens = 0;
  /// This leaves out recomputation.
  Flops model_flops;
  /// This is the sum over all the GPUs.
  FlopRate peak;
  double parameters = 0;
  double active_parameters = 0;
  /// This is the largest batch that fits in memory, or in training the largest micro-batch.
  std::size_t largest_batch = 0;
  bool trains = false;
  bool has_measured_times = false;
};

/// An excerpt is the first tasks of a program that repeats them. A view of those shows more detail than one
/// of the whole run.
struct Excerpt {
  std::string name;
  TaskId last_task = 0;
};

struct Serving;
struct Replay;

/// A part is one of several workloads that run at once. Its tasks go from the previous part's `end` up to its
/// own.
struct ProgramPart {
  std::string name;
  TaskId end = 0;
  /// The part starts at this time, or when its `gate` task ends if it waits for other workloads.
  Seconds at;
  std::optional<TaskId> gate;
  /// If this is set, the part's tasks only stand in for the steps that serve these requests.
  std::shared_ptr<const Serving> serving;
  /// If this is set, the part replays a trace.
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

/// These are the changes to links and GPUs during a run. Each list is in order of time.
struct Events {
  std::vector<LinkEvent> links;
  std::vector<GpuEvent> gpus;

  /// A rewiring holds the links as they stand before the first change that has an outage, and after the last.
  struct Rewiring {
    Seconds outage;
    std::vector<LinkEvent> before;
    std::vector<LinkEvent> after;
  };
  std::optional<Rewiring> rewiring;

  /// A fault is an entry of the scenario that slows these links or GPUs for a while. At a speed of 0 it takes
  /// the links down.
  struct Fault {
    std::vector<std::size_t> links;
    std::vector<std::size_t> gpus;
    double speed = 0;
    Seconds from;
    Seconds until;
    /// This argument of --set gives the links or GPUs the `eased_speed`, or halves the outage.
    std::string set;

    double eased_speed() const { return std::min(1.0, 2 * speed); }
  };
  std::vector<Fault> faults;
};

/// A program is the work of one run, as plain data: a graph of tasks that compute, communicate or pause.
struct Program {
  std::string description;
  /// These are the devices of each group, in rank order.
  std::vector<std::vector<std::size_t>> groups;
  std::vector<Task> tasks;
  /// A step of a model has this, which is the memory use of its fullest GPU.
  std::optional<MemoryUse> memory;
  std::optional<Excerpt> excerpt;
  std::vector<std::string> warnings;
  std::vector<ProgramPart> parts;
  StepFacts facts;
  /// This is the memory use of one GPU of each pipeline stage.
  std::vector<MemoryUse> stage_memory;
  /// If this is set, the run serves these requests, and the tasks are only one of their steps.
  std::shared_ptr<const Serving> serving;
  /// This gives the replica of each GPU, indexed by group and then by the GPU's position in the group. Only
  /// tasks with several replicas read it.
  std::vector<std::vector<std::uint32_t>> replicas_of_groups;
  /// Each note is a sentence on what was assumed, chosen or approximated for a model.
  std::vector<std::string> notes;
  /// If this is set, the tasks replay a trace.
  std::shared_ptr<const Replay> replay;

  /// Gives the parts. A program that has none counts as one part without a name.
  std::vector<ProgramPart> all_parts() const {
    return parts.empty() ? std::vector{ProgramPart{.end = tasks.size(), .replay = replay}} : parts;
  }
};

}  // namespace icsim
