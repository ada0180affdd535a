// This header is internal: it may change in any release.
#pragma once

#include <list>

#include "icsim/platform/link_match.hpp"
#include "icsim/serving/step_times.hpp"

namespace icsim::serving {

/// An instance class holds instances whose GPUs and links are alike and wired alike. They share the step
/// times of the first instance for as long as they are healthy.
class InstanceClass {
 public:
  InstanceClass(const SideRuns& runs, const ServedModel& served, std::span<const DeviceId> first)
      : model(served), gpus(first.begin(), first.end()), times(runs, served, first, {}), runs_(runs) {}

  /// Gives the channels that the first instance's steps use, each with its load while their busiest link is
  /// full.
  const std::vector<ChannelLoad>& footprint();
  /// Maps the footprint's channels to the matching ones of other GPUs, or gives nothing if those GPUs are not
  /// of this class.
  std::optional<ChannelMap> match(std::span<const DeviceId> others);

  const ServedModel& model;
  const std::vector<DeviceId> gpus;
  StepTimes times;

 private:
  const SideRuns& runs_;
  std::optional<std::vector<ChannelLoad>> footprint_;
};

/// Keeps the classes of all the runs of a search, so that no step is simulated twice.
class InstanceClasses {
 public:
  explicit InstanceClasses(const SideRuns& runs) : runs_(runs) {}

  InstanceClass& of(const ServedModel& model, std::span<const DeviceId> gpus);

 private:
  const SideRuns& runs_;
  /// The class that was last asked for comes first.
  std::list<InstanceClass> classes_;
  std::map<std::pair<const ServedModel*, DeviceId>, InstanceClass*> known_;
};

}  // namespace icsim::serving
