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
    load = {load.flops * factor, scaled(load.bytes, factor), scaled(load.extra_bytes, factor),
            load.extra_flops * factor};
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

Operators::Operators(const Step& step, const Platform& platform) : step_(step), model_(step.model) {
  route(platform);
  std::vector<std::pair<Layer, std::size_t>> known;
  for (std::size_t index = 0, routed = 0; index < model_.layers; ++index) {
    const Layer layer = model_.layer(index);
    const std::pair kind{layer, layer.has_experts ? routed++ % passes_.size() : 0};
    kind_of_.push_back(std::ranges::find(known, kind) - known.begin());
    if (kind_of_.back() < known.size()) continue;
    known.push_back(kind);
    kinds_.push_back(layer_operators(step, layer, platform.device(step.gpus.front()).multiprocessors));
    if (layer.has_experts) kinds_.back().experts = passes_[kind.second];
  }
}

void Operators::route(const Platform& platform) {
  passes_.push_back(model_.experts.count > 0 ? expert_pass(step_, platform, step_.routing) : ExpertPass());
  for (const Routing& routing : step_.further_routings)
    passes_.push_back(expert_pass(step_, platform, routing));
}

Compute Operators::whole_layer(const Model::Totals& totals, std::size_t layer) const {
  const double layers = real(model_.layers);
  const double tokens = computed_share(step_) * step_.tokens();
  const Bytes cache = step_.served ? scaled(step_.served->attention.kv_bytes, computed_share(step_))
                                   : step_.to_bytes(totals.kv_read.real() * real(step_.context) /
                                                    real(totals.context) * tokens / layers);
  // The layer is given as many kernels as one of a model with a shape has.
  return {.kind = ComputeKind::gemm,
          .flops = Flops(totals.flops * tokens / layers),
          .bytes = step_.to_bytes(totals.copied_read.real() / layers) + cache,
          .kv_bytes = cache,
          .kernels = 16,
          .uneven = of_layer(layer).experts.products.uneven};
}

/// The real stacks keep the output head in 16 bits, unless the checkpoint quantises it.
Compute output_head(const Step& step, double tokens) {
  const double weights = step.model.vocabulary_weights() * step.shard();
  const NumberFormat format = step.trains() ? NumberFormat() : step.format_of(&Quantization::vocabulary);
  Compute compute = matrix_product(
      step, format, weights, real(step.model.hidden) + real(step.model.vocabulary) * step.shard(), tokens);
  if (!step.quantization)
    compute.extra_bytes += step.to_bytes(weights * (wide_bytes - bytes_of(format.stored)));
  return compute;
}

/// Inference needs only each sequence's last token.
Compute Operators::head() const {
  return output_head(step_, step_.trains() ? step_.tokens() : real(step_.sequences()));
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
  double flops = 2 * model_.vocabulary_weights() * (step_.trains() ? tokens : 1);
  for (std::size_t index = 0; index < model_.layers; ++index) {
    const Layer& layer = of_layer(index).layer;
    const double routed = model_.router_weights() + model_.expert_weights() * real(model_.experts.per_token);
    flops += layer.mixing(step_.context, step_.phase == StepPhase::decode).flops.value() +
             2 * tokens *
                 (layer.query_weights + layer.kv_weights + layer.output_weights + layer.feed_forward_weights +
                  (layer.has_experts ? routed : 0));
  }
  return flops;
}

}  // namespace icsim
