#include "icsim/network/packet/port.hpp"

namespace icsim::packet {
namespace {

class PooledCredit final : public FlowControl {
 public:
  PooledCredit(Port& port, SharedPool& pool) : port_(port), pool_(pool) {}

  bool may_send(Lane& lane, Bytes size, Picoseconds now) override {
    return lane.has_credit(size, now) || pool_.can_lend(lane, size, now);
  }
  void note_sent(Packet& packet, Bytes size, Picoseconds now) override {
    Lane& lane = *packet.lane;
    packet.is_on_loan = !lane.has_credit(size, now);
    pool_.lend(lane, packet.is_on_loan ? size : Bytes());
    lane.spend(packet.is_on_loan ? Bytes() : size);
  }
  void note_left(const Packet& packet, Bytes size, Picoseconds gone, const WaitCause& holdup) override {
    if (!packet.is_on_loan) return port_.return_credit(*packet.lane, size, gone, holdup);
    pool_.send_back(*packet.lane, size, gone + port_.wire().credit_return, holdup);
  }
  Picoseconds next_chance(Lane& lane) override {
    pool_.wake_on_return(port_);
    return lane.next_credit();
  }
  /// A lane that still wants some of the pool says so again at its next try.
  void end_stall(Lane& lane) override { pool_.lend(lane, {}); }
  void finish() override { pool_.collect(never); }

 private:
  Port& port_;
  SharedPool& pool_;
};

/// This models a receiver that returns credit in batches. The buffer holds at least a batch and one packet
/// more, so an incomplete batch can wait for the next packets without stopping the sender.
class BatchedCredit final : public FlowControl {
 public:
  BatchedCredit(Port& port, Bytes batch) : port_(port), batch_(batch), states_(port.lane_count()) {}

  bool may_send(Lane& lane, Bytes size, Picoseconds now) override { return lane.has_credit(size, now); }
  void note_sent(Packet& packet, Bytes size, Picoseconds /*now*/) override { packet.lane->spend(size); }
  void note_left(const Packet& packet, Bytes size, Picoseconds gone, const WaitCause& holdup) override {
    State& state = states_[port_.number_of(*packet.lane)];
    state.held += size;
    state.last_gone = std::max(state.last_gone, gone);
    state.holdup = holdup;
    if (state.held >= batch_) return_held(*packet.lane, state);
  }
  void finish() override {
    for (std::size_t i = 0; i < states_.size(); ++i) return_held(port_.lane_at(i), states_[i]);
  }

 private:
  struct State {
    /// The receiver has not yet returned this credit.
    Bytes held;
    Picoseconds last_gone;
    WaitCause holdup;
  };

  void return_held(Lane& lane, State& state) {
    if (state.held > Bytes())
      port_.return_credit(lane, std::exchange(state.held, {}), state.last_gone, state.holdup);
  }

  Port& port_;
  Bytes batch_;
  std::vector<State> states_;
};

}  // namespace

std::unique_ptr<FlowControl> pooled_credit(Port& port, SharedPool& pool) {
  return std::make_unique<PooledCredit>(port, pool);
}

std::unique_ptr<FlowControl> batched_credit(Port& port, Bytes batch) {
  return std::make_unique<BatchedCredit>(port, batch);
}

}  // namespace icsim::packet
