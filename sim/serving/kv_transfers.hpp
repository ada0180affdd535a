// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/serving.hpp"
#include "icsim/serving/link_sharing.hpp"

namespace icsim::serving {

inline constexpr std::string_view kv_traffic_name = "KV transfers";

/// This locates the GPUs of one rank of an instance, in all its stages.
struct RankPlace {
  const ServedModel& model;
  std::span<const DeviceId> instance_gpus;
  std::size_t rank = 0;

  DeviceId gpu(std::size_t stage, std::size_t place) const {
    return instance_gpus[(stage * model.ranks + rank) * model.rank_gpus + place];
  }
};

/// Gives the transfers that move a KV cache of `length` tokens, in whole pages. Each GPU of the receiving
/// rank gets its own part of each layer's cache from the GPUs that have it. Where several have the same part,
/// `turn` picks one.
std::vector<Transfer> kv_parts_to_move(const RankPlace& from, const RankPlace& to, std::size_t length,
                                       std::size_t turn);

/// Models the fetching of KV caches from a prefill instance. Each part is a raw transfer in the run's
/// network, which pays its route's software overhead and shares the links with all other traffic. A cache is
/// rounded up to pages of 16 tokens, but no cost is charged for each page. For example, 1,024 tokens of
/// DeepSeek-V3 in 8 bits are 61 x 576 x 1,024 B = 36 MB, and take 0.75 ms over one NIC.
class KvTransfers {
 public:
  KvTransfers(const RunContext& context, LinkSharing& sharing, TaskId task)
      : context_(context), sharing_(sharing), task_(task) {}

  /// Sends the parts of one cache. `on_arrival` is told where the time of the last part went.
  void send(std::vector<Transfer> parts, std::function<void(const TimeSplit&)> on_arrival);

  /// These are the times that the caches took, in seconds.
  std::vector<double> times;
  double bytes = 0;
  /// The transfers took this much longer than they would alone. The first sum is of those that met other live
  /// traffic, and the second of those that met only steps.
  Seconds lost_in_crowds;
  Seconds lost_to_steps;
  /// This is the first cache that was sent.
  std::vector<Transfer> example;
  /// The transfers have needed each channel for this long.
  std::unordered_map<ChannelId, Seconds> needed;

 private:
  struct Flight;

  void arrive(Flight& flight, const TimeSplit& split);

  const RunContext& context_;
  LinkSharing& sharing_;
  TaskId task_;
};

}  // namespace icsim::serving
