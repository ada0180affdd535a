#pragma once

#include <string>
#include <vector>

#include "icsim/workload/model.hpp"

namespace icsim {

/// A layout. A GPU's rank is its coordinates, the first running fastest.
struct Parallel {
  std::size_t tp = 1;
  std::size_t cp = 1;
  std::size_t ep = 1;
  std::size_t dp = 1;
  std::size_t pp = 1;
  std::size_t virtual_stages = 1;
  bool sequence = false;
  /// So many GPUs split one expert, or `tp` if it is 0. The rest of `tp` holds different experts.
  std::size_t expert_tp = 0;

  std::size_t gpus_of_expert() const { return expert_tp > 0 ? expert_tp : tp; }
  /// An *expert rank* is the GPUs that split the same experts. So many hold all of a layer's experts once.
  std::size_t expert_ranks() const { return ep * tp / gpus_of_expert(); }
  std::size_t replica_gpus() const { return tp * cp * ep; }
  std::size_t stage_gpus() const { return tp * cp * ep * dp; }
  std::size_t gpus() const { return stage_gpus() * pp; }
  /// The parts of the model along the pipeline. Part i lies on stage i % pp.
  std::size_t chunks() const { return pp * virtual_stages; }
  /// Like "TP2 x EP4".
  std::string text() const;
};

/// Says where a GPU stands among those that hold a layer's experts.
struct ExpertPlace {
  /// The replicas and CP's ranks each have a whole set of the experts.
  std::size_t set = 0;
  std::size_t rank = 0;
  std::size_t shard = 0;
};
/// `rank` counts within a stage. Training *folds* the experts' layout, as Megatron does: each set lies on
/// neighbouring GPUs, whatever those do in attention.
ExpertPlace expert_place(const Parallel& parallel, std::size_t rank, bool folds);

struct LayerRange {
  std::size_t first = 0;
  std::size_t end = 0;
};
/// Where they do not divide, the last and the first chunk get fewer, since they have the head and the
/// embedding.
LayerRange layers_of_chunk(std::size_t layers, std::size_t chunks, std::size_t chunk);

/// Rejects a layout that the model cannot be cut by, and says which it can.
Parallel read_parallel(const Node& map, const Model& model);
/// Every valid TP, EP and PP on so many GPUs at most, the smallest first.
std::vector<Parallel> instance_layouts(const Model& model, std::size_t most_gpus);

}  // namespace icsim
