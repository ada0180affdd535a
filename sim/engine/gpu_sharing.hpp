// This header is internal: it may change in any release.
#pragma once

#include "icsim/core/clock.hpp"
#include "icsim/core/partition.hpp"
#include "icsim/engine/conditions.hpp"
#include "icsim/engine/roofline.hpp"

namespace icsim {

/// A copy load is what a collective's thread blocks take of each of its GPUs while it runs.
struct CopyLoad {
  double blocks = 0;
  /// The blocks read and write memory at this rate.
  Rate rate;
};

/// Gives an operator's time beside thread blocks that copy. With k blocks on a GPU of N multiprocessors,
/// which copy at the rate c in a memory of bandwidth B, the operator has these shares of the GPU:
///
///   multiprocessors    (1 - k / N) x sharing.efficiency
///   memory bandwidth   (1 - 2 c / B) x sharing.efficiency
///
/// The ideal stack, for which `costs` is null, has no thread blocks and no efficiency.
Seconds time_beside(const OperatorTime& time, const CopyLoad& load, const Device& gpu, const Costs* costs);

/// Gives how many times as long a thread block takes to copy beside an operator, which keeps the memory busy
/// for the share u of its time: 1 + u (1 / sharing.copy_efficiency - 1).
double copy_slowdown(const OperatorTime& time, const Costs& costs);

/// Models how the operators and collectives on a GPU share its multiprocessors and memory bandwidth. A
/// collective slows an operator by time_beside, and an operator slows a collective by copy_slowdown. Several
/// operators on one GPU take turns, so each of n runs at 1 / n of its speed. For example, 16 NCCL channels on
/// an H100 leave a large matrix product (1 - 16 / 132) x 0.95 = 83 % of its arithmetic.
///
/// The model omits caches and the placement of single thread blocks. Instead, no share falls below a quarter.
///
/// GPUs that are alike and run the same work form one *cell*, which is worked out once.
class GpuSharing {
 public:
  /// This is a running collective. It is told when the operators beside it change.
  struct Copying {
    std::shared_ptr<const Partition::Cells> cells;
    CopyLoad load;
    std::function<void()> on_change;
  };

  /// This is a running operator.
  struct Operator {
    /// A piece is the operator's work on one cell.
    struct Piece {
      std::size_t cell = 0;
      OperatorTime time;
      /// This share of the work was left at `since`. All of the work would take `whole` at the speed since
      /// then.
      double left = 1;
      Seconds since;
      Seconds whole;
      bool is_done = false;

      Seconds end() const { return since + whole * left; }
    };
    std::vector<Piece> pieces;
    /// This is called whenever some of the pieces are done.
    std::function<void(const Operator&)> on_progress;
    std::optional<Seconds> alarm;
    /// If this is set, the operator was recorded in a trace, by the rank of this group. Its time already
    /// allows for that rank's other kernels and for collectives, so only other operators slow it.
    std::optional<GroupId> recorded_by;
  };

  GpuSharing(const Platform& platform, const Conditions& conditions, Clock& clock);

  std::shared_ptr<const Partition::Cells> cells_of(std::span<const DeviceId> gpus) {
    return partition_.add(gpus);
  }
  const Partition& partition() const { return partition_; }
  /// Gives the stack's costs, or null under the ideal stack.
  const Costs* costs() const { return costs_; }

  void run(const std::shared_ptr<Operator>& running);
  /// Starts a collective's load. `copying` must stay at its address until `end` is called.
  void begin(Copying& copying);
  void end(Copying& copying);
  /// Gives the copy_slowdown on the collective's worst GPU.
  double slowdown_of(const Copying& copying) const;

 private:
  struct Cell {
    double speed = 1;
    std::vector<Copying*> collectives;
    std::vector<std::shared_ptr<Operator>> operators;
  };

  void split(std::size_t cell, std::size_t new_cell);
  void pace(std::size_t cell);
  void tell_collectives(std::size_t cell);
  void set_alarm(const std::shared_ptr<Operator>& running);
  void finish_due(const std::shared_ptr<Operator>& running);

  const Platform& platform_;
  const Costs* costs_;
  Clock& clock_;
  Partition partition_;
  std::vector<Cell> cells_{1};
};

}  // namespace icsim
