// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/budget.hpp"
#include "icsim/network/components/footprints.hpp"

// Where rates have been shown to agree with packets. The rules read only routes and sizes, never the kind of
// workload, and tests/engine/accuracy_test.cpp holds them to `--exact`.

namespace icsim::components {

inline constexpr std::string_view too_short = "the messages are too short for rates to time them well";

/// Fills in the footprint's obstacle, blur and credit tail.
void judge_route(const Platform& platform, const Route& route, Footprint& footprint);

/// What is known of some streams before they are moved.
struct Assessment {
  /// This is the first of their routes' obstacles, and the longest of their blurs.
  std::string_view obstacle;
  Seconds blur;
  std::size_t hops = 0;
  double packet_hops = 0;
  /// This guesses the events that packets would take with the skip.
  double packet_events = 0;
};

Assessment assess(Footprints& footprints, std::span<const TimedStream> streams);
/// Says whether packets may be tried for streams that need them for this reason.
bool can_afford_packets(Footprints& footprints, const Budget& budget, std::span<const TimedStream> streams,
                        std::string_view obstacle);

/// Says whether the caps of streams that have their links to themselves keep every link from filling. Rates
/// then time even short streams well. The streams' starts count from their dispatch.
bool are_paced_apart(Footprints& footprints, std::span<const TimedStream> streams);
/// Gives the reason, beyond their routes' obstacles, why streams that start together need packets. It is
/// empty if they do not.
std::string_view why_not_rates(Footprints& footprints, std::span<const TimedStream> streams,
                               bool is_beside_long);

/// Lets short streams join long ones as rates, for as long as all that could be blurred by doing so stays a
/// negligible share of the time that the run has taken.
class BlurAllowance {
 public:
  Seconds available_from(Seconds blur) const { return (spent_ + blur) / share; }
  bool try_spend(Seconds blur, Seconds now) {
    if (now < available_from(blur)) return false;
    spent_ += blur;
    return true;
  }

 private:
  static constexpr double share = 0.004;
  Seconds spent_;
};

}  // namespace icsim::components
