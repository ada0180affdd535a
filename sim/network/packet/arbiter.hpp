#pragma once

#include <memory_resource>
#include <utility>
#include <vector>

#include "icsim/network/packet/packet.hpp"

namespace icsim::packet {

/// The arbiter models how an output port chooses its next packet. Each virtual channel has a *round*, which
/// is the list of its queues that have a packet ready, and serves them round-robin. A queue may send up to
/// its quantum of packets in a turn, so backlogged queues share the packets in proportion to their quanta.
/// There are no priorities, and arbitration takes no time.
class Arbiter {
 public:
  Arbiter(std::size_t virtual_channels, std::pmr::memory_resource& memory)
      : later_(&memory), other_rounds_(virtual_channels - 1) {}

  /// Makes the queue join the back of its round at the time `ready`.
  void expect(Queue& queue, Picoseconds ready) {
    if (ready >= next_expected_) return expect_later({ready, ++arrivals_, &queue});
    if (first_expected_ != nullptr) expect_later({next_expected_, -++arrivals_, first_expected_});
    next_expected_ = ready;
    first_expected_ = &queue;
  }
  Picoseconds next_expected() const { return next_expected_; }
  void admit(Picoseconds now) {
    while (next_expected_ <= now) {
      join(*first_expected_);
      expect_next();
    }
  }
  void join(Queue& queue) {
    Round& round = round_of(queue.virtual_channel);
    queue.next = nullptr;
    queue.served = 0;
    (round.first == nullptr ? round.first : round.last->next) = &queue;
    round.last = &queue;
    ++ready_;
  }
  /// Puts back the queue that was just served, when it has another packet ready. It stays in front until it
  /// has used its quantum.
  void rejoin(Queue& queue) {
    Round& round = round_of(queue.virtual_channel);
    if (++queue.served == queue.quantum || round.first == nullptr) return join(queue);
    queue.next = std::exchange(round.first, &queue);
    ++ready_;
  }

  /// Gives the queue that is likeliest to be served next, or null if there is none.
  const Queue* likely_next() const {
    return first_round_.first != nullptr ? first_round_.first : first_expected_;
  }

  bool has_ready() const { return ready_ > 0; }
  Queue* next_in(std::size_t virtual_channel) const {
    return (virtual_channel == 0 ? first_round_ : other_rounds_[virtual_channel - 1]).first;
  }
  void take_turn(std::size_t virtual_channel) {
    Round& round = round_of(virtual_channel);
    round.first = round.first->next;
    --ready_;
  }

  void drop_if(const std::function<bool(const Queue&)>& is_spent) {
    ready_ = 0;
    for (std::size_t virtual_channel = 0; virtual_channel <= other_rounds_.size(); ++virtual_channel) {
      for (Queue* queue = std::exchange(round_of(virtual_channel).first, nullptr); queue != nullptr;) {
        Queue& each = *std::exchange(queue, queue->next);
        if (!is_spent(each)) join(each);
      }
    }
    std::erase_if(later_, [&](const Expected& expected) { return is_spent(*expected.queue); });
    std::make_heap(later_.begin(), later_.end());
    if (first_expected_ != nullptr && is_spent(*first_expected_)) expect_next();
  }

 private:
  struct Round {
    Queue* first = nullptr;
    Queue* last = nullptr;
  };
  struct Expected {
    Picoseconds ready;
    /// This number breaks ties. A queue that loses first place to a sooner one is still ahead of all the
    /// others, so it gets a negative number.
    std::int64_t arrival = 0;
    Queue* queue = nullptr;

    /// The order is reversed, so that the earliest entry is at the top of the heap.
    bool operator<(const Expected& other) const {
      return ready != other.ready ? ready > other.ready : arrival > other.arrival;
    }
  };

  Round& round_of(std::size_t virtual_channel) {
    return virtual_channel == 0 ? first_round_ : other_rounds_[virtual_channel - 1];
  }
  [[gnu::noinline]] void expect_later(const Expected& expected) {
    later_.push_back(expected);
    std::push_heap(later_.begin(), later_.end());
  }
  void expect_next() {
    next_expected_ = never;
    first_expected_ = nullptr;
    if (later_.empty()) return;
    next_expected_ = later_.front().ready;
    first_expected_ = later_.front().queue;
    std::pop_heap(later_.begin(), later_.end());
    later_.pop_back();
  }

  // Most ports expect one queue at a time and have one virtual channel, and so read nothing outside this
  // object.
  Picoseconds next_expected_ = never;
  Queue* first_expected_ = nullptr;
  std::size_t ready_ = 0;
  Round first_round_;
  /// This heap holds the expected queues after the first.
  std::pmr::vector<Expected> later_;
  std::int64_t arrivals_ = 0;
  std::vector<Round> other_rounds_;
};

}  // namespace icsim::packet
