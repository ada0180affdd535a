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

/// A Step models one step of a language model, as the user describes it: one token for each sequence in
/// decode, whole prompts in prefill, or one optimiser step in training. `step_program` turns it into
/// operators and collectives. Under the `ideal` stack, an operator takes the longer of FLOPs / peak and bytes
/// / bandwidth. Under the real stacks it takes
///
///   kernels x kernel + hypot(bytes / (bandwidth x memory_efficiency), FLOPs / (peak x flops_efficiency))
///
/// For example, a decode step that reads 16 GB of weights at 3.2 TB/s takes at least 5 ms. Speculative
/// decoding, prefix caching and offloading to the host are not modelled. docs/llm.md and docs/training.md
/// describe the keys.
struct Step {
  Model model;
  StepPhase phase = StepPhase::decode;
  std::size_t batch = 1;
  /// This is 0 unless the scenario gives it.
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
  /// The GPUs are in rank order.
  std::vector<DeviceId> gpus;
  Location at;
  /// The layers with experts take `routing` and then these, in turn.
  std::vector<Routing> further_routings;
  /// This is set by `dispatch: auto`. The phase and the fabric then choose the dispatch, and
  /// `routing.dispatch` holds only under the `ideal` stack.
  bool chooses_dispatch = false;
  bool shards_weights = false;
  bool asks_two_batches = false;
  bool overlaps_tp = false;
  /// This is the checkpoint's own quantisation. It is empty if the step trains or has a `dtype`.
  std::optional<Quantization> quantization;
  /// A token passes each expert with this chance, averaged over the layers. The list is empty unless a
  /// routing is given.
  std::vector<double> expert_chances;
  bool reduces_in_32_bits = false;
  /// A serving engine's step mixes sequences of all lengths, so the engine itself supplies each EP rank's
  /// tokens and a layer's attention.
  struct Served {
    std::vector<double> tokens;
    Compute attention;
  };
  std::optional<Served> served;

  bool trains() const { return phase == StepPhase::train; }
  std::size_t micro_batches() const;
  /// These give the sequences and the tokens that one rank of the EP group has in a micro-batch. The first
  /// rank has the most.
  std::size_t sequences(std::size_t ep_rank = 0) const;
  double tokens(std::size_t ep_rank = 0) const;
  double shard() const { return 1 / real(parallel.tp); }
  /// Gives one GPU's share of the KV cache. A KV head is never split, so if TP has more GPUs than there are
  /// KV heads, each head is held several times.
  double kv_shard() const { return 1 / real(std::min(parallel.tp, model.kv_parts())); }
  /// Gives the bytes of a stored weight. Training keeps its weights in 16 bits, and narrows them for each
  /// product.
  double weight_bytes() const { return trains() ? wide_bytes : bytes_of(precision); }
  Bytes to_bytes(double bytes) const;
  NumberFormat format_of(NumberFormat Quantization::*part) const {
    if (quantization) return *quantization.*part;
    return {trains() ? Precision::bits16 : precision, precision};
  }
  double kv_shard(const Layer& layer) const { return 1 / real(std::min(parallel.tp, layer.kv_parts)); }
  /// Gives the bytes that one GPU holds of `elements` of a layer's cache, of which `index` are the indexer's.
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
  /// Says whether each GPU keeps the shared experts whole, as vLLM and SGLang do in inference with scattered
  /// tokens.
  bool copies_shared_experts() const { return scatters_tokens() && !trains(); }
  /// Says whether sharded weights are gathered anew for each pass. A pipeline makes the passes too short for
  /// that.
  bool gathers_each_pass() const { return shards_weights && parallel.pp == 1; }
  /// Says whether selective recomputation repeats half of the products. With fused attention there are no
  /// scores to drop, and PyTorch's selective checkpointing under FSDP keeps the results of attention and of
  /// every other product.
  bool recomputes_half_the_products() const {
    return recompute == Recompute::selective && shards_weights && fuses_attention;
  }
  /// Says whether gradients are reduced whenever a chunk ends its turn of `pp` passes, as sharded gradients
  /// on interleaved stages are.
  bool reduces_each_turn() const { return shards_weights && parallel.virtual_stages > 1; }
};

/// Gives the keys that llm and serving workloads share. It leaves out `phase`, `batch` and `context`, which a
/// serving workload lacks.
const Schema<Step>& step_schema();
/// Reads the keys that depend on each other. `step` must already hold those that `step_schema` reads.
void complete_step(const Node& map, const Platform& platform, Step& step);

/// This counts the weights that one GPU holds of a layer, in elements.
struct LayerWeights {
  double matrices = 0;
  double experts = 0;
  /// These are the weights of norms and routers, which every GPU holds whole.
  double copied = 0;
  /// This part of `matrices` is the mixer's.
  double mixer = 0;
};
LayerWeights weights_of(const Step& step, std::size_t layer);

/// Gives the bytes that one GPU keeps of a sequence in one layer.
double cache_of_layer(const Step& step, const Layer& layer, std::size_t length);
/// Gives the memory use of the fullest GPU of a stage.
MemoryUse stage_memory(const Step& step, const Platform& platform, std::size_t stage);
bool fits_in_memory(const Step& step, const Platform& platform);
/// Gives the largest batch that fits in memory, or in training the largest micro-batch.
std::size_t largest_batch(Step step, const Platform& platform);

/// Says whether the step would fit even if it kept the outputs of its norms and activation functions.
bool fits_with_all_activations(const Step& step, const Platform& platform);

Program step_program(const Step& step, const Platform& platform);

}  // namespace icsim
