#pragma once

#include <string>
#include <vector>

#include "icsim/workload/model.hpp"

namespace icsim {

/// A Parallel is a *layout*: it says how a job is divided among GPUs by tensor, context, expert, data and
/// pipeline parallelism. A step runs on tp x cp x ep x dp x pp GPUs, which are ranked with the first
/// coordinate running fastest. For example, with tp 2 and dp 4, ranks 0 and 1 form the first replica.
struct Parallel {
  std::size_t tp = 1;
  std::size_t cp = 1;
  std::size_t ep = 1;
  std::size_t dp = 1;
  std::size_t pp = 1;
  std::size_t virtual_stages = 1;
  bool sequence = false;
  /// This many GPUs split one expert, or all `tp` if it is 0. The other GPUs of a TP group hold different
  /// experts.
  std::size_t expert_tp = 0;

  std::size_t gpus_of_expert() const { return expert_tp > 0 ? expert_tp : tp; }
  /// An *expert rank* is the GPUs that split the same experts. This gives how many of them hold one copy of a
  /// layer's experts.
  std::size_t expert_ranks() const { return ep * tp / gpus_of_expert(); }
  std::size_t replica_gpus() const { return tp * cp * ep; }
  std::size_t stage_gpus() const { return tp * cp * ep * dp; }
  std::size_t gpus() const { return stage_gpus() * pp; }
  /// Gives the number of *chunks*, which are the parts of the model along the pipeline. Chunk i lies on stage
  /// i % pp.
  std::size_t chunks() const { return pp * virtual_stages; }
  /// Describes the layout, like "TP2 x EP4".
  std::string text() const;
};

/// This says where a GPU stands among those that hold a layer's experts.
struct ExpertPlace {
  /// A *set* is one copy of all the experts. Each replica and each CP rank has its own.
  std::size_t set = 0;
  std::size_t rank = 0;
  std::size_t shard = 0;
};
/// Gives the place of a GPU whose `rank` counts within a stage. Training *folds* the experts' layout, as
/// Megatron does: each set lies on neighbouring GPUs, whatever those do in attention.
ExpertPlace expert_place(const Parallel& parallel, std::size_t rank, bool folds);

struct LayerRange {
  std::size_t first = 0;
  std::size_t end = 0;
};
/// Gives the layers of a chunk. If the layers do not divide evenly, the last and the first chunk get fewer,
/// since they also have the output head and the embedding.
LayerRange layers_of_chunk(std::size_t layers, std::size_t chunks, std::size_t chunk);

/// Reads a layout. It rejects one that cannot divide the model, and names those that can.
Parallel read_parallel(const Node& map, const Model& model);
/// Lists every valid combination of TP, EP and PP on at most `most_gpus`, the smallest first.
std::vector<Parallel> instance_layouts(const Model& model, std::size_t most_gpus);

}  // namespace icsim
