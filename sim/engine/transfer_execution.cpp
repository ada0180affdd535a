#include <algorithm>

#include "icsim/engine/run_context.hpp"
#include "icsim/platform/loads.hpp"

namespace icsim {
namespace {

/// Runs a raw transfer, or a series of remote reads.
class TransferExecution : public std::enable_shared_from_this<TransferExecution> {
 public:
  TransferExecution(const RunContext& context, TaskId task, OnExecuted on_end)
      : context_(context),
        transfer_(std::get<Transfer>(context.program.tasks[task].work)),
        task_(task),
        on_end_(std::move(on_end)),
        start_(context.clock.now()) {}

  void start(std::size_t salt) {
    if (transfer_.reads) return ask(*transfer_.reads);
    send(transfer_.stops, {.size = transfer_.size, .salt = salt, .cap = transfer_.rate}, SoftwareCost::none,
         [this](TaskRecord record) { end(std::move(record)); });
  }

 private:
  void send(const std::vector<DeviceId>& stops, Stream stream, SoftwareCost software,
            std::function<void(TaskRecord)> on_arrival) {
    const Address address{stops.front(), stops.back(), stream.size, software, &stops, {}, &transfer_.at};
    stream.route = context_.routes.find(address);
    const auto batch =
        std::make_shared<components::Batch>(components::Batch{{stream}, software == SoftwareCost::paid});
    const Seconds sent = context_.clock.now();
    ++context_.network.counts().messages;
    context_.network.send(
        {batch, sent, context_.in_network(task_),
         [self = shared_from_this(), batch, sent, on_arrival = std::move(on_arrival)](
             std::size_t /*index*/, const Delivery& delivery, const Route& route) {
           const Seconds now = self->context_.clock.now();
           TaskRecord record{.split = split_message_time(now - sent, batch->wait_of(0, route), route,
                                                         batch->streams.front(), delivery),
                             .route = &route};
           record.stalled_links = {{delivery.stalled_link, record.split[Activity::stall]}};
           record.harm.note(harmful_root(delivery, record.split), record.split);
           self->context_.on_progress(now);
           on_arrival(std::move(record));
         },
         [&routes = context_.routes, address](std::size_t /*index*/) { return routes.require(address); }});
  }

  /// Sends the first read request, which with its answer gives the round trip. The rest of the data follows
  /// as one stream, at the pace that platform/loads.hpp gives.
  void ask(const Transfer::Reads& reads) {
    back_.assign(transfer_.stops.rbegin(), transfer_.stops.rend());
    const Route* way = route_of(back_, {}, SoftwareCost::paid);
    const std::optional<Seconds> of_load =
        way != nullptr ? load_overhead_of(context_.platform, *way) : std::nullopt;
    send(back_, {}, of_load ? SoftwareCost::none : SoftwareCost::paid,
         [this, reads, of_load](const TaskRecord& request) {
           // The software of the device that holds the data takes as long as the reader's, but its NIC
           // answers by itself.
           const Seconds overhead =
               of_load.value_or(request.route->software_overhead - request.route->control);
           context_.clock.at(
               context_.clock.now() + overhead + context_.platform.device(back_.back()).latency,
               [self = shared_from_this(), reads, idle = idle_round_trip(context_.platform, *request.route)] {
                 self->answer(reads, idle);
               });
         });
  }

  const Route* route_of(const std::vector<DeviceId>& stops, Bytes size, SoftwareCost software) const {
    return context_.routes.find({stops.front(), stops.back(), size, software, &stops, {}, &transfer_.at});
  }

  std::int64_t windows_of(const Transfer::Reads& reads) const {
    if (reads.window == 0) return 1;
    return pieces_to_cover(Bytes(pieces_to_cover(transfer_.size, reads.size)),
                           Bytes(static_cast<std::int64_t>(reads.window)));
  }

  /// Gives the rate of the data after the first read, if anything holds it below the route's own rate.
  std::optional<Rate> pace_of(const Transfer::Reads& reads, Bytes rest, Seconds round_trip) const {
    const Route* route = route_of(transfer_.stops, rest, SoftwareCost::none);
    if (rest == Bytes() || route == nullptr) return transfer_.rate;
    Rate pace = rate_of_reads(context_.routes.platform(), *route, reads.size);
    // The first read and the rest share the sender's cap, so the rest takes as long as all the data would.
    if (transfer_.rate) pace = std::min(pace, *transfer_.rate * (rest / transfer_.size));
    if (windows_of(reads) > 1 && round_trip > Seconds())
      pace = std::min(pace, rest / (round_trip * (windows_of(reads) - 1)));
    return transfer_.rate || pace < route->rate * (1 - 1e-9) ? std::optional(pace) : std::nullopt;
  }

  void answer(const Transfer::Reads& reads, Seconds idle) {
    const Bytes first = std::min(transfer_.size, reads.size);
    send(transfer_.stops, {.size = first, .cap = transfer_.rate}, SoftwareCost::none,
         [this, reads](TaskRecord record) {
           round_trip_ = context_.clock.now() - start_;
           arrive(reads, std::move(record));
         });
    const Bytes rest = transfer_.size - first;
    send(transfer_.stops, {.size = rest, .cap = pace_of(reads, rest, idle)}, SoftwareCost::none,
         [this, reads](TaskRecord record) { arrive(reads, std::move(record)); });
  }

  void arrive(const Transfer::Reads& reads, TaskRecord last) {
    if (--answers_left_ > 0) return;
    const Seconds done = std::max(context_.clock.now(), start_ + round_trip_ * windows_of(reads));
    last.split[Activity::startup] += done - start_ - last.split.total();
    // Where the window sets the pace, the time goes to waiting for round trips.
    if (windows_of(reads) > 1 && start_ + round_trip_ * windows_of(reads) > done - round_trip_ / 2) {
      last.split[Activity::startup] +=
          std::exchange(last.split[Activity::wire], {}) + std::exchange(last.split[Activity::stall], {});
      last.harm = {};
    }
    context_.clock.at(done, [self = shared_from_this(), last] { self->end(last); });
  }

  void end(TaskRecord record) {
    Execution execution{context_.cohorts.whole(1), std::move(record)};
    for (const DeviceId device : {transfer_.stops.front(), transfer_.stops.back()}) {
      if (context_.platform.device(device).kind == DeviceKind::gpu)
        execution.by_gpu[device] = execution.record.split;
    }
    on_end_(std::move(execution));
  }

  const RunContext& context_;
  const Transfer& transfer_;
  TaskId task_;
  OnExecuted on_end_;
  Seconds start_;
  std::vector<DeviceId> back_;
  Seconds round_trip_;
  int answers_left_ = 2;
};

}  // namespace

void execute_transfer(const RunContext& context, TaskId task, std::size_t salt, OnExecuted on_end) {
  std::make_shared<TransferExecution>(context, task, std::move(on_end))->start(salt);
}

}  // namespace icsim
