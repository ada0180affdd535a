// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/batch.hpp"
#include "icsim/network/components/budget.hpp"
#include "icsim/network/components/footprints.hpp"
#include "icsim/network/components/solution.hpp"
#include "icsim/network/components/validity.hpp"

namespace icsim::components {

/// The memo solves components alone, and remembers each solution by the component's *shape*. The shape is
/// everything that the solution reads, such as sizes, starts, routes and the links' health, but without the
/// ids of links and tasks. It is made from the streams and links themselves, so no choice of a workload can
/// be missing from it.
class Memo {
 public:
  struct Setup {
    Fidelity fidelity = Fidelity::packet;
    bool has_timeline = false;
    std::function<void(Seconds elapsed)> on_progress;
  };

  Memo(Footprints& footprints, Budget& budget, Setup setup)
      : footprints_(footprints), budget_(budget), setup_(std::move(setup)) {}

  /// Solves streams that form one component and start at time 0 or later. `obstacle` says why they need
  /// packets, if they do. The solution is null if they cannot finish. The run must then move them itself, to
  /// meet the failure at the right time.
  PlacedSolution solve(std::span<const TimedStream> streams, std::string_view obstacle);

 private:
  std::string shape_of(std::vector<TimedStream>& streams, PlacedSolution& placed);
  std::optional<Solution> solve_anew(std::span<const TimedStream> streams, std::string_view obstacle);
  Solution by_network(std::span<const TimedStream> streams, std::int64_t most_events);
  std::optional<Solution> by_rates(std::span<const TimedStream> streams);
  Seconds quiet_after(const Solution& solution, std::span<const TimedStream> streams) const;
  void renumber(Solution& solution) const;
  void number_members(PlacedSolution& placed);

  Footprints& footprints_;
  Budget& budget_;
  Setup setup_;
  std::unordered_map<std::string, std::shared_ptr<const Solution>> solutions_;
  std::size_t bytes_kept_ = 0;
  /// For each channel, this holds its number in the component at hand, plus one. All entries are zero between
  /// calls.
  std::vector<std::uint32_t> numbers_;
};

}  // namespace icsim::components
