// This header is internal: it may change in any release.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "icsim/platform/bundles.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

/// Finds the classes of like devices and channels for work in which all GPUs of a group do the same. It uses
/// colour refinement: devices start with a *colour* for their own figures, and keep sharing one only while
/// their links and neighbours match too. Links are alike only if the same events befall them, so the classes
/// hold for a whole run.
class LikeParts {
 public:
  /// `roles` may give each rank a role. Only GPUs with the same role can then be alike.
  LikeParts(const Platform& platform, std::span<const DeviceId> gpus, const Events& events,
            std::span<const std::size_t> roles = {});

  const Bundles& classes() const { return classes_; }
  /// Gives the first rank of each class of the group's GPUs.
  const std::vector<std::size_t>& senders() const { return senders_; }
  /// Gives the devices' colours as seen from one GPU, which is then like no other.
  std::vector<Colour> seen_from(DeviceId gpu) const;

 private:
  const Platform& platform_;
  std::vector<Colour> link_marks_;
  DeviceRefinement refinement_;
  std::vector<Colour> colours_;
  Bundles classes_;
  std::vector<std::size_t> senders_;
};

/// A pair class stands for `pairs` ordered pairs of ranks that are like (`from`, `to`).
struct PairClass {
  std::size_t from = 0;
  std::size_t to = 0;
  std::size_t pairs = 1;
};

/// Gives the classes of all pairs of a group without listing the pairs. It looks at the platform from one
/// sender of each class, and the receivers that look alike from there form a class with it. On healthy nodes
/// on rails, for example, a receiver is in the sender's node, under the same leaves, in its pod or beyond.
/// That and its place in its node are all that tell one pair from another, however many nodes there are.
///
/// It gives nothing if two senders of one class see different platforms, which refinement cannot rule out.
std::optional<std::vector<PairClass>> find_pair_classes(const LikeParts& parts,
                                                        std::span<const DeviceId> gpus);

}  // namespace icsim
