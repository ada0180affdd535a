// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/batch.hpp"
#include "icsim/network/rate/flow_plan.hpp"
#include "icsim/network/work_limits.hpp"

namespace icsim::components {

/// A *lumped* batch moves live as the classes of its Quotient. Each class of like streams is one wide stream,
/// called a lump, and each cell of like bundles is one wide link. A lump's size and cap are the sums of its
/// members', and all members arrive together.
///
/// This is an approximation. Other batches split the cells further, and the classes with them, but the
/// batches are not refined together. The members of a class can therefore differ, and a result that rests on
/// lumps says so.
struct Lumps {
  /// This holds the colour of each stream. Streams of one colour are alike.
  std::vector<std::uint64_t> colours;
  std::size_t colour_count = 0;
  /// This holds the colour of each resource of the batch. It is emptied once the cells have been split by
  /// these colours.
  std::vector<std::uint64_t> resource_colours;
  struct Class {
    /// The members are positions of streams in the batch.
    std::vector<std::size_t> members;
    Bytes size;
  };
  /// The classes were worked out when the batch had `cell_count` cells, and are stale once it has more.
  std::vector<std::shared_ptr<Class>> classes;
  std::size_t cell_count = 0;
  /// This holds a plan for each class, made by the rate network of the run's LiveLumps.
  std::shared_ptr<const std::vector<rate::FlowPlan>> plans;
};

/// Says whether the batch's streams fall into so few classes that lumping saves much. It splits no cell.
bool is_worth_lumping(Batch& batch, Footprints& footprints, const WorkLimits& limits);
/// Splits the cells by the batch's colours, and gives the batch's classes for the cells as they then are.
Lumps& lump(Batch& batch, Footprints& footprints, Claims& claims, const WorkLimits& limits);
/// These are the routes of each class of a batch.
using LikeRoutes = std::vector<std::vector<const Route*>>;
LikeRoutes routes_of_lumps(const Batch& batch);
std::vector<rate::FlowPlan> plan_lumps(const LikeRoutes& routes, const Claims& claims,
                                       rate::Planner& planner);

}  // namespace icsim::components
