#include "icsim/engine/round_model.hpp"

#include <algorithm>

#include "icsim/engine/shortcuts/symmetry.hpp"

namespace icsim {
namespace {

/// With fewer messages for each rank, components are small enough to fold by their shapes.
constexpr std::size_t messages_worth_folding = 16;

void keep_later(TimeSplit& kept, const TimeSplit& other) {
  if (other.total() >= kept.total()) kept = other;
}

}  // namespace

void RoundTimes::Slowest::take_in(const Slowest& other) {
  keep_later(critical, other.critical);
  local = std::max(local, other.local);
  network = std::max(network, other.network);
  if (other.harm.lost > harm.lost) harm = other.harm;
}

RoundModel::RoundModel(const RunContext& context, const Ranking& ranking, Messages messages)
    : context_(context), ranking_(ranking), messages_(std::move(messages)) {
  for (const Message& message : messages_) {
    if (message.group == nullptr) continue;
    std::vector<DeviceId>& devices = groups_[message.group];
    for (std::size_t i = devices.size(); i < message.group->size(); ++i)
      devices.push_back(ranking.team.gpus[(*message.group)[i]]);
  }
}

Address RoundModel::address_of(std::size_t index) const {
  const Message& message = messages_[index];
  const std::vector<DeviceId>& gpus = ranking_.team.gpus;
  Address address{gpus[message.from], gpus[message.to], message.piece.size, SoftwareCost::paid};
  if (message.group != nullptr) {
    address.tree = message.tree;
    address.devices = &groups_.at(message.group);
  }
  return address;
}

void RoundModel::count(std::size_t index, Seconds elapsed, const Delivery& delivery, const Route& route,
                       RoundTimes& times) const {
  const Message& message = messages_[index];
  const TimeSplit split = split_message_time(elapsed, route.software_overhead, route,
                                             {.size = message.piece.size}, delivery.stalled);
  RoundTimes::Slowest& slowest = times.by_replica[replica_of(index)];
  keep_later(slowest.critical, split);
  times.is_lumped = times.is_lumped || delivery.is_lumped;
  const bool leaves_island = ranking_.island_of[message.from] != ranking_.island_of[message.to];
  Seconds& moving = leaves_island ? slowest.network : slowest.local;
  moving = std::max(moving, elapsed - split[Activity::startup]);
  slowest.harm.note(delivery.foreign_root, split, ranking_.team.places[message.from],
                    ranking_.team.places[message.to]);

  const auto count_for = [&](std::size_t rank) {
    if (ranking_.is_drawn[rank]) keep_later(times.by_gpu[ranking_.team.gpus[rank]], split);
  };
  count_for(message.from);
  count_for(message.to);
  if (message.group != nullptr) std::ranges::for_each(*message.group, count_for);
}

RoundModel::Routed& RoundModel::routed() {
  if (routed_.version != context_.routes.version()) routed_ = {context_.routes.version()};
  return routed_;
}

/// Routes the first `count` messages.
components::Batch RoundModel::route(std::size_t count) const {
  components::Batch batch{.pays_overhead = true};
  // A sender's messages get different salts, and like senders and like rounds get the same.
  std::vector<std::size_t> sent(ranking_.team.gpus.size());
  batch.streams.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Message& message = messages_[i];
    const std::size_t earlier = sent[message.from]++;
    batch.streams.push_back(
        {.route = context_.routes.find(address_of(i)),
         .size = message.piece.size,
         .salt = message.group != nullptr ? message.from % message.group->size() : earlier});
  }
  return batch;
}

const std::shared_ptr<components::Batch>& RoundModel::batch() {
  Routed& now = routed();
  if (!now.batch) now.batch = std::make_shared<components::Batch>(route(messages_.size()));
  return now.batch;
}

