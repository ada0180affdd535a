#include "icsim/workload/llm/operators.hpp"

#include <algorithm>
#include <cmath>

namespace icsim {

Compute times(Compute compute, double factor) {
  compute.flops = compute.flops * factor;
  compute.extra_flops = compute.extra_flops * factor;
  compute.kernels *= factor;
  for (Bytes* size : {&compute.bytes, &compute.kv_bytes, &compute.extra_bytes}) *size = scaled(*size, factor);
  if (!compute.uneven || factor == 1) return compute;
  std::vector<Compute::Load> loads = *compute.uneven;
  for (Compute::Load& load : loads)
    load = {load.flops * factor, scaled(load.bytes, factor), scaled(load.extra_bytes, factor)};
  compute.uneven = std::make_shared<const std::vector<Compute::Load>>(std::move(loads));
  return compute;
}

Collective exchange_of(const std::vector<Bytes>& cells, std::size_t ranks) {
  Collective exchange{.op = Op::all_to_all};
  std::vector<Bytes> totals;
  Bytes total;
  Bytes row;
  for (const Bytes cell : cells) {
    row = (totals.size() % ranks == 0 ? Bytes() : row) + cell;
    exchange.size = std::max(exchange.size, row);
    totals.push_back(total += cell);
  }
  exchange.matrix_totals = std::make_shared<const std::vector<Bytes>>(std::move(totals));
  return exchange;
}

Operators::Operators(const Step& step, const Platform& platform)
    : step_(step), model_(step.model), multiprocessors_(platform.device(step.gpus.front()).multiprocessors) {
  if (model_.experts.count > 0) route(platform);
}

void Operators::route(const Platform& platform) {
  const Parallel& parallel = step_.parallel;
  const std::size_t ranks = parallel.ep;
  const std::size_t stride = parallel.tp * parallel.cp;
  std::vector<double> tokens;
  std::vector<std::size_t> domains;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    tokens.push_back(step_.tokens(rank));
    domains.push_back(platform.device(step_.gpus[rank * stride]).domain);
  }
  const ExpertLoad load = route_tokens(step_.routing, model_.experts, tokens, domains);

  const double weights = model_.block_weights(model_.experts.width) * step_.shard();
  const double traffic = 2 * real(model_.hidden) + 3 * real(model_.experts.width) * step_.shard();
  std::vector<Compute::Load> loads;
  for (std::size_t place = 0; place < parallel.stage_gpus(); ++place) {
    const std::size_t rank = place / stride % ranks;
    const Compute own = product(weights, traffic, 0, load.tokens[rank]);
    const double each = model_.totals ? model_.totals->expert.real() : own.bytes.real();
    loads.push_back({own.flops, step_.to_bytes(each * load.active_experts[rank]), own.extra_bytes});
  }
  experts_ = product(0, 0, 2, 0);
  experts_.uneven = std::make_shared<const std::vector<Compute::Load>>(std::move(loads));

  // A narrow token carries a 32-bit scale for every 128 elements.
  const double narrow =
      bytes_of(step_.dispatch_precision) + (step_.dispatch_precision == Precision::bits16 ? 0 : 4.0 / 128);
  std::vector<Bytes> there(ranks * ranks);
  std::vector<Bytes> back(ranks * ranks);
  for (std::size_t cell = 0; cell < ranks * ranks; ++cell) {
    there[cell] = step_.to_bytes(load.copies[cell] * real(model_.hidden) * narrow);
    back[cell % ranks * ranks + cell / ranks] =
        step_.to_bytes(load.copies[cell] * real(model_.hidden) * wide_bytes);
  }
  dispatch_ = exchange_of(there, ranks);
  combine_ = exchange_of(back, ranks);
  dispatch_.exchanges_tokens = combine_.exchanges_tokens = true;
}

