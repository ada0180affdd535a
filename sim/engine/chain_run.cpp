#include "icsim/engine/chain_run.hpp"

#include <algorithm>

namespace icsim {
namespace {

class ChainRun : public std::enable_shared_from_this<ChainRun> {
 public:
  ChainRun(ChainProgress progress, RoundModel::Sending sending)
      : chain_(progress.source.chain()),
        progress_(std::move(progress)),
        sending_(std::move(sending)),
        streams_(chain_.streams.size()) {
    for (std::uint32_t i = 0; i < streams_.size(); ++i) {
      for (const Chain::Edge& edge : chain_.streams[i].follows) streams_[edge.stream].dependents.push_back(i);
    }
  }

  /// Starts the chain. Slices that were under way when a reservation broke set out from their own starts, in
  /// the past.
  void start() {
    for (std::uint32_t i = 0; i < streams_.size(); ++i) {
      candidates_.push_back(i);
      streams_[i].route = progress_.round.batch()->streams[i].route;
      if (state().arrived(i) == chain_.kind_of(i).slices)
        clock().at(state().last_arrival(i).time, [self = shared_from_this(), i] { self->deliver(i); });
    }
    schedule(sending_.start);
    send_due();
  }

 private:
  struct Slice {
    std::uint32_t stream = 0;
    Bytes size;
    Seconds start;
    Seconds sending;
  };
  struct StreamState {
    /// These streams follow this one, in any phase.
    std::vector<std::uint32_t> dependents;
    const Route* route = nullptr;
    Seconds stranded;
    Seconds longest_stall;
    std::size_t foreign_root = no_index;
  };

  Clock& clock() const { return progress_.context.clock; }
  ChainState& state() { return progress_.state; }

  void consider_dependents(std::uint32_t stream) {
    std::ranges::copy(streams_[stream].dependents, std::back_inserter(candidates_));
  }

  /// Sets the start of each candidate's next slice, if that is known by now.
  void schedule(Seconds not_before) {
    while (!candidates_.empty()) {
      const std::uint32_t i = candidates_.back();
      candidates_.pop_back();
      const std::optional<Moment> ready = state().next_start(i, (*progress_.hops)[i]);
      if (!ready) continue;
      const std::int64_t slice = state().started(i);
      if (const std::int64_t lap = slice / progress_.source.slices_in_lap(); lap > lap_) {
        lap_ = lap;
        progress_.hops = &progress_.source.hops_at(sending_.slowdown());
      }
      const HopTimes& hop = (*progress_.hops)[i];
      const Seconds start = std::max(ready->time, not_before);
      const Chain::Kind& kind = chain_.kind_of(i);
      const Bytes size = progress_.round.messages().all()[i].piece.part(slice, kind.slices).size;
      const auto [due, is_new] = due_.try_emplace(start);
      due->second.push_back({i, size, start, hop.sending.time});
      if (is_new) clock().at(start, [self = shared_from_this()] { self->send_due(); });
      state().start(i, {start}, hop);
      if (kind.piece) consider_dependents(i);
    }
  }

  void send_due() {
    const auto slices = std::make_shared<std::vector<Slice>>();
    for (; !due_.empty() && due_.begin()->first <= clock().now(); due_.erase(due_.begin()))
      std::ranges::copy(due_.begin()->second, std::back_inserter(*slices));
    if (slices->empty()) return;
    const Seconds start = slices->front().start;
    std::ranges::sort(*slices, {}, &Slice::stream);
    const auto batch = std::make_shared<components::Batch>();
    for (const Slice& slice : *slices) {
      Stream& stream = batch->streams.emplace_back(progress_.round.batch()->streams[slice.stream]);
      stream.size = slice.size;
      stream.cap = Pace{.size = slice.size, .sending = slice.sending}.cap();
      stream.is_slice = true;
      batch->delays.push_back(slice.start - start + (stream.cap ? Seconds() : slice.sending));
    }
    const std::shared_ptr<ChainRun> self = shared_from_this();
    progress_.context.network.send(
        {batch, start, sending_.task,
         [self, slices](std::size_t index, const Delivery& delivery, const Route& route) {
           self->arrive((*slices)[index].stream, delivery, route);
         },
         [self, slices](std::size_t index) {
           return self->progress_.context.routes.require(
               self->progress_.round.messages().address_of((*slices)[index].stream));
         },
         [self, slices](std::size_t index) { self->depart((*slices)[index].stream); }});
  }

  /// Notes that a slice has left its sender. Its stream may go on, and has freed a slot of each stream that
  /// it follows.
  void depart(std::uint32_t stream) {
    state().depart(stream, {clock().now()});
    candidates_.push_back(stream);
    for (const Chain::Edge& edge : chain_.streams[stream].follows) candidates_.push_back(edge.stream);
    schedule(clock().now());
  }

  void arrive(std::uint32_t stream, const Delivery& delivery, const Route& route) {
    StreamState& own = streams_[stream];
    own.route = &route;
    stranded_ = std::max(stranded_, own.stranded += delivery.stranded);
    progress_.stalls.add(delivery);
    // The time that a slice lost is not known, so a stream is a victim only if foreign congestion caused most
    // of its worst slice's stalls.
    if (delivery.stalled > own.longest_stall)
      own.foreign_root = delivery.foreign_share > 0.5 ? delivery.foreign_root : no_index;
    own.longest_stall = std::max(own.longest_stall, delivery.stalled);
    is_lumped_ = is_lumped_ || delivery.is_lumped;
    state().arrive(stream, {clock().now()});
    candidates_.push_back(stream);
    consider_dependents(stream);
    schedule(clock().now());
    if (state().arrived(stream) == chain_.kind_of(stream).slices) deliver(stream);
  }

  /// Reports that a stream has ended. An outage anywhere in the chain may have held it up, so it is told of
  /// the longest.
  void deliver(std::uint32_t stream) {
    sending_.on_delivery(
        stream,
        progress_.stalls.told_to(
            {.foreign_root = streams_[stream].foreign_root, .is_lumped = is_lumped_, .stranded = stranded_}),
        *streams_[stream].route);
  }

  const Chain& chain_;
  ChainProgress progress_;
  RoundModel::Sending sending_;
  std::vector<StreamState> streams_;
  /// The start of the next slice may have become known for these streams.
  std::vector<std::uint32_t> candidates_;
  std::map<Seconds, std::vector<Slice>> due_;
  std::int64_t lap_ = 0;
  Seconds stranded_;
  bool is_lumped_ = false;
};

}  // namespace

void run_chain(ChainProgress progress, RoundModel::Sending sending) {
  std::make_shared<ChainRun>(std::move(progress), std::move(sending))->start();
}

}  // namespace icsim
