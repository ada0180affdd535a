#include "icsim/engine/remote_read.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace icsim {
namespace {

class RemoteRead : public std::enable_shared_from_this<RemoteRead> {
 public:
  RemoteRead(const Transfer& transfer, TaskId task, Clock& clock, Courier& courier,
             std::function<void(const Arrival&)> on_end)
      : transfer_(transfer),
        reads_(transfer.reads.value_or(Transfer::Reads())),
        task_(task),
        clock_(clock),
        courier_(courier),
        on_end_(std::move(on_end)),
        back_(transfer.stops.rbegin(), transfer.stops.rend()),
        start_(clock.now()),
        first_(std::min(transfer.size, reads_.size)) {}

  void ask() {
    courier_.send(parcel(back_, {}, SoftwareCost::paid), [self = shared_from_this()](const Arrival& request) {
      // The holder's software takes as long as the reader's, but its NIC answers by itself.
      const Seconds access = self->courier_.platform().device(self->back_.back()).latency;
      self->clock_.at(self->clock_.now() + request.route->software_overhead - request.route->control + access,
                      [self] { self->answer(); });
    });
  }

 private:
  Parcel parcel(const std::vector<DeviceId>& stops, Bytes size, SoftwareCost software) const {
    return {stops.front(), stops.back(), size, software, task_, 0, &stops, {}, &transfer_.at};
  }

  void answer() {
    courier_.send(parcel(transfer_.stops, first_, SoftwareCost::none),
                  [self = shared_from_this()](const Arrival& arrival) {
                    self->round_trip_ = self->clock_.now() - self->start_;
                    self->arrive(arrival);
                  });
    courier_.send(parcel(transfer_.stops, transfer_.size - first_, SoftwareCost::none),
                  [self = shared_from_this()](const Arrival& arrival) { self->arrive(arrival); });
  }

  void arrive(Arrival last) {
    if (--parts_left_ > 0) return;
    const std::int64_t windows = reads_.window > 0
                                     ? pieces_to_cover(Bytes(pieces_to_cover(transfer_.size, reads_.size)),
                                                       Bytes(static_cast<std::int64_t>(reads_.window)))
                                     : 1;
    const Seconds end = std::max(clock_.now(), start_ + round_trip_ * windows);
    last.split[Activity::startup] += end - start_ - last.split.total();
    if (end > clock_.now())
      last.split[Activity::startup] +=
          std::exchange(last.split[Activity::wire], {}) + std::exchange(last.split[Activity::stall], {});
    clock_.at(end, [self = shared_from_this(), last] { self->on_end_(last); });
  }

  const Transfer& transfer_;
  Transfer::Reads reads_;
  TaskId task_;
  Clock& clock_;
  Courier& courier_;
  std::function<void(const Arrival&)> on_end_;
  std::vector<DeviceId> back_;
  Seconds start_;
  Bytes first_;
  Seconds round_trip_;
  int parts_left_ = 2;
};

}  // namespace

void run_remote_read(const Transfer& transfer, TaskId task, Clock& clock, Courier& courier,
                     std::function<void(const Arrival&)> on_end) {
  std::make_shared<RemoteRead>(transfer, task, clock, courier, std::move(on_end))->ask();
}

}  // namespace icsim
