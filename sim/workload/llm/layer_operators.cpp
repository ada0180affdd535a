#include "icsim/workload/llm/layer_operators.hpp"

#include <algorithm>

#include "icsim/workload/llm/operators.hpp"

namespace icsim {
namespace {

/// LayerSizes works out one layer's operators.
struct LayerSizes {
  const Step& step;
  const Layer& layer;
  double hidden = real(step.model.hidden);
  double tokens = step.tokens() * computed_share(step);
  NumberFormat mixer = step.format_of(&Quantization::mixer);
  NumberFormat block = step.format_of(&Quantization::feed_forward);
  /// A token has this many elements inside the feed-forward block, on this GPU.
  double width = real(layer.feed_forward) * step.shard();

  /// In inference, latent attention has a norm for its query and one for its cache. In decode it also folds a
  /// product for each head into the query, and another into the result.
  double latent_kernels() const { return layer.mixer == Layer::Mixer::latent && !step.trains() ? 1 : 0; }
  double folding_kernels() const { return step.phase == StepPhase::decode ? latent_kernels() : 0; }

  Compute elementwise() const {
    const bool has_mixer = layer.mixer != Layer::Mixer::none;
    const double blocks = (has_mixer ? 1 : 0) + (layer.feed_forward > 0 || layer.has_experts ? 1 : 0);
    // Each block's norm and residual read and write two vectors each, and dropout adds to that.
    const double whole =
        blocks * hidden * (step.fuses_attention ? 4 : 5.5) * (step.parallel.sequence ? step.shard() : 1);
    const double split = 2 * layer.query_width * step.shard() + width * (step.model.gated ? 3 : 2) +
                         2 * layer.kv_elements * step.kv_shard(layer);
    // Each block has a norm and one more kernel, and the mixer another for its cache.
    double kernels = 2 * blocks + (has_mixer ? 1 : 0) + (layer.has_qk_norm ? 2 : 2 * latent_kernels());
    double narrowed = 0;
    for (const auto& [format, input] : {std::pair{mixer, layer.value_width * step.shard()}, {block, width}}) {
      if (format.computed == Precision::bits16) continue;
      // An input that does not come from a norm needs a kernel of its own to narrow it.
      narrowed += 1.5 * input;
      kernels += blocks / 2;
    }
    return {.kernels = kernels,
            .extra_bytes = step.to_bytes((whole + split + narrowed) * tokens * wide_bytes),
            .variant = step.trains() ? Compute::Variant::training_elementwise : Compute::Variant::usual};
  }

  Compute projections() const {
    const double kv_shard = step.kv_shard(layer);
    Compute compute =
        matrix_product(step, mixer, (layer.query_weights + layer.kv_weights) * step.shard(),
                       hidden + layer.query_width * step.shard() + layer.kv_elements * kv_shard, tokens,
                       (layer.mixer == Layer::Mixer::latent ? 3 : 1) + folding_kernels());
    // The `ideal` stack splits even the projections that several GPUs hold, so the repeated part counts as
    // extra work.
    const Compute repeated =
        matrix_product(step, mixer, layer.kv_weights * (kv_shard - step.shard()), 0, tokens);
    compute.extra_bytes += repeated.bytes;
    compute.extra_flops = repeated.flops;
    return compute;
  }

  /// Gives the attention of a serving step. Under CP, only the cache of the prompt's current chunk passes
  /// around the ring.
  Compute served_mixing(Bytes own_cache) const {
    const Compute whole = step.served.value_or(Step::Served()).attention;
    Compute compute = times(whole, computed_share(step));
    compute.kernels = whole.kernels;
    if (step.parallel.cp > 1 && step.phase != StepPhase::decode) compute.kv_bytes = own_cache;
    return compute;
  }