/// If every rank does what one a few places before it does, those few are solved and the rest are copies.
void RoundModel::try_fold() {
  const std::vector<DeviceId>& gpus = ranking_.team.gpus;
  if (std::exchange(routed().has_tried_fold, true) || messages_.size() < messages_worth_folding * gpus.size())
    return;
  const Platform& platform = context_.routes.platform();
  const std::optional<Symmetry> symmetry = Symmetry::find(platform, gpus, messages_);
  if (!symmetry) return;
  const components::Batch models = route(messages_.size() / symmetry->copies());
  components::Batch wrapped = models;
  for (Stream& stream : wrapped.streams) {
    std::optional<Route> route =
        stream.route != nullptr ? symmetry->wrap(platform, *stream.route) : std::nullopt;
    if (!route) return;
    stream.route = &context_.routes.keep(std::move(*route));
  }
  const std::shared_ptr<components::SolvedBatch> one = context_.network.solve_alone(wrapped);
  if (!one) return;

  wrapped.survey(context_.network.footprints());
  Alone whole{std::make_shared<components::SolvedBatch>(components::SolvedBatch{.quiet = one->quiet}),
              no_times()};
  for (std::size_t copy = 0; copy < symmetry->copies(); ++copy) {
    for (components::PlacedSolution part : one->parts) {
      for (ChannelId& id : part.channels) id = symmetry->turned(id, copy);
      whole.solved->parts.push_back(std::move(part));
    }
    for (const ChannelId id : wrapped.resources)
      routed_.folded_resources.push_back(symmetry->turned(id, copy));
    for (std::size_t i = 0; i < models.streams.size(); ++i) {
      const std::size_t index = copy * models.streams.size() + i;
      count(index, one->arrivals[i].time, one->arrivals[i].delivery, *models.streams[i].route, whole.times);
      const Bytes extra = messages_[index].piece.size - models.streams[i].size;
      if (extra == Bytes()) continue;
      for (const Hop& hop : models.streams[i].route->paths.front().hops)
        whole.corrections[symmetry->turned(hop.channel, copy)] += extra;
    }
  }
  std::vector<components::Resource>& used = routed_.folded_resources;
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  context_.network.counts().parts_folded += std::ssize(whole.solved->parts) - std::ssize(one->parts);
  keep(std::move(whole));
}

const std::vector<components::Resource>& RoundModel::resources() {
  try_fold();
  if (!routed_.folded_resources.empty()) return routed_.folded_resources;
  batch()->survey(context_.network.footprints());
  return routed_.batch->resources;
}

const std::shared_ptr<const Partition::Cells>& RoundModel::cells() {
  if (routed().cells) return routed_.cells;
  routed_.cells = context_.network.cells_of(resources());
  if (routed_.folded_resources.empty() && !routed_.batch->cells) routed_.batch->cells = routed_.cells;
  return routed_.cells;
}

void RoundModel::keep(Alone alone) {
  routed_.is_solved = true;
  Seconds quickest = max_simulated_time;
  for (const RoundTimes::Slowest& replica : alone.times.by_replica) {
    alone.slowest.take_in(replica);
    if (replica.duration() > Seconds()) quickest = std::min(quickest, replica.duration());
  }
  if (alone.times.is_lumped || alone.slowest.duration() <= quickest + slack_of(quickest))
    routed_.alone = std::move(alone);
}

RoundModel::Alone* RoundModel::alone() {
  try_fold();
  if (!std::exchange(routed_.is_solved, true)) {
    const std::shared_ptr<components::Batch> whole = batch();
    Alone made{context_.network.solve_alone(*whole), no_times()};
    if (!made.solved) return nullptr;
    for (std::size_t i = 0; i < messages_.size(); ++i) {
      const auto& [time, delivery] = made.solved->arrivals[i];
      count(i, time, delivery, *whole->streams[i].route, made.times);
    }
    made.solved->arrivals = {};
    keep(std::move(made));
  }
  return routed_.alone ? &*routed_.alone : nullptr;
}

}  // namespace icsim
