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

  std::size_t stage_gpus() const { return tp * cp * ep * dp; }
  std::size_t gpus() const { return stage_gpus() * pp; }
  /// The parts of the model along the pipeline. Part i lies on stage i % pp.
  std::size_t chunks() const { return pp * virtual_stages; }
  /// Like "TP2 x EP4".
  std::string text() const;
};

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
