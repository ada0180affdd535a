// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/serving.hpp"
#include "icsim/serving/link_sharing.hpp"

namespace icsim::serving {

inline constexpr std::string_view kv_traffic_name = "KV transfers";

/// One rank of an instance, in all its stages.
struct RankPlace {
  const ServedModel& model;
  std::span<const DeviceId> instance_gpus;
  std::size_t rank = 0;

  DeviceId gpu(std::size_t stage, std::size_t place) const {
    return instance_gpus[(stage * model.ranks + rank) * model.rank_gpus + place];
  }
};

/// Gives the transfers that move a KV cache of `length` tokens, in whole pages. Each GPU of the receiving
/// rank gets its own part of each layer's cache from the GPUs that have it. Where several have the same,
/// `turn` picks one.
std::vector<Transfer> kv_parts_to_move(const RankPlace& from, const RankPlace& to, std::size_t length,
                                       std::size_t turn);

/// Sends KV caches through a run's network.
class KvTransfers {
 public:
  KvTransfers(const RunContext& context, LinkSharing& sharing, TaskId task)
      : context_(context), sharing_(sharing), task_(task) {}

  /// `on_arrival` is told where the time of the last part went.
  void send(std::vector<Transfer> parts, std::function<void(const TimeSplit&)> on_arrival);

  /// These are in seconds.
  std::vector<double> times;
  double bytes = 0;
  /// They took this much longer than alone: those that met other live traffic, and those that met only steps.
  Seconds lost_in_crowds;
  Seconds lost_to_steps;
  /// This is the first cache that was sent.
  std::vector<Transfer> example;
  /// They have needed each link for this long.
  std::unordered_map<ChannelId, Seconds> needed;

 private:
  struct Flight;

  void arrive(Flight& flight, const TimeSplit& split);

  const RunContext& context_;
  LinkSharing& sharing_;
  TaskId task_;
};

}  // namespace icsim::serving