Compute Operators::product(double weights, double traffic, double kernels, double tokens) const {
  return {.kind = ComputeKind::gemm,
          .flops = Flops(2 * weights * tokens),
          .bytes = step_.to_bytes(weights * step_.weight_bytes()),
          .precision = step_.precision,
          .kernels = kernels,
          .extra_bytes = step_.to_bytes(traffic * tokens * wide_bytes)};
}

Compute Operators::elementwise(std::size_t layer) const {
  const bool has_experts = model_.has_experts(layer);
  const bool is_narrow = step_.precision != Precision::bits16;
  const double routed = has_experts ? real(model_.experts.per_token) : 0;
  const double width = has_experts ? routed * real(model_.experts.width) + real(model_.experts.shared_width)
                                   : real(model_.feed_forward);
  // Two norms with their residuals each read and write two vectors; dropout adds a third.
  const double whole =
      real(model_.hidden) * (step_.fuses_attention ? 8 : 11) * (step_.parallel.sequence ? step_.shard() : 1);
  const double split = (2 * model_.query_width() + width * (model_.gated ? 3 : 2)) * step_.shard() +
                       2 * model_.kv_elements() * step_.kv_shard();
  const double narrowed = is_narrow ? 1.5 * (model_.value_width() + width) * step_.shard() : 0;
  // Two norms, positions, the cache and the activation; a norm for queries and one for keys; narrowing the
  // inputs that no norm made; picking, sorting, gathering and adding up experts.
  const double kernels =
      5 + (model_.qk_norm || model_.latent ? 2 : 0) + (is_narrow ? 2 : 0) + (has_experts ? 4 : 0);
  return {.kernels = kernels,
          .extra_bytes = step_.to_bytes((whole + split + narrowed + 2 * routed * real(model_.hidden)) *
                                        step_.tokens() * wide_bytes)};
}

Compute Operators::projections() const {
  const double weights =
      (model_.query_and_output_weights() - model_.output_weights() + model_.key_and_value_weights()) *
      step_.shard();
  Compute compute = product(
      weights,
      real(model_.hidden) + model_.query_width() * step_.shard() + model_.kv_elements() * step_.kv_shard(),
      model_.latent ? 3 : 1, step_.tokens());
  // The textbook splits even the projections that several GPUs hold.
  const Compute repeated =
      product(model_.key_and_value_weights() * (step_.kv_shard() - step_.shard()), 0, 0, step_.tokens());
  compute.extra_bytes += repeated.bytes;
  compute.extra_flops = repeated.flops;
  return compute;
}

double Operators::pairs(std::size_t layer) const {
  const double tokens = real(step_.context) + (step_.phase == StepPhase::decode ? 1 : 0);
  const double seen = model_.has_window(layer) ? std::min(tokens, real(model_.window.size)) : tokens;
  return step_.phase == StepPhase::decode ? seen : seen * (tokens - (seen - 1) / 2);
}

/// In decode, latent attention works on the compressed vectors themselves.
double Operators::flops_of_pair() const {
  if (model_.latent && step_.phase == StepPhase::decode)
    return 2 * real(model_.heads * (2 * model_.latent->kv_rank + model_.latent->rope_size));
  return 2 * (model_.query_width() + model_.value_width());
}

Compute Operators::attention(std::size_t layer) const {
  constexpr double query_tile = 128;
  const double own_pairs = pairs(layer) * real(step_.sequences()) / real(step_.parallel.cp);
  const double positions = step_.phase == StepPhase::decode ? own_pairs : step_.tokens();
  const Bytes cache =
      step_.to_bytes(model_.kv_elements() * step_.kv_shard() * positions * bytes_of(step_.kv_precision));
  Compute compute{.kind = ComputeKind::attention,
                  .flops = Flops(flops_of_pair() * step_.shard() * own_pairs),
                  .bytes = cache,
                  .kv_bytes = cache,
                  .extra_bytes = step_.to_bytes((model_.query_width() + model_.value_width()) *
                                                step_.shard() * step_.tokens() * wide_bytes)};
  if (step_.phase == StepPhase::decode) return compute;
  compute.is_training_attention = step_.trains() && step_.fuses_attention;
  // Unfused products also fill the half that the mask drops. A fused kernel ends with its longest tile of
  // queries, while the other multiprocessors idle.
  const double longest =
      real(model_.has_window(layer) ? std::min(step_.context, model_.window.size) : step_.context);
  compute.extra_flops = step_.fuses_attention
                            ? Flops(std::min(query_tile, longest) * longest * flops_of_pair() /
                                    real(model_.heads) * real(multiprocessors_))
                            : compute.flops;
  return compute;
}

