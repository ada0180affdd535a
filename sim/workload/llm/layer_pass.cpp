#include "icsim/workload/llm/layer_pass.hpp"

namespace icsim {
namespace {

using Role = LayerOperation::Role;

/// A product for a weight's gradient also adds it to the sum of the earlier micro-batches, which it reads and
/// writes in 32 bits. It does not read the weight, whose 16 bits `bytes` has counted.
Compute with_accumulation(Compute product) {
  constexpr int more = 3;
  product.extra_bytes += product.bytes * more;
  if (!product.uneven) return product;
  std::vector<Compute::Load> loads = *product.uneven;
  for (Compute::Load& load : loads) load.extra_bytes += load.bytes * more;
  product.uneven = std::make_shared<const std::vector<Compute::Load>>(std::move(loads));
  return product;
}

class PassLister {
 public:
  PassLister(const Step& step, const Operators& operators, std::size_t layer, std::size_t count)
      : step_(step), operators_(operators), own_(operators.of_layer(layer)), layer_(layer), count_(count) {}

  void forward() {
    if (step_.model.totals) {
      exchange("dispatch", own_.experts.dispatch);
      compute("layer", operators_.whole_layer(*step_.model.totals, layer_));
      return exchange("combine", own_.experts.combine);
    }
    compute("norms and activations", own_.elementwise);
    if (has_mixer()) {
      gather_into("Q, K and V", own_.projections);
      mix(1);
      reduce_from("output projection", own_.output_projection, "attention all-reduce",
                  step_.parallel.sequence || scatters());
    }
    own_.layer.has_experts ? experts_forward() : feed_forward();
  }

  /// Each product is done twice, for the gradients of its input and of its weights. The second needs no other
  /// GPU, and so hides the reduction of the first.
  void backward() {
    if (step_.recompute == Recompute::full) forward();
    if (step_.recomputes_half_the_products()) recompute_half();
    compute("norms and activations", own_.elementwise, 2);
    if (own_.layer.has_experts) {
      experts_backward();
    } else if (own_.layer.feed_forward > 0) {
      differentiate("feed-forward", own_.feed_forward, true);
    }
    if (!has_mixer()) return;
    if (scatters() && !step_.parallel.sequence) over_tp("all-gather", Op::all_gather);
    gather_into("output projection", own_.output_projection);
    compute("output projection", weight_gradient(own_.output_projection));
    // A fused attention kernel recomputes its scores in the backward pass.
    const bool repeats = step_.recompute == Recompute::selective && !step_.recomputes_half_the_products();
    mix((step_.fuses_attention ? 2.5 : 2) + (repeats ? 1 : 0));
    differentiate("Q, K and V", own_.projections, false);
  }

  /// FSDP copies weights out of the buffer that it gathered them in. It widens their gradients to 32 bits,
  /// and in a pipeline adds them to those of the earlier micro-batches.
  void copy_shards(bool is_backward) {
    const LayerWeights weights = weights_of(step_, layer_);
    const double gradient = is_backward ? wide_bytes + (step_.gathers_each_pass() ? 4 : 8) : 0;
    const double bytes = (step_.gathers_each_pass() ? 2 * bytes_of(step_.precision) : 0) + gradient;
    if (bytes > 0)
      compute("copying of shards",
              {.extra_bytes = step_.to_bytes(bytes * (weights.matrices + weights.experts + weights.copied))});
  }

  std::vector<LayerOperation> list;

 private:
  bool has_mixer() const { return own_.layer.mixer != Layer::Mixer::none; }
  bool scatters() const { return own_.layer.has_experts && step_.scatters_tokens(); }
  bool splits_shared_experts() const {
    return own_.layer.feed_forward_weights > 0 && !step_.copies_shared_experts();
  }
  bool overlaps_tp() const { return step_.overlaps_tp && step_.parallel.tp > 1; }
  Compute weight_gradient(const Compute& product) const {
    return step_.shards_weights ? product : with_accumulation(product);
  }

  void compute(std::string_view name, const Compute& once, double factor = 1, Role role = Role::in_turn) {
    list.push_back({name, times(once, factor * real(count_) * repeated_share(step_)), {}, role});
  }

  void collective(std::string_view name, Axis axis, Collective once, Role role = Role::in_turn) {
    once.repeats *= count_;
    list.push_back({name, std::move(once), axis, role});
  }

  void over_tp(std::string_view name, Op op, Role role = Role::in_turn) {
    const Bytes size = operators_.activations() / (step_.has_halves() ? 2 : 1);
    collective(name, Axis::tensor,
               {.op = op, .size = size, .algorithm = step_.algorithm, .protocol = step_.protocol}, role);
  }

  void reduce(std::string_view all_reduce, bool scatters, Role role = Role::in_turn) {
    scatters ? over_tp("reduce-scatter", Op::reduce_scatter, role)
             : over_tp(all_reduce, Op::all_reduce, role);
  }

  /// With TP's overlap, a product works on the tokens of one GPU after another while the rest are gathered.
  /// So only its last part, 1 / tp, waits for the all-gather.
  void gather_into(std::string_view name, const Compute& product, double share = 1) {
    if (step_.parallel.sequence)
      over_tp("all-gather", Op::all_gather, overlaps_tp() ? Role::beside : Role::in_turn);
    if (!overlaps_tp()) return compute(name, product, share);
    compute(name, product, share * (1 - step_.shard()));
    list.back().joins = true;
    compute(name, product, share * step_.shard());
  }

