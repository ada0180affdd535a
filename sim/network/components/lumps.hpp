// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/batch.hpp"
#include "icsim/network/rate/flow_plan.hpp"
#include "icsim/network/work_limits.hpp"

namespace icsim::components {

/// A batch that moves live as the classes of its Quotient, over cells of like bundles. Other batches split
/// the cells further, and the classes with them, but the batches are not refined together. So the members of
/// a class can differ, and a result that rests on lumps says so.
struct Lumps {
  /// By stream.
  std::vector<std::uint64_t> colours;
  std::size_t colour_count = 0;
  /// By resource of the batch, until the cells have been split by them.
  std::vector<std::uint64_t> resource_colours;
  struct Class {
    /// These are positions in the batch.
    std::vector<std::size_t> members;
    Bytes size;
  };
  /// These are as of when it had so many cells.
  std::vector<std::shared_ptr<Class>> classes;
  std::size_t cell_count = 0;
  /// By class, in the run's own network of lumps.
  std::shared_ptr<const std::vector<rate::FlowPlan>> plans;
};

/// Says whether the batch's streams fall into so few classes that lumping saves much. It splits no cell.
bool is_worth_lumping(Batch& batch, Footprints& footprints, const WorkLimits& limits);
/// Gives the batch's classes for the cells as they are now, after splitting those by its colours.
Lumps& lump(Batch& batch, Footprints& footprints, Claims& claims, const WorkLimits& limits);
/// These are the routes of each class of a batch.
using LikeRoutes = std::vector<std::vector<const Route*>>;
LikeRoutes routes_of_lumps(const Batch& batch);
std::vector<rate::FlowPlan> plan_lumps(const LikeRoutes& routes, const Claims& claims,
                                       rate::Planner& planner);

}  // namespace icsim::components
