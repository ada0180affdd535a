#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "icsim/network/packet/packet.hpp"
#include "icsim/network/packet/ring.hpp"

namespace icsim::packet {

/// Whose turn it is at a port: round-robin over the queues that have a packet ready, by virtual channel.
class Arbiter {
 public:
  explicit Arbiter(std::size_t virtual_channels) : turns_(virtual_channels) {}

  /// The queue joins the back of the round at `ready`.
  void expect(Queue& queue, Picoseconds ready) { expected_.push({ready, arrivals_++, &queue}); }
  Picoseconds next_expected() const { return expected_.empty() ? never : expected_.top().ready; }
  void admit(Picoseconds now) {
    for (; next_expected() <= now; expected_.pop()) join(*expected_.top().queue);
  }
  void join(Queue& queue) {
    turns_[queue.virtual_channel].push_back(&queue);
    ++ready_;
  }

  bool has_ready() const { return ready_ > 0; }
  Queue* next_in(std::size_t virtual_channel) const {
    return turns_[virtual_channel].empty() ? nullptr : turns_[virtual_channel].front();
  }
  void take_turn(std::size_t virtual_channel) {
    turns_[virtual_channel].pop_front();
    --ready_;
  }

  void drop_if(const std::function<bool(const Queue&)>& is_spent) {
    for (Ring<Queue*>& turns : turns_) {
      for (std::size_t left = turns.size(); left > 0; --left) {
        Queue* queue = turns.front();
        take_turn(queue->virtual_channel);
        if (!is_spent(*queue)) join(*queue);
      }
    }
    for (auto all = std::exchange(expected_, {}); !all.empty(); all.pop()) {
      if (!is_spent(*all.top().queue)) expected_.push(all.top());
    }
  }

 private:
  struct Expected {
    Picoseconds ready;
    std::uint64_t arrival = 0;
    Queue* queue = nullptr;

    bool operator>(const Expected& other) const {
      return ready != other.ready ? ready > other.ready : arrival > other.arrival;
    }
  };

  std::priority_queue<Expected, std::vector<Expected>, std::greater<>> expected_;
  std::uint64_t arrivals_ = 0;
  std::vector<Ring<Queue*>> turns_;
  std::size_t ready_ = 0;
};

}  // namespace icsim::packet