  /// The reduce-scatter likewise waits only for the product's first part.
  void reduce_from(std::string_view name, const Compute& product, std::string_view all_reduce, bool scatters,
                   double share = 1) {
    compute(name, product, share * (overlaps_tp() ? step_.shard() : 1));
    reduce(all_reduce, scatters, overlaps_tp() ? Role::beside : Role::in_turn);
    if (!overlaps_tp()) return;
    compute(name, product, share * (1 - step_.shard()));
    list.back().joins = true;
  }

  /// Lists the backward pass of one product. With sequence parallelism, the forward pass kept only this GPU's
  /// tokens of a block's input. The rest are gathered again, beside the gradient of the block's first
  /// product.
  void differentiate(std::string_view name, const Compute& product, bool gathers) {
    const bool gathers_input = step_.parallel.sequence && step_.parallel.tp > 1;
    const double before = !gathers ? 0 : gathers_input ? 0.5 : 1;
    if (before > 0) gather_into(name, product, before);
    if (gathers_input) over_tp("all-gather", Op::all_gather, Role::beside);
    if (before < 1) compute(name, product, 1 - before);
    list.back().joins = true;
    reduce("backward all-reduce", step_.parallel.sequence, Role::beside);
    compute(name, weight_gradient(product));
    list.back().joins = true;
  }

  void feed_forward() {
    constexpr std::string_view name = "feed-forward";
    if (own_.layer.feed_forward_weights == 0) return;
    if (!overlaps_tp()) {
      gather_into(name, own_.feed_forward);
      return reduce("feed-forward all-reduce", step_.parallel.sequence);
    }
    // The last of the block's two or three matrices is the one whose result is reduced.
    const double last = step_.model.gated ? 1.0 / 3 : 0.5;
    gather_into(name, own_.feed_forward, 1 - last);
    reduce_from(name, own_.feed_forward, "feed-forward all-reduce", true, last);
  }

  void recompute_half() {
    compute("norms and activations", own_.elementwise);
    for (const Compute* product :
         {&own_.projections, &own_.output_projection, &own_.feed_forward, &own_.experts.products}) {
      if (product->flops > Flops() || product->uneven) compute("recomputed products", *product, 0.5);
    }
  }

  void exchange(std::string_view name, const Collective& tokens) {
    if (own_.layer.has_experts && step_.exchanges_tokens())
      collective(name, Axis::expert, tokens, Role::exchange);
  }

  /// Lists the way of the tokens through the experts. If each of the GPUs that split an expert received only
  /// its own tokens, they first gather them all.
  void pass_experts(bool is_backward) {
    const ExpertPass& experts = own_.experts;
    exchange("dispatch", experts.dispatch);
    if (scatters())
      collective("all-gather of routed tokens", Axis::expert_tensor,
                 {.op = Op::all_gather, .size = experts.rows});
    compute("permuting", experts.permuting, is_backward ? 1.5 : 1);
    compute("experts", experts.products);
    if (scatters())
      collective("reduce-scatter of routed tokens", Axis::expert_tensor,
                 {.op = Op::reduce_scatter, .size = experts.rows});
    if (is_backward) compute("experts", weight_gradient(experts.products), 1, Role::deferrable);
    exchange("combine", experts.combine);
  }

  void experts_forward() {
    constexpr std::string_view name = "router and shared experts";
    if (!scatters()) {
      gather_into(name, own_.feed_forward);
      pass_experts(false);
      return reduce("feed-forward all-reduce", step_.parallel.sequence);
    }
    if (splits_shared_experts()) {
      if (!step_.parallel.sequence) over_tp("all-gather", Op::all_gather);
      gather_into(name, own_.feed_forward);
      reduce({}, true);
    } else {
      compute(name, own_.feed_forward);
    }
    pass_experts(false);
    if (!step_.parallel.sequence) over_tp("all-gather", Op::all_gather);
  }

  void experts_backward() {
    constexpr std::string_view name = "router and shared experts";
    if (!scatters() && step_.parallel.sequence) over_tp("all-gather", Op::all_gather);
    pass_experts(true);
    if (!scatters() || splits_shared_experts()) return differentiate(name, own_.feed_forward, scatters());
    compute(name, own_.feed_forward, 2);
  }

  /// Under CP a decode step sums each GPU's share of the result. Other steps pass K and V around a ring, and
  /// their gradients too on the way back.
  void mix(double factor) {
    const bool decodes = step_.phase == StepPhase::decode;
    const std::size_t others = step_.parallel.cp - 1;
    if (!decodes && others > 0)
      collective("ring of K and V", Axis::context,
                 {.op = Op::send_recv,
                  .size = scaled(own_.mixing.kv_bytes, (factor > 1 ? 2 : 1) * repeated_share(step_)),
                  .repeats = others},
                 Role::beside);
    compute("attention", own_.mixing, factor);
    if (!step_.fuses_attention) compute("attention scores", own_.scores, factor);
    list.back().joins = true;
    const double partial = (own_.layer.value_width + 2 * real(own_.layer.heads)) * step_.shard() *
                           step_.tokens() * computed_share(step_) * wide_bytes;
    if (decodes) collective("context all-reduce", Axis::context, {.size = step_.to_bytes(partial)});
  }

  const Step& step_;
  const Operators& operators_;
  const LayerOperators& own_;
  std::size_t layer_;
  std::size_t count_;
};

}  // namespace

std::vector<LayerOperation> layer_pass(const Step& step, const Operators& operators, std::size_t layer,
                                       std::size_t count, bool is_backward) {
  PassLister lister(step, operators, layer, count);
  if (step.shards_weights) lister.copy_shards(is_backward);
  is_backward ? lister.backward() : lister.forward();
  return std::move(lister.list);
}

}  // namespace icsim
