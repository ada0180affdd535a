// This header is internal: it may change in any release.
#pragma once

#include <memory>
#include <string_view>

#include "icsim/collective/schedule.hpp"
#include "icsim/engine/conditions.hpp"
#include "icsim/engine/pair_classes.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

bool sends_between_all_pairs(const Collective& collective);
/// Says whether the stack sends to all peers at once. NCCL's sends go in waves instead.
bool sends_all_at_once(const Collective& collective, Stack stack);
/// Gives the reason why a collective between all pairs must list every pair. The reason is empty if classes
/// of like pairs can stand for them.
std::string_view why_pairs_are_listed(const Platform& platform, const Program& program,
                                      const Collective& collective, Fidelity fidelity);
/// Rejects a collective between all pairs that has too many ranks to list the pairs. `reason` says why they
/// must be listed.
void check_listing(const Program& program, const Collective& collective, std::string_view reason);
/// Applies check_listing to a run that moves every packet, since such a run must list its pairs.
void check_exact(const Program& program, bool is_exact);
/// Says whether the senders fall into few enough classes to be worth examining the platform from one of each.
bool has_few_senders(const LikeParts& parts, std::size_t ranks);

/// Models a collective in which all pairs send at once as a *pattern*: one message for each class of like
/// pairs, over classes of like channels. The network moves the pattern as rates on those classes, so the cost
/// follows the number of classes and not that of the pairs.
///
/// The collective must be the program's only task, with even sizes and routes that are not hashed. Single
/// packets are left out.
struct AllPairs {
  /// Gives null if the program is no such pattern, or has no more than `listed_ranks` ranks.
  static std::unique_ptr<AllPairs> find(const Platform& platform, Router& router, const Program& program,
                                        const Conditions& conditions, std::size_t listed_ranks);

  /// Gives a schedule of `rounds` rounds, each with one message for each class.
  Schedule schedule(const Collective& collective, std::size_t rounds) const;

  LikeParts parts;
  std::size_t ranks = 0;
  std::vector<PairClass> pairs;
  /// Two GPUs of a node reach a third through the same *narrowing*, where a ganged link or a NIC feeds a link
  /// that is no wider, so their packets may arrive in convoys.
  bool may_form_convoys = false;
};

}  // namespace icsim
