#include "icsim/workload/llm/parallel.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

std::vector<std::size_t> valid_tp(const Model& model) {
  std::vector<std::size_t> sizes{1};
  for (std::size_t gpus = 2; gpus <= model.heads; ++gpus) {
    if (model.heads % gpus == 0 && (model.kv_parts() % gpus == 0 || gpus % model.kv_parts() == 0))
      sizes.push_back(gpus);
  }
  return sizes;
}

/// Gives the largest EP for a model. The experts need not divide evenly: some GPUs then hold one more.
std::size_t most_ep(const Model& model) {
  return std::clamp<std::size_t>(model.experts.count, 1, most_listed_ranks);
}

void check_expert_tp(const Location& at, const Parallel& parallel, const Model& model) {
  if (model.experts.count == 0) reject(at, "'expert_tp' has no effect on a model with no experts; remove it");
  if (parallel.tp % parallel.expert_tp != 0)
    reject(at, fmt::format("expert_tp: give a divisor of tp, {}", parallel.tp));
  if (parallel.expert_ranks() > most_ep(model))
    reject(at, fmt::format(
                   "expert_tp: ep x tp / expert_tp comes to {}, and {} has {}; raise expert_tp or lower ep",
                   parallel.expert_ranks(), model.name, counted(model.experts.count, "expert")));
}

}  // namespace

std::string Parallel::text() const {
  std::vector<std::string> parts;
  for (const auto& [name, size] : {std::pair{"TP", tp}, {"CP", cp}, {"EP", ep}, {"PP", pp}, {"DP", dp}}) {
    if (size > 1) parts.push_back(fmt::format("{}{}", name, size));
  }
  const std::string all = parts.empty() ? "TP1" : fmt::format("{}", fmt::join(parts, " x "));
  return gpus_of_expert() == tp ? all : fmt::format("{} (expert TP{})", all, expert_tp);
}

ExpertPlace expert_place(const Parallel& parallel, std::size_t rank, bool folds) {
  const std::size_t split = parallel.gpus_of_expert();
  const std::size_t ranks = parallel.expert_ranks();
  if (folds) return {rank / split / ranks, rank / split % ranks, rank % split};
  const std::size_t ep_rank = rank / (parallel.tp * parallel.cp) % parallel.ep;
  return {rank / parallel.replica_gpus() * parallel.cp + rank / parallel.tp % parallel.cp,
          (ep_rank * parallel.tp + rank % parallel.tp) / split, rank % split};
}

LayerRange layers_of_chunk(std::size_t layers, std::size_t chunks, std::size_t chunk) {
  const std::size_t spare = layers % chunks;
  const std::size_t first_with_spare = spare + 1 == chunks ? 0 : 1;
  const auto start_of = [&](std::size_t index) {
    return index * (layers / chunks) + std::min(spare, index - std::min(index, first_with_spare));
  };
  return {start_of(chunk), start_of(chunk + 1)};
}

Parallel read_parallel(const Node& map, const Model& model) {
  const auto size = whole_number(1, 1'000'000);
  static const Schema<Parallel> schema(
      "a parallel layout",
      {{"tp", "GPUs that share each matrix", &Parallel::tp, size},
       {"cp", "GPUs that share each sequence's context", &Parallel::cp, size},
       {"ep", "GPUs that share the experts, each with sequences of its own", &Parallel::ep, size},
       {"expert_tp", "GPUs that split one expert; tp unless given. The rest of tp holds different experts",
        &Parallel::expert_tp, size},
       {"dp", "replicas", &Parallel::dp, size},
       {"pp", "pipeline stages", &Parallel::pp, size},
       {"virtual_stages", "chunks of the model on each stage, interleaved", &Parallel::virtual_stages, size},
       {"sequence", "whether TP also splits the tokens between its matrices", &Parallel::sequence,
        read_flag}});
  const Parallel parallel = schema.read(map);
  if (model.totals && parallel.tp > 1)
    reject(map.location_of("tp"),
           fmt::format(
               "tp: {} is given by its totals, which no TP can cut; use 1, and spread it by 'ep' or 'pp'",
               model.name));
  const std::vector<std::size_t> sizes = valid_tp(model);
  if (std::ranges::find(sizes, parallel.tp) == sizes.end()) {
    reject(map.location_of("tp"),
           fmt::format("tp: {} GPUs cannot share the {} query and {} KV heads of {} evenly; use one of {}",
                       parallel.tp, model.heads, model.kv_heads, model.name, fmt::join(sizes, ", ")));
  }
  if (parallel.ep > most_ep(model))
    reject(map.location_of("ep"), fmt::format("ep: {} has {}; use {} at most", model.name,
                                              counted(model.experts.count, "expert"), most_ep(model)));
  if (parallel.expert_tp > 0) check_expert_tp(map.location_of("expert_tp"), parallel, model);
  if (parallel.chunks() > model.layers + (parallel.virtual_stages > 1 ? 2 : 0))
    reject(map.location_of("pp"),
           fmt::format("pp: {} cannot fill {} of a pipeline; keep pp x virtual_stages to {} at most",
                       counted(model.layers, "layer"), counted(parallel.chunks(), "part"), model.layers));
  if (parallel.virtual_stages > 1 && parallel.pp == 1)
    reject(map.location_of("virtual_stages"), "virtual_stages has no effect without 'pp'; use 1");
  if (static_cast<double>(parallel.tp * parallel.ep * parallel.pp) *
          static_cast<double>(parallel.cp * parallel.dp) >
      1e9)
    reject(map.at, "this layout has over a billion GPUs; check its sizes");
  return parallel;
}

std::vector<Parallel> instance_layouts(const Model& model, std::size_t most_gpus) {
  std::vector<Parallel> layouts;
  for (std::size_t pp = 1; pp <= model.layers; pp *= 2) {
    for (const std::size_t tp : valid_tp(model)) {
      for (std::size_t ep = 1; ep <= most_ep(model) && tp * ep * pp <= most_gpus; ++ep) {
        if (most_ep(model) % ep == 0) layouts.push_back({.tp = tp, .ep = ep, .pp = pp});
      }
    }
  }
  std::ranges::stable_sort(layouts, {}, &Parallel::gpus);
  return layouts;
}

}  // namespace icsim
