#include "icsim/trace/stream_waits.hpp"

#include <utility>

namespace icsim::trace {
namespace {

/// Two calls of one function of PyTorch or NCCL follow each other within this time.
constexpr Seconds in_a_row{15e-6};

}  // namespace

void StreamWaits::note_launch(Index node, const TraceNode& launched) {
  last_node_ = node;
  last_ = launched;
  calls_ = 0;
  recorded_at_.reset();
  may_be_nccls_.reset();
}

void StreamWaits::note_record(const HostCall& call) {
  if (const std::optional<Seconds> wait = std::exchange(may_be_nccls_, {});
      wait && !waits_.empty() && call.start - *wait < in_a_row)
    waits_.back().is_nccls = true;
  recorded_at_ = call.end;
  ++calls_;
}

void StreamWaits::note_wait(const HostCall& call, bool is_inside_operator,
                            std::optional<std::uint16_t> stream) {
  constexpr std::size_t most_pending = 256;
  const std::optional<Seconds> record = std::exchange(recorded_at_, {});
  const bool follows_record = record && call.start - *record < in_a_row && last_node_ != no_place;
  const bool follows_collective = last_.kind == TraceNode::Kind::communication;
  may_be_nccls_ =
      ++calls_ == 2 && follows_record && follows_collective ? std::optional(call.end) : std::nullopt;
  if (waits_.size() == most_pending) waits_.erase(waits_.begin());
  waits_.push_back({is_inside_operator, stream, follows_record && !follows_collective ? last_node_ : no_place,
                    last_.stream});
}

StreamWaits::Taken StreamWaits::take(std::optional<std::uint16_t> stream) {
  Taken taken;
  std::erase_if(waits_, [&](const Wait& wait) {
    if (!wait.is_nccls && stream && wait.stream && wait.stream != stream) return false;
    const bool is_for_kernel = wait.kernel != no_place && stream && wait.kernel_stream != stream;
    if (is_for_kernel && !wait.is_nccls) taken.kernels.push_back(wait.kernel);
    taken.is_last_explained = wait.is_nccls || is_for_kernel;
    taken.collectives += taken.is_last_explained ? 0 : 1;
    return true;
  });
  return taken;
}

}  // namespace icsim::trace
