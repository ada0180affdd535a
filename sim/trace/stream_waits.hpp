// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/profile.hpp"

namespace icsim::trace {

/// StreamWaits infers what each `cudaStreamWaitEvent` of one thread waits for, since a profile does not name
/// the event. It goes by the calls around the wait:
///
///   a kernel, Record, Wait, a launch on another stream   that stream waits for the kernel
///   a collective, Record, Wait, Record                   NCCL orders its own streams, which holds up nothing
///   any other Wait outside a collective's operator       the job waits for a collective
class StreamWaits {
 public:
  void note_launch(Index node, const TraceNode& launched);
  void note_record(const HostCall& call);
  /// `stream` is the one that waits, if the file says so.
  void note_wait(const HostCall& call, bool is_inside_operator, std::optional<std::uint16_t> stream);

  bool empty() const { return waits_.empty(); }

  struct Taken {
    /// The stream waits for these kernels, and for this many collectives.
    std::vector<Index> kernels;
    std::size_t collectives = 0;
    /// The last wait was a collective's own, or was for a kernel.
    bool is_last_explained = false;
  };
  /// Takes the waits that come before the next work on a stream. Without a stream, it takes those that come
  /// before the host's own wait.
  Taken take(std::optional<std::uint16_t> stream);

 private:
  struct Wait {
    bool is_nccls = false;
    std::optional<std::uint16_t> stream;
    /// The wait's event was recorded just before the wait, after this kernel on this stream.
    Index kernel = no_place;
    std::uint16_t kernel_stream = 0;
  };

  std::vector<Wait> waits_;
  Index last_node_ = no_place;
  TraceNode last_;
  /// The thread has made `calls_` records and waits since its last launch. If the last was a record,
  /// `recorded_at_` is its time.
  std::size_t calls_ = 0;
  std::optional<Seconds> recorded_at_;
  /// This is set if the only calls since a collective's launch are a Record and a Wait. It is the time at
  /// which they ended.
  std::optional<Seconds> may_be_nccls_;
};

}  // namespace icsim::trace
