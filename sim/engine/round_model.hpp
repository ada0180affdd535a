// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/layout.hpp"
#include "icsim/engine/run_context.hpp"

namespace icsim {

/// Where a round's time went, from the arrivals of its messages in any order.
struct RoundTimes {
  /// What the messages of one replica, or of several, came to.
  struct Slowest {
    TimeSplit critical;
    /// These are of the slowest message inside an island and between islands, less its α.
    Seconds local;
    Seconds network;
    Harm harm;

    Seconds duration() const { return critical.total(); }
    WireTimes wire_times() const { return {duration(), local, network}; }
    void take_in(const Slowest& other);
  };

  /// By position in the cohort.
  std::vector<Slowest> by_replica;
  /// For each GPU that the timeline shows, this is the latest message that it sent or received.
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
};

/// One round of a collective on its GPUs, and what the network does with it alone.
class RoundModel {
 public:
  RoundModel(const RunContext& context, const Ranking& ranking, Messages messages);

  const Messages& messages() const { return messages_; }
  Address address_of(std::size_t index) const;
  std::uint32_t replica_of(std::size_t index) const {
    return ranking_.team.replica_places[messages_[index].from];
  }
  RoundTimes no_times() const { return {std::vector<RoundTimes::Slowest>(ranking_.replicas)}; }
  /// Counts a message that took `elapsed` over `route`.
  void count(std::size_t index, Seconds elapsed, const Delivery& delivery, const Route& route,
             RoundTimes& times) const;

  // What follows depends on the links' health, and is worked out again after an event.

  const std::shared_ptr<components::Batch>& batch();
  /// Gives all that the round uses of the network, in order.
  const std::vector<components::Resource>& resources();
  const std::shared_ptr<const Partition::Cells>& cells();

  struct Alone {
    std::shared_ptr<components::SolvedBatch> solved;
    RoundTimes times;
    RoundTimes::Slowest slowest;
    /// A fold has this much payload too little on these channels.
    std::map<ChannelId, Bytes> corrections;
    bool has_run = false;
  };
  /// Gives null if the round cannot be booked: it cannot finish, or its replicas fall out of step.
  Alone* alone();

 private:
  struct Routed {
    std::size_t version = no_index;
    std::shared_ptr<components::Batch> batch;
    bool has_tried_fold = false;
    std::vector<components::Resource> folded_resources;
    std::shared_ptr<const Partition::Cells> cells;
    bool is_solved = false;
    std::optional<Alone> alone;
  };

  Routed& routed();
  components::Batch route(std::size_t count) const;
  void try_fold();
  void keep(Alone alone);

  const RunContext& context_;
  const Ranking& ranking_;
  Messages messages_;
  /// These are the GPUs of each group that a tree spans.
  std::map<const Ranks*, std::vector<DeviceId>> groups_;
  Routed routed_;
};

}  // namespace icsim
