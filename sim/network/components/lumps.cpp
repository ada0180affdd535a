#include "icsim/network/components/lumps.hpp"

#include <algorithm>

#include "icsim/core/random.hpp"
#include "icsim/network/components/quotient.hpp"

namespace icsim::components {
namespace {

constexpr std::size_t least_saving = 4;

void colour(Batch& batch, Footprints& footprints, const WorkLimits& limits) {
  batch.survey(footprints);
  const std::vector<TimedStream> moving = batch.moving();
  Quotient quotient =
      Quotient::among_others(footprints, moving, batch.streams.size() / least_saving, limits.lumps_in_batch);
  batch.lumps = std::make_shared<Lumps>(Lumps{std::vector<Colour>(batch.streams.size()),
                                              quotient.stream_classes, std::move(quotient.resource_colours)});
  for (std::size_t i = 0; i < moving.size(); ++i)
    batch.lumps->colours[moving[i].stream.tag] = quotient.stream_colours[i];
}

}  // namespace

bool is_worth_lumping(Batch& batch, Footprints& footprints, const WorkLimits& limits) {
  // The links of a torus' ring are alike but feed each other, so as one wide link they would feed themselves.
  if (footprints.platform().torus()) return false;
  if (!batch.lumps) colour(batch, footprints, limits);
  return batch.lumps->colour_count * least_saving <= batch.streams.size();
}

Lumps& lump(Batch& batch, Footprints& footprints, Claims& claims, const WorkLimits& limits) {
  if (!batch.lumps) colour(batch, footprints, limits);
  Lumps& lumps = *batch.lumps;
  if (!lumps.resource_colours.empty()) {
    std::shared_ptr<const Partition::Cells> cells =
        claims.cells_of(batch.resources, std::exchange(lumps.resource_colours, {}));
    if (!batch.cells) batch.cells = std::move(cells);
  }
  if (!batch.cells || std::exchange(lumps.cell_count, batch.cells->size()) == batch.cells->size())
    return lumps;
  lumps.classes.clear();
  lumps.plans.reset();
  std::vector<std::size_t> moving;
  std::vector<Colour> colours;
  for (std::size_t i = 0; i < batch.streams.size(); ++i) {
    if (!Batch::moves(batch.streams[i])) continue;
    moving.push_back(i);
    Colour& own = colours.emplace_back(lumps.colours[i]);
    for (const Footprint::Crossing& crossing : footprints.of(*batch.streams[i].route).crossings)
      own += scramble(claims.partition().cell_of(crossing.channel), role_of(crossing));
  }
  for (std::vector<std::size_t>& members : Quotient::classes_of(colours)) {
    Bytes size;
    for (std::size_t& member : members) size += batch.streams[member = moving[member]].size;
    lumps.classes.push_back(std::make_shared<Lumps::Class>(Lumps::Class{std::move(members), size}));
  }
  return lumps;
}

LikeRoutes routes_of_lumps(const Batch& batch) {
  LikeRoutes routes;
  for (const std::shared_ptr<Lumps::Class>& like : batch.lumps->classes) {
    routes.emplace_back();
    for (const std::size_t i : like->members) routes.back().push_back(batch.streams[i].route);
  }
  return routes;
}

std::vector<rate::FlowPlan> plan_lumps(const LikeRoutes& routes, const Claims& claims,
                                       rate::Planner& planner) {
  return planner.plans_of(routes, [&](ChannelId id) {
    const std::size_t cell = claims.partition().cell_of(id);
    return rate::Planner::ChannelClass{claims.version_of(cell), &claims.partition().members(cell)};
  });
}

}  // namespace icsim::components
