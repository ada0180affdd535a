#include "icsim/network/packet/pause_buffer.hpp"

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/network/packet/port.hpp"
#include "icsim/platform/flow_control.hpp"

namespace icsim::packet {
namespace {

/// This is the sender's side of PFC. Its lanes have credit without limit, which only counts what is in flight
/// and brings back the roots of the waits.
class PauseControl final : public FlowControl {
 public:
  PauseControl(Port& port, const Channel& channel, PauseBuffer& buffer)
      : port_(port),
        buffer_(buffer),
        response_(channel.spec->pfc.response),
        states_(port.lane_count(), {{&port, &channel}}) {}

  bool may_send(Lane& lane, Bytes size, Picoseconds now) override {
    State& state = states_[port_.number_of(lane)];
    lane.has_credit({}, now);
    buffer_.advance(now);
    for (Ring<Picoseconds>& signals = state.input.signals; !signals.empty() && signals.front() <= now;
         signals.pop_front()) {
      state.is_paused = !state.is_paused;
      state.allowance = response_;
    }
    return !state.is_paused || size <= state.allowance;
  }
  void note_sent(Packet& packet, Bytes size, Picoseconds now) override {
    State& state = states_[port_.number_of(*packet.lane)];
    packet.lane->spend(size);
    if (state.is_paused) state.allowance -= size;
    buffer_.expect(state.input, size, now + port_.wire().latency);
  }
  void note_left(const Packet& packet, Bytes size, Picoseconds gone, const WaitCause& holdup) override {
    port_.note_credit(*packet.lane, size, gone, holdup);
    buffer_.expect(states_[port_.number_of(*packet.lane)].input, Bytes() - size, gone);
  }
  Picoseconds next_chance(Lane& lane) override {
    const Ring<Picoseconds>& signals = states_[port_.number_of(lane)].input.signals;
    return signals.empty() ? never : signals.front();
  }
  void finish() override { buffer_.advance(never - Picoseconds(1)); }

 private:
  struct State {
    PauseBuffer::Input input;
    /// `is_paused` says that a pause has reached the sender, which may then still start `allowance` bytes.
    bool is_paused = false;
    Bytes allowance;
  };

  Port& port_;
  PauseBuffer& buffer_;
  Bytes response_;
  std::vector<State> states_;
};

}  // namespace

std::unique_ptr<FlowControl> pause_control(Port& port, const Channel& channel, PauseBuffer& buffer) {
  return std::make_unique<PauseControl>(port, channel, buffer);
}

PauseBuffer::PauseBuffer(const Platform& platform, const Channel& first, Fabric& fabric)
    : EventHandler(Turn::early),
      platform_(platform),
      fabric_(fabric),
      free_(platform.device(first.to).buffer_pool),
      alpha_(platform.device(first.to).dynamic_threshold.value_or(usual_dynamic_threshold)) {}

void PauseBuffer::expect(Input& input, Bytes size, Picoseconds time) {
  changes_.push({time, size, &input, ++changes_so_far_});
  // A departure can resume a sender that has not yet heard of its pause, and is about to stop.
  if (paused_ > 0) fabric_.event_queue.wake(*this, time);
}

void PauseBuffer::advance(Picoseconds now) {
  for (; !changes_.empty() && changes_.top().time <= now; changes_.pop()) apply(changes_.top());
  if (paused_ > 0 && !changes_.empty()) fabric_.event_queue.wake(*this, changes_.top().time);
}

void PauseBuffer::apply(const Change& change) {
  Input& input = *change.input;
  const auto [xoff, xon] = input.channel->pause.value_or(PauseLevels());
  input.level += change.size;
  const Bytes above = std::max(Bytes(), input.level - xoff);
  const Bytes in_pool =
      std::min(above, input.in_pool + (input.is_paused || change.size < Bytes() ? Bytes() : free_));
  free_ -= in_pool - std::exchange(input.in_pool, in_pool);
  if (input.level - input.in_pool > input.channel->own_buffer().value_or(max_size)) overflow(input);
  const double shared = free_.real() * alpha_;
  const bool pauses = change.size > Bytes() && (input.level - xoff).real() > shared;
  const bool resumes = change.size < Bytes() && input.in_pool == above &&
                       ((input.level - xon).real() <= shared || input.level == Bytes());
  if (input.is_paused ? resumes : pauses) signal(input, change.time);
}

void PauseBuffer::signal(Input& input, Picoseconds time) {
  input.is_paused = !input.is_paused;
  input.is_paused ? ++paused_ : --paused_;
  const Picoseconds arrives = time + input.sender->wire().latency;
  input.signals.push_back(arrives, fabric_.memory);
  if (!input.is_paused) fabric_.event_queue.wake(*input.sender, arrives);
}

void PauseBuffer::overflow(const Input& input) const {
  throw Error(ExitStatus::cannot_finish,
              fmt::format("{}: {} would lose packets after a pause. {}.", overflow_words,
                          platform_.channel_name(input.sender->id()), describe_headroom(*input.channel)));
}

}  // namespace icsim::packet
