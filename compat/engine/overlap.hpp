#pragma once

#include <list>

#include "icsim/core/clock.hpp"
#include "icsim/engine/roofline.hpp"
#include "icsim/engine/shortcuts/operation_book.hpp"

namespace icsim {

/// Paces work that runs at the same time. A collective takes memory bandwidth and multiprocessors from the
/// operators on its GPUs, and booked collectives take link time from each other.
class Overlap {
 public:
  struct Work {
    GroupId group = 0;
    /// Of an operator.
    std::optional<OperatorTime> compute;
    /// Of a collective: its shares of each GPU, and its figures if it is booked rather than moved.
    double memory_share = 0;
    double processor_share = 0;
    const OperationBook::Operation* operation = nullptr;
  };

 private:
  struct Running {
    Work work;
    std::function<void()> on_end;
    /// At full speed, as of `since`.
    Seconds left;
    Seconds since;
    double stretch = 0;
    /// Counts its wake-up calls; only the last holds. It outlives the work.
    std::shared_ptr<std::size_t> calls = std::make_shared<std::size_t>();
  };

 public:
  using Handle = std::list<Running>::iterator;

  Overlap(const Program& program, Clock& clock, OperationBook* book)
      : program_(program), clock_(clock), book_(book) {}

  /// `alone` is its time with nothing beside it.
  void run(const Work& work, Seconds alone, std::function<void()> on_end);
  /// For a collective that the network times.
  Handle begin(const Work& work);
  void end(Handle running);

 private:
  bool share_gpus(GroupId one, GroupId other);
  bool slows(const Work& one, const Work& other);
  double stretch_of(const Running& running);
  void pace(Handle running);
  void pace_those_beside(const Work& work);

  const Program& program_;
  Clock& clock_;
  OperationBook* book_;
  std::list<Running> running_;
  /// By pair of groups.
  std::vector<std::optional<bool>> share_gpus_;
};

}  // namespace icsim
