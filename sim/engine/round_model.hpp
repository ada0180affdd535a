// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/layout.hpp"
#include "icsim/engine/run_context.hpp"

namespace icsim {

/// Where a round's time went, from the arrivals of its messages in any order.
struct RoundTimes {
  /// What the messages of one replica, or of several, came to.
  struct Slowest {
    /// This is of the message that arrived last.
    TimeSplit last;
    /// The round would have taken this long if no message had stalled.
    Seconds without_stalls;
    Harm harm;
    /// The last message stalled longest on this link.
    std::size_t stalled_link = no_index;

    Seconds duration() const { return last.total(); }
    /// Counts as stalls only what their absence would give back, since another message may then be the last.
    TimeSplit critical() const;
    void take_in(const Slowest& other);
  };

  /// By position in the cohort.
  std::vector<Slowest> by_replica;
  /// For each GPU that the timeline shows, or the first of its class, this is the latest message that it sent
  /// or received.
  std::map<DeviceId, TimeSplit> by_gpu;
  /// Lumps do not tell replicas apart well enough to let them fall out of step.
  bool is_lumped = false;
};

/// Replicas whose round takes less than this much longer than the quickest's stay in step with it.
inline Seconds slack_of(Seconds quickest) { return std::max(quickest * 0.01, Seconds(1e-6)); }

/// The ranks that run a collective: one or more copies of its group, side by side.
struct Ranking {
  const Team& team;
  std::size_t replicas = 1;
  /// By rank.
  std::vector<std::size_t> island_of;
  std::vector<bool> is_drawn;
  /// If it is not null, each round stands for others between other ranks, and counts alike for like channels.
  const Bundles* averages_over = nullptr;
  /// This is as in StreamPlan.
  std::size_t connections = 1;
};

/// The messages of a round, and the GPUs that they go between.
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
  /// Gives the number of messages that it stands for.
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

/// How a real stack offers a message.
struct Pace {
  /// The round moves this much of the message.
  Bytes size;
  /// It sets out this long after its route's software overhead, and its sender takes at least this long over
  /// it.
  Seconds delay;
  Seconds sending;
  /// This much of its unhindered time does not grow with the bytes.
  Seconds latency;

  std::optional<Rate> cap() const {
    return size > Bytes() && sending > Seconds() ? std::optional(size / sending) : std::nullopt;
  }
};

/// One round of a collective on its GPUs, and what the network does with it alone.
class RoundModel {
 public:
  /// The ideal stack has no paces.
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
    /// It lies in the past if a reservation has kept the round's links free since then.
    Seconds start;
    TaskId task = 0;
    /// Is called for each message when its last byte has arrived.
    std::function<void(std::size_t index, const Delivery&, const Route&)> on_delivery;
    /// Gives how many times as long a copy takes now, beside the GPUs' operators.
    std::function<double()> slowdown;
    /// Is called in place of `on_delivery` for a class of like messages that have moved as one.
    std::function<void(std::span<const std::size_t> indices, const Delivery&, const Route&)>
        on_class_delivery;
  };
  virtual void send(Sending sending);

  // What follows depends on the links' health, and is worked out again after an event.

  const std::shared_ptr<components::Batch>& batch();
  /// Gives all that the round uses of the network, in order.
  const std::vector<components::Resource>& resources();
  const std::shared_ptr<const Partition::Cells>& cells();

  struct Alone {
    /// A solution that runs `count` times, one `period` apart, from `offset` into the round.
    struct Commit {
      std::shared_ptr<components::SolvedBatch> solved;
      Seconds offset;
      Seconds period;
      std::size_t count = 1;
    };
    std::vector<Commit> commits;
    /// From then on the links are as if they had been idle.
    Seconds quiet;
    RoundTimes times;
    RoundTimes::Slowest slowest;
    /// If it is not null, it has the payload that the commits have too little.
    std::shared_ptr<components::SolvedBatch> correction;
    bool has_run = false;
  };
  /// Gives null if the round cannot be committed: it cannot finish, or its replicas fall out of step.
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
