#pragma once

#include <memory_resource>
#include <utility>
#include <vector>

#include "icsim/network/packet/packet.hpp"

namespace icsim::packet {

/// Whose turn it is at a port: round-robin over the queues that have a packet ready, by virtual channel.
class Arbiter {
 public:
  Arbiter(std::size_t virtual_channels, std::pmr::memory_resource& memory)
      : rounds_(virtual_channels, &memory), expected_(&memory) {
    expected_.reserve(4);
  }

  /// The queue joins the back of the round at `ready`.
  void expect(Queue& queue, Picoseconds ready) {
    expected_.push_back({ready, arrivals_++, &queue});
    std::push_heap(expected_.begin(), expected_.end());
    next_expected_ = std::min(next_expected_, ready);
  }
  Picoseconds next_expected() const { return next_expected_; }
  void admit(Picoseconds now) {
    while (next_expected_ <= now) {
      join(*expected_.front().queue);
      std::pop_heap(expected_.begin(), expected_.end());
      expected_.pop_back();
      next_expected_ = expected_.empty() ? never : expected_.front().ready;
    }
  }
  void join(Queue& queue) {
    Round& round = rounds_[queue.virtual_channel];
    queue.next = nullptr;
    queue.served = 0;
    (round.first == nullptr ? round.first : round.last->next) = &queue;
    round.last = &queue;
    ++ready_;
  }
  /// For the queue that was just served, if it has another packet ready.
  void rejoin(Queue& queue) {
    Round& round = rounds_[queue.virtual_channel];
    if (++queue.served == queue.quantum || round.first == nullptr) return join(queue);
    queue.next = std::exchange(round.first, &queue);
    ++ready_;
  }

  /// The queue that is likeliest to be served next; null if there is none.
  const Queue* likely_next() const {
    return rounds_.front().first != nullptr ? rounds_.front().first
           : expected_.empty()              ? nullptr
                                            : expected_.front().queue;
  }

  bool has_ready() const { return ready_ > 0; }
  Queue* next_in(std::size_t virtual_channel) const { return rounds_[virtual_channel].first; }
  void take_turn(std::size_t virtual_channel) {
    rounds_[virtual_channel].first = rounds_[virtual_channel].first->next;
    --ready_;
  }

  void drop_if(const std::function<bool(const Queue&)>& is_spent) {
    ready_ = 0;
    for (Round& round : rounds_) {
      for (Queue* queue = std::exchange(round.first, nullptr); queue != nullptr;) {
        Queue& each = *std::exchange(queue, queue->next);
        if (!is_spent(each)) join(each);
      }
    }
    std::erase_if(expected_, [&](const Expected& expected) { return is_spent(*expected.queue); });
    std::make_heap(expected_.begin(), expected_.end());
    next_expected_ = expected_.empty() ? never : expected_.front().ready;
  }

 private:
  struct Round {
    Queue* first = nullptr;
    Queue* last = nullptr;
  };
  struct Expected {
    Picoseconds ready;
    std::uint64_t arrival = 0;
    Queue* queue = nullptr;

    /// The earliest is the top of the heap.
    bool operator<(const Expected& other) const {
      return ready != other.ready ? ready > other.ready : arrival > other.arrival;
    }
  };

  Picoseconds next_expected_ = never;
  std::size_t ready_ = 0;
  std::uint64_t arrivals_ = 0;
  std::pmr::vector<Round> rounds_;
  std::pmr::vector<Expected> expected_;
};

}  // namespace icsim::packet
