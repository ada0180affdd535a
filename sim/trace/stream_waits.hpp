// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/profile.hpp"

namespace icsim::trace {

/// A `cudaStreamWaitEvent` in a profile names no event. This tells what each of one thread's is for, by the
/// calls around it:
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
    /// The stream waits for these kernels, and for so many collectives.
    std::vector<Index> kernels;
    std::size_t collectives = 0;
    /// The last wait was a collective's own, or was for a kernel.
    bool is_last_explained = false;
  };
  /// Takes the waits that come before the next work on a stream, or before the host's wait for any.
  Taken take(std::optional<std::uint16_t> stream);

 private:
  struct Wait {
    bool is_nccls = false;
    std::optional<std::uint16_t> stream;
    /// Its event was recorded just before it, after this kernel on this stream.
    Index kernel = no_place;
    std::uint16_t kernel_stream = 0;
  };

  std::vector<Wait> waits_;
  Index last_node_ = no_place;
  TraceNode last_;
  /// The thread has made so many of these calls since its last launch, and the last recorded an event then.
  std::size_t calls_ = 0;
  std::optional<Seconds> recorded_at_;
  /// The calls since a collective's launch are Record and Wait, which ended then.
  std::optional<Seconds> may_be_nccls_;
};

}  // namespace icsim::trace
