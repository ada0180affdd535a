// This header is internal: it may change in any release.
#pragma once

#include <unordered_map>

#include <boost/container/small_vector.hpp>
#include <boost/container_hash/hash.hpp>

#include "icsim/program/serving_pool.hpp"
#include "icsim/serving/side_runs.hpp"

namespace icsim::serving {

/// A step's *shape* is all that its products and its traffic depend on.
struct StepShape {
  bool has_prompts = false;
  /// The fullest rank has `tokens` tokens, and the other ranks have the share `others` of that on average.
  double tokens = 0;
  double others = 0;
  /// Where attention overlaps other work, this is its time in seconds, without its kernels' fixed cost.
  double attention = 0;
  /// A rank is *hit* if a fault or other traffic is on its own links. The fullest hit rank has this share of
  /// `tokens`.
  double hit = 0;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): the compiler writes the comparison of a bool.
  auto operator<=>(const StepShape&) const = default;
};

/// Models the time of a step by interpolation, on some GPUs whose links have one state of health.
///
/// Shapes are simulated on a fixed lattice, each when it is first needed, and a step between them is
/// interpolated linearly along each axis. No request moves the lattice, so none changes the time of an
/// earlier one. In decoding, the tokens' axis has the points 1, 2, 3, 4, 6, 8, 12 and so on. For example, a
/// step of 20 tokens is half of the one of 16 and half of the one of 24, in its time, its bytes and its
/// stalls. The model omits any jump between two points, and how the tokens are spread over the ranks other
/// than the fullest.
class StepTimes {
 public:
  using Blend = boost::container::small_vector<std::pair<StepShape, double>, 8>;

  using Ranks = std::vector<std::size_t>;

  /// `hit` lists the ranks that the events affect.
  StepTimes(const SideRuns& runs, const ServedModel& model, std::span<const DeviceId> gpus, Events events,
            Ranks hit = {})
      : runs_(runs),
        model_(model),
        gpus_(gpus.begin(), gpus.end()),
        events_(std::move(events)),
        hit_(std::move(hit)) {}

  StepShape shape_of(const StageWork& work) const { return shape_of(work, hit_); }
  StepShape shape_of(const StageWork& work, const Ranks& hit) const;
  /// These give the lattice's shapes around a shape, with their weights. The second lattice is for steps
  /// beside other traffic, which are dearer to simulate, and of which only the slowdown is used.
  static Blend around(const StepShape& shape);
  static Blend coarsely_around(const StepShape& shape);
  const StepSample& sample(std::size_t stage, StagePart part, const StepShape& shape);
  Program write(std::span<const DeviceId> gpus, std::size_t stage, StagePart part, const StepShape& shape,
                const Ranks& hit = {}) const;
  const Events& events() const { return events_; }

 private:
  double seconds_of(const Compute& attention) const;

  const SideRuns& runs_;
  const ServedModel& model_;
  std::vector<DeviceId> gpus_;
  Events events_;
  Ranks hit_;
  using Key = std::tuple<std::size_t, StagePart, bool, double, double, double, double>;
  std::unordered_map<Key, StepSample, boost::hash<Key>> samples_;
};

}  // namespace icsim::serving
