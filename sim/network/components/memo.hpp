// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/batch.hpp"
#include "icsim/network/components/budget.hpp"
#include "icsim/network/components/validity.hpp"

namespace icsim::components {

/// What a component does when nothing else is on its links, from its first start at time 0. Channels and
/// tasks are numbered within it, so that like components share it.
struct Solution {
  struct Arrival {
    Seconds time;
    Delivery delivery;
  };
  /// By stream.
  std::vector<Arrival> arrivals;
  std::vector<ChannelUse> channels;
  /// From then on the links are as if they had been idle.
  Seconds quiet;
  std::int64_t packet_hops = 0;
  /// Says why it may differ from `--exact`; it is empty if it should not.
  std::string approximate;
};

/// A solution, and the platform's channels and the program's tasks that its numbers stand for.
struct PlacedSolution {
  std::shared_ptr<const Solution> solution;
  std::vector<ChannelId> channels;
  std::vector<TaskId> tasks;

  Solution::Arrival arrival(std::size_t stream) const;
};

/// Solves components alone, and remembers each by its *shape*: everything that the solution reads, and no
/// name. The shape is made from the streams and links themselves, so no choice of a workload can be missing
/// from it.
class Memo {
 public:
  struct Setup {
    Fidelity fidelity = Fidelity::packet;
    std::size_t track_capacity = 0;
    std::function<void(Seconds elapsed)> on_progress;
  };

  Memo(Footprints& footprints, Budget& budget, Setup setup)
      : footprints_(footprints), budget_(budget), setup_(std::move(setup)) {}

  /// The streams are one component, and start at 0 or later. `obstacle` says why they need packets, if they
  /// do. The solution is null if they cannot finish, which the run must find out at its own time.
  PlacedSolution solve(std::span<const TimedStream> streams, std::string_view obstacle);
  /// Solves a whole batch as lumps. The solution has the platform's own numbers.
  PlacedSolution solve_lumped(Batch& batch, Claims& claims);

 private:
  std::string shape_of(std::vector<TimedStream>& streams, PlacedSolution& placed);
  std::optional<Solution> solve_anew(std::span<const TimedStream> streams, std::string_view obstacle);
  Solution by_network(std::span<const TimedStream> streams, std::int64_t most_events);
  std::optional<Solution> by_rates(std::span<const TimedStream> streams);
  Seconds quiet_after(const Solution& solution, std::span<const TimedStream> streams) const;
  void renumber(Solution& solution) const;

  Footprints& footprints_;
  Budget& budget_;
  Setup setup_;
  std::unordered_map<std::string, std::shared_ptr<const Solution>> solutions_;
  std::size_t bytes_kept_ = 0;
  /// By channel: its number in the component at hand, plus one. All are zero between calls.
  std::vector<std::uint32_t> numbers_;
};

}  // namespace icsim::components
