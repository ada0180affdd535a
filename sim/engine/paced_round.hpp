// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/pacing.hpp"
#include "icsim/software/timetable.hpp"

namespace icsim {

/// Models how fast a stack offers the messages of one round of a plan. The operators that run beside the
/// collective slow its thread blocks, so this keeps one RoundModel for each slowdown, rounded to steps of 2
/// %. docs/stacks.md ("The time of a slice") has the equations of the pace.
///
/// A long chain whose links, or blocks, are busy all the time is a steady flow. Unless every packet is to be
/// moved, it runs in *laps*: like rounds in which each stream moves some dozens of its slices at its own cap.
/// The laps omit the waits between single slices, and share out the time that the chain takes to fill.
/// tests/engine/chain_test.cpp compares laps with `--exact`.
class PacedRound {
 public:
  /// The plan's chain must already have been copied for each copy of the group.
  PacedRound(const RunContext& context, const Ranking& ranking, const StreamPlan& plan, Messages messages);
  PacedRound(const PacedRound&) = delete;
  PacedRound& operator=(const PacedRound&) = delete;

  /// Gives the round, or one of its laps, beside operators that make a copy take `slowdown` times as long.
  RoundModel& at(double slowdown);
  /// Gives the number of laps, which is 1 for a round that is not run in laps.
  std::size_t laps() const { return context_.network.is_exact() ? 1 : laps_; }
  const RoundMessages& messages() const { return messages_; }
  /// Gives the sum of the rates at which the thread blocks offer its streams, with nothing beside them.
  Rate offered_rate();
  ChainSummary summary() const { return ChainSummary::of(chain_, routes_); }

  // The functions from here on serve a chain that is sent slice by slice.

  const Chain& chain() const { return chain_; }
  const std::vector<std::vector<Chain::Edge>>& followers() const { return followers_; }
  /// Gives the slices' times if nothing in the network holds them up.
  const std::vector<HopTimes>& hops_at(double slowdown) { return variant_at(slowdown).hops; }
  /// Gives the number of slices after which the thread blocks are paced anew by the operators beside them.
  std::int64_t slices_in_lap() const;
  Timetable timetable_of(std::span<const HopTimes> hops, std::span<const Seconds> late = {}) const;

 private:
  struct Variant {
    std::vector<HopTimes> hops;
    std::unique_ptr<RoundModel> round;
    /// The timetable is kept from when the laps are counted until the round is made.
    std::optional<Timetable> timetable;
  };

  Variant& variant_at(double slowdown);
  std::unique_ptr<RoundModel> make_round(Variant& variant);
  std::vector<Pace> paces_of_a_lap(std::span<const HopTimes> hops, const Timetable& timetable) const;
  std::vector<Pace> paces_by_timetable(std::span<const HopTimes> hops, const Timetable& timetable) const;
  std::size_t count_laps();

  const RunContext& context_;
  RoundMessages messages_;
  const Chain& chain_;
  bool is_chained_;
  std::vector<std::vector<Chain::Edge>> followers_;
  /// This is empty under the ideal stack.
  std::vector<RouteTimes> routes_;
  std::size_t laps_ = 1;
  /// These are keyed by the rounded slowdown. Slowdowns that give the same paces share one variant.
  std::map<long, std::shared_ptr<Variant>> variants_;
};

}  // namespace icsim
