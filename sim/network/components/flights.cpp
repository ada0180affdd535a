#include "icsim/network/components/flights.hpp"

#include <utility>

namespace icsim::components {

void Flight::follow_each_stream() {
  for (std::size_t i = progress.size(); i < batch->streams.size(); ++i) {
    const Route* route = batch->streams[i].route;
    progress.push_back({start + batch->wait_of(i, *route), route});
  }
}

void Flight::depart(std::size_t index) {
  Progress& stream = progress[index];
  if (--stream.unsent_parts <= 0 && on_departure && !std::exchange(stream.has_departed, true))
    on_departure(index);
}

void Flight::arrive(std::size_t index, const Delivery& delivery) {
  Progress& stream = progress[index];
  if (delivery.stalled > stream.worst.stalled) {
    stream.worst.foreign_root = delivery.foreign_root;
    stream.worst.foreign_share = delivery.foreign_share;
    stream.worst.stalled_link = delivery.stalled_link;
  }
  stream.worst.stalled += delivery.stalled;
  // A part with no time has arrived just now, and so later than all before it.
  stream.worst.time = delivery.time ? std::max(stream.worst.time, delivery.time) : std::nullopt;
  stream.worst.is_lumped = stream.worst.is_lumped || delivery.is_lumped;
  if (--stream.parts > 0) return;
  // Lumps and empty streams do not report when they left, so their departure is reported now.
  stream.unsent_parts = 0;
  depart(index);
  on_delivery(index, stream.worst, *stream.route);
}

void Remainders::add(const std::shared_ptr<Flight>& flight, std::size_t index, Bytes size) {
  Pending& pending = by_flight_[flight->number];
  if (!pending.flight) pending = {flight, std::vector<Bytes>(flight->progress.size())};
  // Two recalled parts of one stream merge into one part.
  if (pending.sizes[index] > Bytes()) {
    --flight->progress[index].parts;
    --flight->progress[index].unsent_parts;
  }
  pending.sizes[index] += size;
}

std::vector<Pending> Remainders::take(Seconds now) {
  std::vector<Pending> all;
  for (auto& [number, pending] : std::exchange(by_flight_, {}))
    all.emplace_back(std::move(pending)).not_before = now;
  return all;
}

TimedStream Parts::add(Part part, Bytes size, Seconds start) {
  Stream stream = part.flight->batch->streams[part.index];
  stream.size = size;
  stream.task = part.flight->task;
  stream.tag = tags_++;
  parts_.emplace(stream.tag, std::move(part));
  return {stream, start};
}

std::vector<TimedStream> Parts::make(const Pending& pending) {
  std::vector<TimedStream> made;
  for (std::size_t i = 0; i < pending.sizes.size(); ++i) {
    if (pending.sizes[i] > Bytes())
      made.push_back(add({pending.flight, i}, pending.sizes[i], pending.start_of(i)));
  }
  return made;
}

Parts::Part* Parts::find(std::size_t tag) {
  const auto found = parts_.find(tag);
  return found != parts_.end() ? &found->second : nullptr;
}

void Parts::depart(std::size_t tag) {
  Part* part = find(tag);
  if (part != nullptr && !std::exchange(part->has_departed, true)) part->flight->depart(part->index);
}

void Parts::deliver(const Delivery& delivery) {
  depart(delivery.tag);
  if (const auto part = parts_.extract(delivery.tag))
    part.mapped().flight->arrive(part.mapped().index, delivery);
}

TimedStream Parts::remainder(std::size_t tag, Bytes size, Seconds now) {
  const Part part = parts_.at(tag);
  Flight::Progress& progress = part.flight->progress[part.index];
  ++progress.parts;
  ++progress.unsent_parts;
  return add({part.flight, part.index}, size, std::max(now, progress.ready));
}

void Parts::give_up(const TimedStream& timed, Remainders& into) {
  const Part part = std::move(parts_.extract(timed.stream.tag).mapped());
  into.add(part.flight, part.index, timed.stream.size);
}

}  // namespace icsim::components
