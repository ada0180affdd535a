// This header is internal: it may change in any release.
#pragma once

#include <deque>
#include <map>

#include "icsim/trace/names.hpp"

namespace icsim::trace {

/// An event of the profiler lasts from `start` to `end`. Its correlation number ties the work of a GPU to the
/// host's call that launched it.
struct Timed {
  Seconds start;
  Seconds end;
  std::int64_t correlation = -1;
};

/// A GpuOperation is a kernel, a copy or a memset that ran on a GPU.
struct GpuOperation : Timed {
  Index name = 0;
  /// This is an index into the profile's `kernel_details`.
  Index details = no_place;
  /// This is an index into the profile's `host_calls`.
  Index launch = no_place;
  std::uint16_t stream = 0;
  TraceNode::Kind kind = TraceNode::Kind::kernel;
};

/// A HostCall is one call of the host to CUDA or HIP.
struct HostCall : Timed {
  enum class Kind : std::uint8_t {
    launch,
    graph_launch,
    copy,
    /// A stream is told to wait for an event. The host goes on.
    stream_wait,
    event_record,
    /// The host itself waits: for a stream, for an event, or for the whole GPU.
    stream_sync,
    event_sync,
    device_sync
  };
  Index thread = 0;
  Kind kind = Kind::launch;
};

/// This is what a kernel's arguments, or a host operator's, say of a call.
struct CallDetails {
  Call call;
  ProcessGroup group;
  /// This is the position of the peer or the root in its group, for a file that does not give its global
  /// rank.
  std::optional<std::size_t> peer_in_group;
};

/// A host operator that communicates, such as "nccl:all_reduce", encloses the launch of its kernel.
struct HostOperator : Timed {
  Index thread = 0;
  CallDetails details;
  /// The operator is a `record_param_comms`, of which each call has exactly one.
  bool is_record = false;
};

/// A profile keeps the few events of a profiler's file that a replay needs. Its lists are deques, which never
/// hold their elements twice while they grow.
struct Profile {
  std::deque<GpuOperation> operations;
  std::deque<HostCall> host_calls;
  std::vector<HostOperator> host_operators;
  std::deque<CallDetails> kernel_details;
  /// With `enable_cuda_sync_events`, the file says which stream each wait is on, by its correlation number.
  std::unordered_map<std::int64_t, std::uint16_t> waiting_streams;
  /// These are the groups that the file's header lists.
  std::vector<ProcessGroup> groups;
  NameTable names;
  /// This gives the GPU of each stream.
  std::vector<std::int64_t> stream_devices;
  /// PyTorch numbers its host operators one after another.
  std::deque<Index> operator_numbers;
};

/// Reads a file in one pass. What its header says of the rank goes into `rank`.
Profile read_profile(const ByteSource& source, RankTrace& rank);

/// A CallFinder works out which calls the profile's communication kernels carry out.
class CallFinder {
 public:
  CallFinder(Profile& profile, RankTrace& rank);

  /// Appends the calls of a kernel to the rank's. Kernels must come in the order of their launches.
  void add_calls(const GpuOperation& kernel);
  /// Says whether a host call was made inside an operator that communicates.
  bool is_inside_operator(const HostCall& call) const { return !operators_around(call).empty(); }
  /// Gives a group to each call that names none.
  void guess_groups();

 private:
  std::vector<const HostOperator*> operators_around(const HostCall& call) const;
  std::vector<CallDetails> batch_before(const HostCall& launch);
  ProcessGroup completed(ProcessGroup group) const;
  void add(CallDetails details, const GpuOperation& kernel);

  const Profile& profile_;
  RankTrace& rank_;
  /// This gives the time at which each thread last launched a communication kernel.
  std::map<Index, Seconds> last_launches_;
  struct Stream {
    /// Streams are numbered in the order of their first collectives, which is the same on all ranks.
    std::size_t number = 0;
    std::size_t group_size = 0;
    Index named_group = no_place;
    std::vector<std::size_t> calls_without_group;
  };
  std::map<std::uint16_t, Stream> streams_;
  std::size_t numbered_streams_ = 0;
};

/// Turns the profile's operations into the rank's nodes, and works out what each waited for.
void add_nodes(Profile& profile, RankTrace& rank);

}  // namespace icsim::trace
