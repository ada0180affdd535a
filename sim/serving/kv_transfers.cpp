#include "icsim/serving/kv_transfers.hpp"

#include <algorithm>

namespace icsim::serving {
namespace {

/// vLLM keeps a cache in pages of this many tokens.
constexpr std::size_t page_tokens = 16;

}  // namespace

std::vector<Transfer> kv_parts_to_move(const RankPlace& from, const RankPlace& to, std::size_t length,
                                       std::size_t turn) {
  const std::size_t paged = (length + page_tokens - 1) / page_tokens * page_tokens;
  const std::size_t senders = from.model.rank_gpus;
  const std::size_t copies = std::max<std::size_t>(1, senders / from.model.kv_parts);
  const std::size_t sources = std::max<std::size_t>(1, from.model.kv_parts / to.model.kv_parts);
  std::vector<Transfer> parts;
  for (std::size_t pair = 0; pair < from.model.stages.size() * to.model.stages.size(); ++pair) {
    const std::size_t sending = pair / to.model.stages.size();
    const std::size_t receiving = pair % to.model.stages.size();
    const ServedModel::Stage& one = from.model.stages[sending];
    const ServedModel::Stage& other = to.model.stages[receiving];
    const std::size_t first = std::max(one.first_layer, other.first_layer);
    const std::size_t end = std::min(one.first_layer + one.layers, other.first_layer + other.layers);
    const Bytes size = first < end ? to.model.kv_bytes(paged, first, end) / sources : Bytes();
    for (std::size_t place = 0; place < to.model.rank_gpus && size > Bytes(); ++place) {
      const std::size_t part =
          place * to.model.kv_parts / to.model.rank_gpus * from.model.kv_parts / to.model.kv_parts;
      // Receivers that want the same part take different copies of it.
      const std::size_t copy = (place + (to.model.rank_gpus < senders ? turn : 0)) % copies;
      for (std::size_t source = part; source < part + sources; ++source)
        parts.push_back({{from.gpu(sending, (source * copies + copy) % senders), to.gpu(receiving, place)},
                         size,
                         {},
                         false});
    }
  }
  return parts;
}

struct KvTransfers::Flight {
  std::vector<Transfer> parts;
  std::function<void(const TimeSplit&)> on_arrival;
  Seconds start;
  Traffic traffic;
  std::size_t left = parts.size();
  std::size_t crowdings = 0;
};

void KvTransfers::send(std::vector<Transfer> parts, std::function<void(const TimeSplit&)> on_arrival) {
  const Seconds now = context_.clock.now();
  if (parts.empty()) return context_.clock.at(now, [call = std::move(on_arrival)] { call({}); });
  if (example.empty()) example = parts;
  const auto flight = std::make_shared<Flight>(Flight{std::move(parts), std::move(on_arrival), now});
  flight->traffic = traffic_of(context_, std::string(kv_traffic_name), flight->parts, SoftwareCost::paid);
  for (const auto& [channel, load] : flight->traffic.loads)
    needed[channel] += flight->traffic.duration * std::min(1.0, load);
  const auto batch = std::make_shared<components::Batch>(components::Batch{.pays_overhead = true});
  for (const Transfer& part : flight->parts) {
    batch->streams.push_back(
        {.route = context_.routes.find(address_of(part, SoftwareCost::paid)), .size = part.size});
    bytes += part.size.real();
  }
  context_.network.counts().messages += std::ssize(flight->parts);
  context_.network.send(
      {batch, now, task_,
       [this, flight, batch](std::size_t index, const Delivery& delivery, const Route& route) {
         if (--flight->left > 0) return;
         arrive(*flight,
                split_message_time(context_.clock.now() - flight->start, batch->wait_of(index, route), route,
                                   batch->streams[index], delivery));
       },
       [this, flight](std::size_t index) {
         return context_.routes.require(address_of(flight->parts[index], SoftwareCost::paid));
       }});
  flight->crowdings = sharing_.crowdings_of(flight->traffic);
  sharing_.add(flight->traffic);
}

void KvTransfers::arrive(Flight& flight, const TimeSplit& split) {
  times.push_back(split.total().value());
  // A loss under 2 % is within the error of the time alone, and is not counted.
  const Seconds lost = split.total() - split[Activity::waiting] - flight.traffic.duration;
  if (lost > flight.traffic.duration / 50)
    (sharing_.crowdings_of(flight.traffic) > flight.crowdings ? lost_in_crowds : lost_to_steps) += lost;
  sharing_.remove(flight.traffic);
  flight.on_arrival(split);
}

}  // namespace icsim::serving
