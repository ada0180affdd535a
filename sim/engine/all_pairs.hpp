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
/// Says why such a collective must list its pairs, and is empty if its classes of like pairs can stand for
/// them.
std::string_view why_pairs_are_listed(const Platform& platform, const Program& program,
                                      const Collective& collective, Fidelity fidelity);
/// Rejects a collective between all pairs if it has too many ranks to list them, which it must for this
/// reason.
void check_listing(const Program& program, const Collective& collective, std::string_view reason);
/// Does so for every such collective of a run that moves every packet.
void check_exact(const Program& program, bool is_exact);
/// Says whether so many classes of senders save enough to be worth looking at the platform from each.
bool has_few_senders(const LikeParts& parts, std::size_t ranks);

/// A program's only collective, in which all pairs send at once, as a *pattern*: one message for each class
/// of like pairs, over classes of like channels. The network then moves it as rates on those classes, and its
/// cost follows their number and not that of the pairs.
struct AllPairs {
  /// Gives null if the program is no such pattern, or has no more than `listed_ranks` ranks.
  static std::unique_ptr<AllPairs> find(const Platform& platform, Router& router, const Program& program,
                                        const Conditions& conditions, std::size_t listed_ranks);

  /// Gives so many rounds, each with one message for each class.
  Schedule schedule(const Collective& collective, std::size_t rounds) const;

  LikeParts parts;
  std::size_t ranks = 0;
  std::vector<PairClass> pairs;
  /// Two GPUs of a node reach a third over the same narrowing, where their packets may arrive in convoys.
  bool may_form_convoys = false;
};

}  // namespace icsim
