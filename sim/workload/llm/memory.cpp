#include <algorithm>
#include <cmath>

#include "icsim/workload/llm/pipeline_order.hpp"
#include "icsim/workload/llm/step.hpp"

namespace icsim {
namespace {

/// A gradient is summed in 32 bits. Adam keeps the weight and two moments, each in 32 bits.
constexpr double gradient_bytes = 4;
constexpr double adam_bytes = 12;

/// The outputs of norms and activation functions are cheap to work out again, so compiled and fused kernels
/// need not keep them for the backward pass.
enum class Keeps { inputs, all };

/// Gives the rows that the fullest expert rank can expect, as a multiple of an even share.
double skew_of(const Step& step) {
  const std::vector<double>& chances = step.expert_chances;
  const std::size_t ranks = step.parallel.expert_ranks();
  std::vector<double> rows(ranks);
  for (std::size_t i = 0; i < chances.size(); ++i) rows[i * ranks / chances.size()] += chances[i];
  return std::max(1.0, std::ranges::max(rows) * real(ranks) /
                           real(std::max<std::size_t>(1, step.model.experts.per_token)));
}

/// Gives what a layer keeps of one token for its backward pass, after Korthikanti et al. (arXiv 2205.05198).
double kept_bytes(const Step& step, const Layer& layer, Keeps keeps) {
  const Model& model = step.model;
  const bool keeps_all = keeps == Keeps::all || !step.trains() || !step.fuses_attention;
  const double rows = layer.has_experts ? real(model.experts.per_token) * skew_of(step) : 0;
  const double width = rows * real(model.experts.width) + real(layer.feed_forward);
  const double blocks = (layer.mixer != Layer::Mixer::none ? 1 : 0) + (width > 0 ? 1 : 0);
  const double whole =
      blocks * real(model.hidden) * (wide_bytes * (keeps_all ? 2 : 1) + (step.fuses_attention ? 0 : 1));
  const double split =
      (layer.query_width + layer.value_width + width * ((model.gated ? 2 : 1) + (keeps_all ? 1 : 0))) *
          step.shard() +
      layer.kv_elements * step.kv_shard(layer);
  // Each of the GPUs that split an expert has its rows' whole input.
  const double routed = rows * real(model.expert_input() * step.parallel.gpus_of_expert()) * step.shard() *
                        bytes_of(std::min(step.precision, Precision::bits8));
  const bool keeps_scores = !step.fuses_attention && step.recompute != Recompute::selective && step.trains();
  const double kept_share = step.recomputes_half_the_products() && !keeps_all ? 0.5 : 1;
  return whole * (step.parallel.sequence ? step.shard() : 1) + kept_share * split * wide_bytes + routed +
         (keeps_scores ? 5 * real(layer.heads * step.context) * step.shard() : 0);
}

double activation_bytes(const Step& step, const std::vector<std::size_t>& layers, std::size_t stage,
                        Keeps keeps) {
  if (step.phase == StepPhase::decode) return 0;
  double all = 0;
  double largest = 0;
  for (const std::size_t index : layers) {
    const Layer layer = step.model.layer(index);
    all += kept_bytes(step, layer, keeps);
    largest = std::max(largest, kept_bytes(step, layer, Keeps::all));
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
  const double sequences = step.trains() ? 0 : std::ceil(real(step.batch) / real(step.parallel.ep));
  double each = 0;
  for (const std::size_t index : layers) each += cache_of_layer(step, step.model.layer(index), step.context);
  return sequences * each;
}

double given_weight_bytes(const Step& step, const Model::Totals& totals,
                          const std::vector<std::size_t>& layers) {
  const double with_experts =
      real(std::ranges::count_if(layers, [&](std::size_t layer) { return step.model.has_experts(layer); }));
  // A model that is given by its totals has its bytes dealt evenly, whether or not whole experts can be.
  return totals.copied.real() * real(layers.size()) / real(step.model.layers) +
         totals.expert.real() * with_experts * real(step.model.experts.count) / real(step.parallel.ep);
}

struct Needs {
  double weights = 0;
  double cache = 0;
  double activations = 0;
  double optimizer = 0;
};

double stored_bytes(const Step& step, const LayerWeights& weights) {
  const auto bytes_in = [&](NumberFormat Quantization::*part) { return bytes_of(step.format_of(part)); };
  return weights.mixer * bytes_in(&Quantization::mixer) +
         (weights.matrices - weights.mixer) * bytes_in(&Quantization::feed_forward) +
         weights.experts * bytes_in(&Quantization::experts) + weights.copied * wide_bytes;
}

Needs needs_of(const Step& step, std::size_t stage, Keeps keeps) {
  const Model& model = step.model;
  const Parallel& parallel = step.parallel;
  std::vector<std::size_t> layers;
  for (std::size_t chunk = stage; chunk < parallel.chunks(); chunk += parallel.pp) {
    const LayerRange range = layers_of_chunk(model.layers, parallel.chunks(), chunk);
    for (std::size_t layer = range.first; layer < range.end; ++layer) layers.push_back(layer);
  }
  const bool is_last = stage + 1 == parallel.pp;
  const double ends = (stage == 0 ? 1 : 0) + (is_last && (stage > 0 || !model.tied_embeddings) ? 1 : 0);
  const double vocabulary = model.vocabulary_weights() * step.shard();
  const double last_norm = is_last ? real(model.hidden) : 0;
  double weights =
      ends * vocabulary * bytes_of(step.format_of(&Quantization::vocabulary)) + last_norm * wide_bytes;
  double dense = ends * vocabulary + last_norm;
  double experts = 0;
  double largest = vocabulary;
  for (const std::size_t layer : layers) {
    const LayerWeights own = weights_of(step, layer);
    weights += stored_bytes(step, own);
    dense += own.matrices + own.copied;
    experts += own.experts;
    largest = std::max(largest, own.matrices + own.copied + own.experts);
  }
  if (model.totals) weights = given_weight_bytes(step, *model.totals, layers);

  const double all = dense + experts;
  const double shard = (dense / real(parallel.ep) + experts) / real(parallel.dp * parallel.cp);
  double gradients = all;
  if (step.gathers_each_pass()) {
    // A GPU holds unsharded the weights of the current and the next layer, and the gradients of one layer.
    largest = std::max(largest, step.bucket.value_or(Bytes()).real() / wide_bytes);
    weights = std::min(all, shard + 2 * largest) * wide_bytes;
    gradients = std::min(all, shard + largest);
  } else if (step.reduces_each_turn()) {
    gradients = std::min(all, shard + std::max(largest, all / real(parallel.virtual_stages)));
  }
  const double tables =
      step.has_tables_on_host ? 0 : model.tables.size.real() / real(parallel.gpus() / parallel.dp);
  return {
      weights + tables, cache_bytes(step, layers), activation_bytes(step, layers, stage, keeps),
      step.trains() ? gradients * gradient_bytes + (step.shards_optimizer ? shard : all) * adam_bytes : 0};
}

MemoryUse memory_of(const Step& step, const Platform& platform, std::size_t stage, Keeps keeps) {
  const std::span<const DeviceId> gpus =
      std::span(step.gpus).subspan(stage * step.parallel.stage_gpus(), step.parallel.stage_gpus());
  const Device& fullest = platform.device(std::ranges::min(gpus, {}, [&](DeviceId id) {
    return platform.device(id).memory.value_or(max_size) - platform.device(id).workspace;
  }));
  const Needs needs = needs_of(step, stage, keeps);
  // A search for the largest batch may ask for more bytes than `Bytes` can hold.
  const auto size = [](double bytes) { return Bytes(std::llround(std::min(bytes, max_size.real() * 2))); };
  return {
      size(needs.weights),     size(needs.cache),     fullest.workspace, fullest.memory.value_or(max_size),
      size(needs.activations), size(needs.optimizer), fullest.kv_memory};
}

bool fits_keeping(const Step& step, const Platform& platform, Keeps keeps) {
  for (std::size_t stage = 0; stage < step.parallel.pp; ++stage) {
    if (!memory_of(step, platform, stage, keeps).fits()) return false;
  }
  return true;
}

}  // namespace

double cache_of_layer(const Step& step, const Layer& layer, std::size_t length) {
  if (const std::optional<Model::Totals>& totals = step.model.totals)
    return totals->kv.real() * real(length) / real(totals->context * step.model.layers);
  return step.cache_on_gpu(layer, layer.cache_elements(length), layer.index_elements(length)) /
             real(step.parallel.cp) +
         layer.state().real() * step.shard();
}

LayerWeights weights_of(const Step& step, std::size_t layer) {
  const Model& model = step.model;
  const Layer own = model.layer(layer);
  const double mixer =
      (own.query_weights + own.output_weights) * step.shard() + own.kv_weights * step.kv_shard(own);
  if (!own.has_experts) return {mixer + own.feed_forward_weights * step.shard(), 0, own.norm_weights, mixer};
  const double experts = std::ceil(real(model.experts.count) / real(step.parallel.expert_ranks()));
  return {mixer + own.feed_forward_weights * (step.copies_shared_experts() ? 1 : step.shard()),
          experts * model.expert_weights() / real(step.parallel.gpus_of_expert()),
          own.norm_weights + model.router_weights(), mixer};
}

MemoryUse stage_memory(const Step& step, const Platform& platform, std::size_t stage) {
  return memory_of(step, platform, stage, Keeps::inputs);
}

bool fits_with_all_activations(const Step& step, const Platform& platform) {
  return fits_keeping(step, platform, Keeps::all);
}

bool fits_in_memory(const Step& step, const Platform& platform) {
  return fits_keeping(step, platform, Keeps::inputs);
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
