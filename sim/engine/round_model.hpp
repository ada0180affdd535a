// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/layout.hpp"
#include "icsim/engine/run_context.hpp"

namespace icsim {

/// This says where a round's time went. It is gathered from the arrivals of the round's messages, in any
/// order.
struct RoundTimes {
  /// This sums up the messages of one replica, or of several, by the slowest of them.
  struct Slowest {
    /// This is the time of the message that arrived last.
    TimeSplit last;
    /// The round would have taken this long if no message had stalled.
    Seconds without_stalls;
    Harm harm;
    /// The last message stalled longest on this link.
    std::size_t stalled_link = no_index;

    Seconds duration() const { return last.total(); }
    /// Gives the round's time by activity. It counts as stalls only what their absence would give back, since
    /// another message may then be the last.
    TimeSplit critical() const;
    void take_in(const Slowest& other);
  };

  /// This is indexed by the replica's position in the cohort.
  std::vector<Slowest> by_replica;
  /// For each GPU that the timeline shows, or the first of its class, this is the latest message that it sent
  /// or received.
  std::map<DeviceId, TimeSplit> by_gpu;
  /// Like messages moved together as *lumps*, which do not tell replicas apart well enough to let them fall
  /// out of step.
  bool is_lumped = false;
};

/// Gives how much longer than the quickest replica another may take over a round, and still stay in step with
/// it.
inline Seconds slack_of(Seconds quickest) { return std::max(quickest * 0.01, Seconds(1e-6)); }

/// A ranking describes the ranks that run a collective: one or more copies of its group, side by side.
struct Ranking {
  const Team& team;
  std::size_t replicas = 1;
  /// These two are indexed by rank. An *island* is the ranks that share an NVLink domain.
  std::vector<std::size_t> island_of;
  std::vector<bool> is_drawn;
  /// Unless this is null, each round is a sample that stands for rounds between other ranks, and its counters
  /// are averaged over these classes of like channels.
  const Bundles* averages_over = nullptr;
  /// This is the value of StreamPlan::connections.
  std::size_t connections = 1;
};

/// Holds the messages of a round, and the GPUs that they go between.
class RoundMessages {
 public:
  RoundMessages(const Ranking& ranking, Messages messages);

  const Ranking& ranking() const { return ranking_; }
  const Messages& all() const { return messages_; }
  Address address_of(std::size_t index) const;
  std::uint32_t replica_of(std::size_t index) const { return replicas_[index]; }
  /// Gives the number of messages of each replica.
  const std::vector<std::size_t>& by_replica() const { return by_replica_; }
  /// Says whether the timeline shows a GPU of the message.
  bool is_drawn(std::size_t index) const { return is_drawn_[index]; }
  /// Gives the number of real messages that the round stands for.
  std::size_t represented() const { return represented_; }

 private:
  const Ranking& ranking_;
  Messages messages_;
  std::vector<std::uint32_t> replicas_;
  std::vector<std::size_t> by_replica_;
  std::vector<bool> is_drawn_;
  std::size_t represented_ = 0;
  /// These are the GPUs of each group that a tree spans.
  std::map<const Ranks*, std::vector<DeviceId>> groups_;
};

/// A pace says when and how fast a real stack offers a message to the network.
struct Pace {
  /// The round moves this much of the message.
  Bytes size;
  /// The message sets out `delay` after its route's software overhead, and its sender takes at least
  /// `sending` over it.
  Seconds delay;
  Seconds sending;
  /// This much of the message's unhindered time does not grow with the bytes.
  Seconds latency;

  std::optional<Rate> cap() const {
    return size > Bytes() && sending > Seconds() ? std::optional(size / sending) : std::nullopt;
  }
};

/// Models one round of a collective on its GPUs. Each message becomes a stream, which sets out after its
/// route's software overhead and its pace's delay, and is capped at size / sending. The round ends with the
/// last arrival. Streams do not wait for each other here: ChainModel adds that.
///
/// A round can be sent through the run's network. It can also be solved *alone*, on idle links, and that
/// solution can then be *committed*, which adds it to the links' counters without moving anything.
class RoundModel {
 public:
  /// `paces` is empty under the ideal stack.
  RoundModel(const RunContext& context, const RoundMessages& messages, std::vector<Pace> paces)
      : context_(context), messages_(messages), paces_(std::move(paces)) {}
  RoundModel(const RoundModel&) = delete;
  RoundModel& operator=(const RoundModel&) = delete;
  virtual ~RoundModel() = default;

  const RoundMessages& messages() const { return messages_; }
  RoundTimes no_times() const { return {std::vector<RoundTimes::Slowest>(messages_.ranking().replicas)}; }
  /// Counts a message that took `elapsed` over `route`.
  void count(std::size_t index, Seconds elapsed, const Delivery& delivery, const Route& route,
             RoundTimes& times) const;

  struct Sending {
    /// The start lies in the past if a reservation has kept the round's links free since then.
    Seconds start;
    TaskId task = 0;
    /// This is called for each message when its last byte has arrived.
    std::function<void(std::size_t index, const Delivery&, const Route&)> on_delivery;
    /// Gives how many times as long a copy takes now, beside the GPUs' operators.
    std::function<double()> slowdown;
    /// This is called in place of `on_delivery` for a class of like messages that have moved as one.
    std::function<void(std::span<const std::size_t> indices, const Delivery&, const Route&)>
        on_class_delivery;
  };
  virtual void send(Sending sending);

  // Gives the round's streams. They and all that follows depend on the links' health, and are worked out
  // again after an event.

  const std::shared_ptr<components::Batch>& batch();
  /// Gives all that the round uses of the network, in order.
  const std::vector<components::Resource>& resources();
  const std::shared_ptr<const Partition::Cells>& cells();

  struct Alone {
    /// A commit is a solution that runs `count` times, one `period` apart, from `offset` into the round.
    struct Commit {
      std::shared_ptr<components::SolvedBatch> solved;
      Seconds offset;
      Seconds period;
      std::size_t count = 1;
    };
    std::vector<Commit> commits;
    /// From this time on, the links are as if they had been idle.
    Seconds quiet;
    RoundTimes times;
    RoundTimes::Slowest slowest;
    /// Unless this is null, it holds the payload by which the commits fall short of the round's.
    std::shared_ptr<components::SolvedBatch> correction;
    bool has_run = false;
  };
  /// Gives the round's solution on idle links. It gives null if the round cannot be committed, because it
  /// cannot finish or its replicas fall out of step.
  virtual Alone* alone();

 protected:
  const RunContext& context() const { return context_; }
  /// Solves the round alone, if it can finish.
  virtual std::optional<Alone> solve();
  void forget_solution() { routed_.is_solved = false; }

 private:
  struct Routed {
    std::size_t version = no_index;
    std::shared_ptr<components::Batch> batch;
    std::shared_ptr<const Partition::Cells> cells;
    bool is_solved = false;
    std::optional<Alone> alone;
  };

  Bytes size_of(std::size_t index) const {
    return paces_.empty() ? messages_.all()[index].piece.size : paces_[index].size;
  }
  Seconds delay_of(std::size_t index) const;
  Routed& routed();
  components::Batch route() const;
  void keep(Alone alone);

  const RunContext& context_;
  const RoundMessages& messages_;
  std::vector<Pace> paces_;
  Routed routed_;
};

}  // namespace icsim
