#include <algorithm>
#include <cmath>

#include "icsim/workload/llm/pipeline_order.hpp"
#include "icsim/workload/llm/step.hpp"

namespace icsim {
namespace {

/// A gradient is summed in 32 bits; Adam keeps the weight and two moments in 32 bits.
constexpr double gradient_bytes = 4;
constexpr double adam_bytes = 12;

double experts_on_gpu(const Step& step) {
  return std::ceil(real(step.model.experts.count) / real(step.parallel.ep));
}

/// What a layer keeps of one token for its backward pass, by Korthikanti et al. (arXiv 2205.05198).
double kept_bytes(const Step& step, std::size_t layer) {
  const Model& model = step.model;
  const double width = model.has_experts(layer)
                           ? real(model.experts.width * model.experts.per_token + model.experts.shared_width)
                           : real(model.feed_forward);
  const double whole = real(model.hidden) * (4 * wide_bytes + (step.fuses_attention ? 0 : 2));
  const double split =
      (model.query_width() + model.value_width() + width * (model.gated ? 3 : 2)) * step.shard() +
      model.kv_elements() * step.kv_shard();
  const bool keeps_scores = !step.fuses_attention && step.recompute != Recompute::selective && step.trains();
  return whole * (step.parallel.sequence ? step.shard() : 1) + split * wide_bytes +
         (keeps_scores ? 5 * real(model.heads * step.context) * step.shard() : 0);
}

double activation_bytes(const Step& step, const std::vector<std::size_t>& layers, std::size_t stage) {
  if (step.phase == StepPhase::decode) return 0;
  double all = 0;
  double largest = 0;
  for (const std::size_t layer : layers) {
    all += kept_bytes(step, layer);
    largest = std::max(largest, kept_bytes(step, layer));
  }
  if (!step.trains()) return largest * step.tokens();
  const Parallel& parallel = step.parallel;
  const double inputs =
      real(layers.size() * step.model.hidden) * wide_bytes * (parallel.sequence ? step.shard() : 1);
  const double in_flight =
      real(passes_in_flight(parallel, step.micro_batches(), stage)) / real(parallel.virtual_stages);
  const double logits = stage + 1 == parallel.pp ? real(step.model.vocabulary) * step.shard() * 4 : 0;
  return step.tokens() *
         (logits + (step.recompute == Recompute::full ? inputs * in_flight + largest : all * in_flight));
}

double cache_bytes(const Step& step, const std::vector<std::size_t>& layers) {
  const Model& model = step.model;
  const double sequences = step.trains() ? 0 : std::ceil(real(step.batch) / real(step.parallel.ep));
  if (model.totals)
    return sequences * model.totals->kv.real() * real(step.context * layers.size()) /
           real(model.totals->context * model.layers);
  double positions = 0;
  for (const std::size_t layer : layers)
    positions += real(model.has_window(layer) ? std::min(step.context, model.window.size) : step.context);
  return sequences * positions / real(step.parallel.cp) * model.kv_elements() * step.kv_shard() *
         bytes_of(step.kv_precision);
}

double given_weight_bytes(const Step& step, const Model::Totals& totals,
                          const std::vector<std::size_t>& layers) {
  const double with_experts =
      real(std::ranges::count_if(layers, [&](std::size_t layer) { return step.model.has_experts(layer); }));
  // Byte counts are dealt evenly, whether or not whole experts can be.
  return totals.copied.real() * real(layers.size()) / real(step.model.layers) +
         totals.expert.real() * with_experts * real(step.model.experts.count) / real(step.parallel.ep);
}

struct Needs {
  double weights = 0;
  double cache = 0;
  double activations = 0;
  double optimizer = 0;
};

Needs needs_of(const Step& step, std::size_t stage) {
  const Model& model = step.model;
  const Parallel& parallel = step.parallel;
  std::vector<std::size_t> layers;
  for (std::size_t chunk = stage; chunk < parallel.chunks(); chunk += parallel.pp) {
    const LayerRange range = layers_of_chunk(model.layers, parallel.chunks(), chunk);
    for (std::size_t layer = range.first; layer < range.end; ++layer) layers.push_back(layer);
  }
  const bool is_last = stage + 1 == parallel.pp;
  const double ends = (stage == 0 ? 1 : 0) + (is_last && (stage > 0 || !model.tied_embeddings) ? 1 : 0);
  LayerWeights sum{ends * model.vocabulary_weights() * step.shard(), 0, is_last ? real(model.hidden) : 0};
  for (const std::size_t layer : layers) {
    const LayerWeights own = weights_of(step, layer);
    sum = {sum.matrices + own.matrices, sum.experts + own.experts, sum.copied + own.copied};
  }
  const double tables =
      step.has_tables_on_host ? 0 : model.tables.size.real() / real(parallel.gpus() / parallel.dp);
  const double weights = model.totals
                             ? given_weight_bytes(step, *model.totals, layers)
                             : (sum.matrices + sum.experts) * step.weight_bytes() + sum.copied * wide_bytes;
  const double all = sum.matrices + sum.copied + sum.experts;
  const double own = step.shards_optimizer ? ((sum.matrices + sum.copied) / real(parallel.ep) + sum.experts) /
                                                 real(parallel.dp * parallel.cp)
                                           : all;
  return {weights + tables, cache_bytes(step, layers), activation_bytes(step, layers, stage),
          step.trains() ? all * gradient_bytes + own * adam_bytes : 0};
}

}  // namespace

LayerWeights weights_of(const Step& step, std::size_t layer) {
  const Model& model = step.model;
  const bool has_experts = model.has_experts(layer);
  const double block =
      has_experts ? model.block_weights(model.experts.shared_width) : model.feed_forward_weights();
  return {(model.query_and_output_weights() + block) * step.shard() +
              model.key_and_value_weights() * step.kv_shard(),
          has_experts ? model.block_weights(model.experts.width) * experts_on_gpu(step) * step.shard() : 0,
          (model.norm_weights() - real(model.hidden)) / real(model.layers) +
              (has_experts ? model.router_weights() : 0)};
}

MemoryUse stage_memory(const Step& step, const Platform& platform, std::size_t stage) {
  const std::span<const DeviceId> gpus =
      std::span(step.gpus).subspan(stage * step.parallel.stage_gpus(), step.parallel.stage_gpus());
  const Device& fullest = platform.device(std::ranges::min(gpus, {}, [&](DeviceId id) {
    return platform.device(id).memory.value_or(max_size) - platform.device(id).workspace;
  }));
  const Needs needs = needs_of(step, stage);
  // A search may ask for more than a size can hold.
  const auto size = [](double bytes) { return Bytes(std::llround(std::min(bytes, max_size.real() * 2))); };
  return {
      size(needs.weights),     size(needs.cache),     fullest.workspace, fullest.memory.value_or(max_size),
      size(needs.activations), size(needs.optimizer), fullest.kv_memory};
}

bool fits_in_memory(const Step& step, const Platform& platform) {
  for (std::size_t stage = 0; stage < step.parallel.pp; ++stage) {
    if (!stage_memory(step, platform, stage).fits()) return false;
  }
  return true;
}

std::size_t largest_batch(Step step, const Platform& platform) {
  const std::size_t micro_batches = step.micro_batches();
  std::size_t fitting = 0;
  for (std::size_t more = 1 << 23; more > 0; more /= 2) {
    step.batch = fitting + more;
    if (step.trains()) {
      step.micro_batch = step.batch;
      step.batch *= micro_batches * step.parallel.dp * step.parallel.ep;
    }
    if (fits_in_memory(step, platform)) fitting += more;
  }
  return fitting;
}

}  // namespace icsim
