#include "icsim/network/components/lumps.hpp"

#include <algorithm>

#include "icsim/core/random.hpp"
#include "icsim/platform/path_finder.hpp"

namespace icsim::components {
namespace {

constexpr int most_refinements = 4;
constexpr std::size_t least_saving = 4;

/// A route with more paths than it can list takes a sample, so which of those channels it crosses is chance.
bool is_sampled(const Route& route, const Footprint::Crossing& crossing) {
  return route.paths.size() >= max_paths && crossing.share < 0.999;
}

std::uint64_t role_of(const Footprint::Crossing& crossing) {
  return scramble(crossing.position, static_cast<std::uint64_t>(std::lround(crossing.share * 1e4)));
}

std::size_t count_distinct(std::vector<std::uint64_t> colours) {
  std::ranges::sort(colours);
  return static_cast<std::size_t>(std::unique(colours.begin(), colours.end()) - colours.begin());
}

/// Mixes the colours of a stream's channels into its own.
template <class ColourOf>
std::uint64_t refined(std::uint64_t colour, const Stream& stream, Footprints& footprints,
                      ColourOf colour_of) {
  std::uint64_t sum = 0;
  for (const Footprint::Crossing& crossing : footprints.of(*stream.route).crossings) {
    if (!is_sampled(*stream.route, crossing)) sum += scramble(colour_of(crossing.channel), role_of(crossing));
  }
  return scramble(colour, sum);
}

/// Gives a stream's colour before any refinement, from its size, its pace and its number of paths.
std::uint64_t first_colour(const Batch& batch, std::size_t index) {
  const Stream& stream = batch.streams[index];
  if (!Batch::moves(stream)) return 0;
  // Parts of one buffer differ by a byte, which must not tell them apart.
  const auto roughly = [](double value) {
    return static_cast<std::uint64_t>(std::lround(std::log(value + 1) * 1e3));
  };
  const Seconds delay = batch.delays.empty() ? Seconds() : batch.delays[index];
  const std::uint64_t pace =
      scramble(roughly(stream.cap.value_or(Rate()).value()), roughly(delay.value() * 1e6));
  return scramble(scramble(roughly(stream.size.real()), stream.route->paths.size()), pace);
}

void colour(Batch& batch, Footprints& footprints) {
  batch.survey(footprints);
  batch.lumps = std::make_shared<Lumps>();
  std::vector<std::uint64_t>& streams = batch.lumps->colours;
  std::vector<std::uint64_t>& channels = batch.lumps->resource_colours;
  std::unordered_map<Resource, std::size_t> places;
  for (const Resource resource : batch.resources) {
    places[resource] = channels.size();
    channels.push_back(resource < footprints.platform().channels().size() ? footprints.kind_of(resource) : 0);
  }
  for (std::size_t i = 0; i < batch.streams.size(); ++i) streams.push_back(first_colour(batch, i));
  for (std::size_t round = 0, classes = 0; round < most_refinements; ++round) {
    std::vector<std::uint64_t> sums(channels.size());
    std::vector<std::uint64_t> sampled_at(channels.size());
    for (std::size_t i = 0; i < streams.size(); ++i) {
      if (!Batch::moves(batch.streams[i])) continue;
      const Route& route = *batch.streams[i].route;
      for (const Footprint::Crossing& crossing : footprints.of(route).crossings) {
        const std::size_t place = places.at(crossing.channel);
        if (is_sampled(route, crossing)) {
          sampled_at[place] |= std::uint64_t{1} << (crossing.position % 64);
        } else {
          sums[place] += scramble(streams[i], role_of(crossing));
        }
      }
    }
    for (std::size_t i = 0; i < channels.size(); ++i)
      channels[i] = scramble(scramble(channels[i], sums[i]), sampled_at[i]);
    for (std::size_t i = 0; i < streams.size(); ++i) {
      if (Batch::moves(batch.streams[i]))
        streams[i] = refined(streams[i], batch.streams[i], footprints,
                             [&](ChannelId id) { return channels[places.at(id)]; });
    }
    batch.lumps->colour_count = count_distinct(streams);
    if (std::exchange(classes, batch.lumps->colour_count) == batch.lumps->colour_count) break;
  }
}

}  // namespace

bool is_worth_lumping(Batch& batch, Footprints& footprints) {
  // The links of a torus' ring are alike but feed each other, so as one wide link they would feed themselves.
  if (footprints.platform().torus()) return false;
  if (!batch.lumps) colour(batch, footprints);
  return batch.lumps->colour_count * least_saving <= batch.streams.size();
}

Lumps& lump(Batch& batch, Footprints& footprints, Claims& claims) {
  if (!batch.lumps) colour(batch, footprints);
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
  std::unordered_map<std::uint64_t, std::size_t> by_colour;
  for (std::size_t i = 0; i < batch.streams.size(); ++i) {
    if (!Batch::moves(batch.streams[i])) continue;
    const std::uint64_t own = refined(lumps.colours[i], batch.streams[i], footprints,
                                      [&](ChannelId id) { return claims.partition().cell_of(id); });
    const auto [known, is_new] = by_colour.try_emplace(own, lumps.classes.size());
    if (is_new) lumps.classes.emplace_back();
    lumps.classes[known->second].push_back(i);
  }
  return lumps;
}

std::vector<rate::FlowPlan> plan_lumps(const Batch& batch, const Claims& claims, rate::Planner& planner) {
  std::vector<std::vector<const Route*>> routes;
  for (const std::vector<std::size_t>& members : batch.lumps->classes) {
    routes.emplace_back();
    for (const std::size_t i : members) routes.back().push_back(batch.streams[i].route);
  }
  return planner.plans_of(routes, [&](ChannelId id) {
    const std::size_t cell = claims.partition().cell_of(id);
    return rate::Planner::ChannelClass{claims.version_of(cell), &claims.partition().members(cell)};
  });
}

}  // namespace icsim::components