Compute Operators::scores() const {
  // Written, through softmax, through dropout with its mask, and read.
  constexpr double bytes_of_score = 13;
  return {.kind = ComputeKind::attention,
          .kernels = 0,
          .extra_bytes = step_.to_bytes(bytes_of_score * real(model_.heads * step_.context) * step_.shard() *
                                        step_.tokens())};
}

Compute Operators::output_projection() const {
  return product(model_.output_weights() * step_.shard(),
                 model_.value_width() * step_.shard() + real(model_.hidden), 1, step_.tokens());
}

Compute Operators::feed_forward(std::size_t layer) const {
  const bool has_experts = model_.has_experts(layer);
  const std::size_t width = has_experts ? model_.experts.shared_width : model_.feed_forward;
  return product(model_.block_weights(width) * step_.shard() + (has_experts ? model_.router_weights() : 0),
                 2 * real(model_.hidden) + real(width) * (model_.gated ? 3 : 2) * step_.shard(),
                 (width > 0 ? 2 : 0) + (has_experts ? 1 : 0), step_.tokens());
}

Compute Operators::whole_layer(const Model::Totals& totals, std::size_t layer) const {
  const double layers = real(model_.layers);
  const Bytes cache = step_.to_bytes(totals.kv_read.real() * real(step_.context) / real(totals.context) *
                                     step_.tokens() / layers);
  // As many kernels as a layer with a shape has.
  return {.kind = ComputeKind::gemm,
          .flops = Flops(totals.flops * step_.tokens() / layers),
          .bytes = step_.to_bytes(totals.copied_read.real() / layers) + cache,
          .kv_bytes = cache,
          .kernels = 16,
          .uneven = model_.has_experts(layer) ? experts_.uneven : nullptr};
}

/// Inference needs only each sequence's last token. A real head stays in 16 bits.
Compute Operators::head() const {
  const double weights = model_.vocabulary_weights() * step_.shard();
  Compute compute = product(weights, real(model_.hidden) + real(model_.vocabulary) * step_.shard(), 1,
                            step_.trains() ? step_.tokens() : real(step_.sequences()));
  compute.extra_bytes += step_.to_bytes(weights * (wide_bytes - step_.weight_bytes()));
  return compute;
}

Compute Operators::loss() const {
  // The logits are widened to 32 bits and pass a softmax.
  constexpr double bytes_of_logit = 14;
  return {.kernels = 4,
          .extra_bytes =
              step_.to_bytes(bytes_of_logit * real(model_.vocabulary) * step_.shard() * step_.tokens())};
}

Bytes Operators::activations() const {
  return step_.to_bytes(real(model_.hidden) * step_.tokens() * wide_bytes);
}

double Operators::sequence_flops() const {
  if (model_.totals) return model_.totals->flops;
  const double tokens = step_.phase == StepPhase::decode ? 1 : real(step_.context);
  const double in_layers = model_.parameters(model_.experts.per_token) - model_.norm_weights() -
                           model_.vocabulary_weights() * (model_.tied_embeddings ? 1 : 2);
  double flops = 2 * (in_layers * tokens + model_.vocabulary_weights() * (step_.trains() ? tokens : 1));
  for (std::size_t layer = 0; layer < model_.layers; ++layer) flops += pairs(layer) * flops_of_pair();
  return flops;
}

}  // namespace icsim