  Compute mixing(std::size_t multiprocessors) const {
    const bool decodes = step.phase == StepPhase::decode;
    const bool is_latent = layer.mixer == Layer::Mixer::latent;
    const Layer::Mixing one = layer.mixing(step.context, decodes);
    const double sequences = real(step.sequences()) * computed_share(step);
    const Bytes cache = step.to_bytes(mixing_bytes(step, layer, one) * sequences);
    if (step.served) return served_mixing(cache);
    Compute compute{.kind = ComputeKind::attention,
                    .flops = mixing_flops(step, layer, one) * sequences,
                    .bytes = cache,
                    .kv_bytes = cache,
                    .extra_bytes = step.to_bytes((layer.query_width + layer.value_width) * step.shard() *
                                                 tokens * wide_bytes)};
    if (is_latent) compute.variant = Compute::Variant::latent_inference;
    if (decodes) return compute;
    if (step.trains())
      compute.variant = step.fuses_attention ? Compute::Variant::training_attention : Compute::Variant::usual;
    // Unfused attention also computes the half of the scores that the causal mask drops.
    compute.extra_flops =
        step.fuses_attention ? idle_flops(layer, one, step.context, multiprocessors) : compute.flops;
    return compute;
  }

  Compute scores() const {
    // A score is written, passes a softmax and dropout with its mask, and is read.
    constexpr double bytes_of_score = 13;
    return {.kind = ComputeKind::attention,
            .kernels = 0,
            .extra_bytes =
                step.to_bytes(bytes_of_score * real(layer.heads * step.context) * step.shard() * tokens)};
  }

  Compute output_projection() const {
    return matrix_product(step, mixer, layer.output_weights * step.shard(),
                          layer.value_width * step.shard() + hidden, tokens, 1 + folding_kernels());
  }

  Compute feed_forward() const {
    // If the tokens are scattered over a TP group, a GPU takes only its own through the router and through
    // its copy of the shared experts.
    const double own = layer.has_experts && step.scatters_tokens() ? step.shard() : 1;
    const bool is_copied = layer.has_experts && step.copies_shared_experts();
    const double cut = is_copied ? 1 : step.shard();
    Compute compute = matrix_product(step, block, layer.feed_forward_weights * cut,
                                     2 * hidden + real(layer.feed_forward) * cut * (step.model.gated ? 3 : 2),
                                     tokens * (is_copied ? own : 1),
                                     (layer.feed_forward_weights > 0 ? 2 : 0) + (layer.has_experts ? 1 : 0));
    const Compute router =
        matrix_product(step, block, layer.has_experts ? step.model.router_weights() : 0, 0, tokens * own);
    compute.flops += router.flops;
    compute.bytes += router.bytes;
    return compute;
  }
};

}  // namespace

Flops mixing_flops(const Step& step, const Layer& layer, const Layer::Mixing& one) {
  return ((one.flops - one.index_flops) * step.shard() + one.index_flops * step.kv_shard(layer)) /
         step.parallel.cp;
}

double mixing_bytes(const Step& step, const Layer& layer, const Layer::Mixing& one) {
  return step.cache_on_gpu(layer, one.cache_elements, one.index_elements) / real(step.parallel.cp) +
         one.state.real() * step.shard();
}

Flops idle_flops(const Layer& layer, const Layer::Mixing& one, std::size_t queries,
                 std::size_t multiprocessors) {
  constexpr std::size_t query_tile = 128;
  return one.longest_query *
         (std::min({query_tile, queries, layer.window > 0 ? layer.window : queries}) * multiprocessors);
}

Compute matrix_product(const Step& step, NumberFormat format, double weights, double traffic, double tokens,
                       double kernels) {
  return {.kind = ComputeKind::gemm,
          .flops = Flops(2 * weights * tokens),
          .bytes = step.to_bytes(weights * bytes_of(format)),
          .precision = format.computed,
          .kernels = kernels,
          .extra_bytes = step.to_bytes(traffic * tokens * wide_bytes)};
}

LayerOperators layer_operators(const Step& step, const Layer& layer, std::size_t multiprocessors) {
  if (step.model.totals) return {layer};
  const LayerSizes sizes{step, layer};
  return {layer,          sizes.elementwise(),       sizes.projections(), sizes.mixing(multiprocessors),
          sizes.scores(), sizes.output_projection(), sizes.feed_forward()};
}

}  // namespace icsim
