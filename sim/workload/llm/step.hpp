#pragma once

#include <map>

#include "icsim/core/schema.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/program/program.hpp"
#include "icsim/workload/llm/parallel.hpp"
#include "icsim/workload/llm/routing.hpp"

namespace icsim {

enum class StepPhase { decode, prefill, train };
inline constexpr std::array<std::string_view, 3> phase_names{"decode", "prefill", "train"};
enum class Recompute { none, selective, full };

/// Activations, partial sums, norms and routers have 16 bits whatever the weights have.
inline constexpr double wide_bytes = 2;
inline double bytes_of(Precision precision) { return bits_of(precision) / 8.0; }
inline double real(std::size_t count) { return static_cast<double>(count); }

/// One step of a model, as the user describes it.
struct Step {
  Model model;
  StepPhase phase = StepPhase::decode;
  std::size_t batch = 1;
  /// 0 unless given.
  std::size_t micro_batch = 0;
  std::size_t context = 0;
  Precision precision = Precision::bits16;
  Precision kv_precision = Precision::bits16;
  Precision dispatch_precision = Precision::bits16;
  Parallel parallel;
  AlgorithmChoice algorithm;
  std::optional<Protocol> protocol;
  Routing routing;
  Recompute recompute = Recompute::none;
  bool shards_optimizer = true;
  std::optional<Bytes> bucket;
  bool overlaps = true;
  bool fuses_attention = true;
  bool has_tables_on_host = false;
  std::map<Op, Seconds> measured;
  Seconds measured_overhead;
  /// In rank order.
  std::vector<DeviceId> gpus;
  Location at;

  bool trains() const { return phase == StepPhase::train; }
  std::size_t micro_batches() const;
  /// In a micro-batch, on a rank of the EP group. The first has the most.
  std::size_t sequences(std::size_t ep_rank = 0) const;
  double tokens(std::size_t ep_rank = 0) const;
  double shard() const { return 1 / real(parallel.tp); }
  /// A KV head is never split, so beyond that many GPUs each is held several times.
  double kv_shard() const { return 1 / real(std::min(parallel.tp, model.kv_parts())); }
  /// Training keeps its weights in 16 bits, and narrows them for each product.
  double weight_bytes() const { return trains() ? wide_bytes : bytes_of(precision); }
  Bytes to_bytes(double bytes) const;
};

/// The keys of an llm workload, but for `phase`, `batch` and `context`, which a serving one lacks.
const Schema<Step>& step_schema();
/// Reads the keys that depend on each other. `step` has the schema's.
void complete_step(const Node& map, const Platform& platform, Step& step);

/// Weights on one GPU, in elements.
struct LayerWeights {
  double matrices = 0;
  double experts = 0;
  /// Norms and routers, which every GPU has whole.
  double copied = 0;
};
LayerWeights weights_of(const Step& step, std::size_t layer);

/// Of the fullest GPU of a stage.
MemoryUse stage_memory(const Step& step, const Platform& platform, std::size_t stage);
bool fits_in_memory(const Step& step, const Platform& platform);
/// For training, the largest micro-batch.
std::size_t largest_batch(Step step, const Platform& platform);

Program step_program(const Step& step, const Platform& platform);

}  // namespace icsim
