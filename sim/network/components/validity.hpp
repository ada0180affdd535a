// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/budget.hpp"
#include "icsim/network/components/footprints.hpp"

// The rules in this file say where rates have been shown to agree with packets. They read only routes and
// sizes, never the kind of workload, and tests/engine/accuracy_test.cpp checks them against `--exact`.
// Footprint defines the terms *obstacle* and *blur*.

namespace icsim::components {

inline constexpr std::string_view too_short = "the messages are too short for rates to time them well";

/// Fills in the footprint's obstacle, blur and credit tail.
void judge_route(const Platform& platform, const Route& route, Footprint& footprint);

/// An assessment sums up what is known of some streams before they are moved.
struct Assessment {
  /// These are the first obstacle on any of the streams' routes, and the longest of their blurs.
  std::string_view obstacle;
  Seconds blur;
  std::size_t hops = 0;
  double packet_hops = 0;
  /// This estimates the events that packets would take if steady stretches were skipped.
  double packet_events = 0;
};

Assessment assess(Footprints& footprints, std::span<const TimedStream> streams);
/// Says whether the budget allows trying packets for streams that need them because of `obstacle`.
bool can_afford_packets(Footprints& footprints, const Budget& budget, std::span<const TimedStream> streams,
                        std::string_view obstacle);

/// Says whether the caps of streams that have their links to themselves keep every link from filling. Rates
/// then time even short streams well. The streams' starts count from their dispatch.
bool are_paced_apart(Footprints& footprints, std::span<const TimedStream> streams);
/// Gives the reason, beyond their routes' obstacles, why streams that start together need packets. It is
/// empty if they do not.
std::string_view why_not_rates(Footprints& footprints, std::span<const TimedStream> streams,
                               bool is_beside_long);

/// Lets short streams join long ones as rates. Each such join can put the time off by a blur, so it is
/// allowed only while the sum of those blurs stays under 0.4 % of the time simulated so far.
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
