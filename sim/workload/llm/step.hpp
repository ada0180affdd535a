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
inline double bytes_of(NumberFormat format) { return bytes_of(format.stored) * format.size_factor; }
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
  /// The layers with experts take `routing` and then these, in turn.
  std::vector<Routing> further_routings;
  /// With `dispatch: auto` the phase and the fabric choose, and `routing.dispatch` is only the textbook's.
  bool chooses_dispatch = false;
  bool shards_weights = false;
  bool asks_two_batches = false;
  bool overlaps_tp = false;
  /// It is the model's own, unless the step trains or has a `dtype`.
  std::optional<Quantization> quantization;
  /// A token passes each expert with this chance in the mean layer. It is empty unless a routing is given.
  std::vector<double> expert_chances;
  bool reduces_in_32_bits = false;
  /// A serving engine's step mixes sequences of all lengths. It gives each EP rank's tokens, and a layer's
  /// attention.
  struct Served {
    std::vector<double> tokens;
    Compute attention;
  };
  std::optional<Served> served;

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
  NumberFormat format_of(NumberFormat Quantization::*part) const {
    if (quantization) return *quantization.*part;
    return {trains() ? Precision::bits16 : precision, precision};
  }
  double kv_shard(const Layer& layer) const { return 1 / real(std::min(parallel.tp, layer.kv_parts)); }
  /// Gives the bytes that one GPU has of so many elements of a layer's cache, of which `index` are the
  /// indexer's.
  double cache_on_gpu(const Layer& layer, double elements, double index) const {
    return ((elements - index) * kv_shard(layer) + index) * bytes_of(kv_precision);
  }
  bool exchanges_tokens() const {
    return parallel.expert_ranks() > 1 && routing.dispatch != Routing::Dispatch::none;
  }
  /// Says whether each micro-batch runs as two halves, of which one computes while the other's tokens travel.
  bool has_halves() const {
    return asks_two_batches && exchanges_tokens() && (phase != StepPhase::decode || sequences() > 1);
  }
  /// Says whether each GPU of a TP group has only its own part of the tokens when they leave for the experts.
  bool scatters_tokens() const {
    return parallel.tp > 1 && exchanges_tokens() && (parallel.sequence || parallel.gpus_of_expert() == 1);
  }
  /// Inference then keeps the shared experts whole on each GPU, as vLLM and SGLang do.
  bool copies_shared_experts() const { return scatters_tokens() && !trains(); }
  /// Sharded weights are gathered anew for each pass, unless a pipeline makes the passes too short for that.
  bool gathers_each_pass() const { return shards_weights && parallel.pp == 1; }
  /// With fused attention there are no scores to drop, and PyTorch's selective checkpointing under FSDP keeps
  /// the results of attention and of every other product.
  bool recomputes_half_the_products() const {
    return recompute == Recompute::selective && shards_weights && fuses_attention;
  }
  /// Sharded gradients on interleaved stages are reduced whenever a chunk ends its turn of `pp` passes.
  bool reduces_each_turn() const { return shards_weights && parallel.virtual_stages > 1; }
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
  /// This part of `matrices` is the mixer's.
  double mixer = 0;
};
LayerWeights weights_of(const Step& step, std::size_t layer);

/// Gives the bytes that one GPU keeps of a sequence in one layer.
double cache_of_layer(const Step& step, const Layer& layer, std::size_t length);
/// Of the fullest GPU of a stage.
MemoryUse stage_memory(const Step& step, const Platform& platform, std::size_t stage);
bool fits_in_memory(const Step& step, const Platform& platform);
/// For training, the largest micro-batch.
std::size_t largest_batch(Step step, const Platform& platform);

/// Says whether the step would fit even if it kept the outputs of its norms and activation functions.
bool fits_with_all_activations(const Step& step, const Platform& platform);

Program step_program(const Step& step, const Platform& platform);

}  // namespace icsim
