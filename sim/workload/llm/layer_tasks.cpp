#include "icsim/workload/llm/layer_tasks.hpp"

#include <map>
#include <utility>

namespace icsim {
namespace {

/// Writes `count` layers like one.
class LayerWriter {
 public:
  LayerWriter(const Step& step, const Operators& operators, std::size_t layer, std::size_t count,
              TaskWriter& writer)
      : step_(step), operators_(operators), layer_(layer), count_(count), writer_(writer) {}

  void forward() {
    if (step_.model.totals) {
      exchange("dispatch", operators_.dispatch());
      compute("layer", operators_.whole_layer(*step_.model.totals, layer_));
      return exchange("combine", operators_.combine());
    }
    compute("norms and activations", operators_.elementwise(layer_));
    gather();
    compute("Q, K and V", operators_.projections());
    attend(1);
    compute("output projection", operators_.output_projection());
    writer_.then(step_.parallel.sequence ? "reduce-scatter" : "attention all-reduce", Axis::tensor,
                 reduction());
    gather();
    compute(has_experts() ? "router and shared experts" : "feed-forward", operators_.feed_forward(layer_));
    pass_experts(1);
    writer_.then(step_.parallel.sequence ? "reduce-scatter" : "feed-forward all-reduce", Axis::tensor,
                 reduction());
  }

  /// Each product is done twice, for the gradients of its input and of its weights. The second needs no other
  /// GPU, and so hides the reduction of the first.
  void backward() {
    if (step_.recompute == Recompute::full) forward();
    compute("norms and activations", operators_.elementwise(layer_), 2);
    gather();
    pass_experts(2);
    differentiate(has_experts() ? "router and shared experts" : "feed-forward",
                  operators_.feed_forward(layer_));
    gather();
    compute("output projection", operators_.output_projection(), 2);
    // A fused kernel works its scores out again.
    attend((step_.fuses_attention ? 2.5 : 2) + (step_.recompute == Recompute::selective ? 1 : 0));
    differentiate("Q, K and V", operators_.projections());
  }

 private:
  bool has_experts() const { return step_.model.has_experts(layer_); }
  void compute(std::string_view operation, const Compute& once, double factor = 1) {
    writer_.then(operation, times(once, factor * real(count_)));
  }

  Collective over_tp(Op op) const {
    return {.op = op,
            .size = operators_.activations(),
            .algorithm = step_.algorithm,
            .protocol = step_.protocol,
            .repeats = count_};
  }
  Collective reduction() const {
    return over_tp(step_.parallel.sequence ? Op::reduce_scatter : Op::all_reduce);
  }
  void gather() {
    if (step_.parallel.sequence) writer_.then("all-gather", Axis::tensor, over_tp(Op::all_gather));
  }

  void differentiate(std::string_view operation, const Compute& product) {
    compute(operation, product);
    const TaskIds reduced = writer_.beside(step_.parallel.sequence ? "reduce-scatter" : "backward all-reduce",
                                           Axis::tensor, reduction());
    compute(operation, product);
    writer_.wait_for(reduced);
  }

  void exchange(std::string_view operation, Collective collective) {
    collective.repeats = count_;
    if (has_experts()) writer_.then(operation, Axis::expert, collective);
  }

  void pass_experts(double factor) {
    exchange("dispatch", operators_.dispatch());
    if (has_experts()) compute("experts", operators_.experts(), factor);
    exchange("combine", operators_.combine());
  }

  /// Under CP a decode step sums each GPU's share of the result. Other steps pass K and V around a ring, and
  /// their gradients too on the way back.
  void attend(double factor) {
    const Compute attention = operators_.attention(layer_);
    const bool decodes = step_.phase == StepPhase::decode;
    const TaskIds passed = decodes ? TaskIds()
                                   : writer_.beside("ring of K and V", Axis::context,
                                                    {.op = Op::send_recv,
                                                     .size = attention.kv_bytes * (factor > 1 ? 2 : 1),
                                                     .repeats = count_ * (step_.parallel.cp - 1)});
    compute("attention", attention, factor);
    if (!step_.fuses_attention) compute("attention scores", operators_.scores(), factor);
    writer_.wait_for(passed);
    const double partial = (step_.model.value_width() + 2 * real(step_.model.heads)) * step_.shard() *
                           step_.tokens() * wide_bytes;
    if (decodes)
      writer_.then("context all-reduce", Axis::context, {.size = step_.to_bytes(partial), .repeats = count_});
  }

  const Step& step_;
  const Operators& operators_;
  std::size_t layer_;
  std::size_t count_;
  TaskWriter& writer_;
};

}  // namespace

void write_layers(const Step& step, const Operators& operators, LayerRange layers, bool is_backward,
                  TaskWriter& writer) {
  std::map<std::pair<bool, bool>, std::vector<std::size_t>> kinds;
  for (std::size_t layer = layers.first; layer < layers.end; ++layer)
    kinds[{step.model.has_experts(layer), step.model.has_window(layer)}].push_back(layer);
  for (const auto& [kind, like] : kinds) {
    LayerWriter layer(step, operators, like.front(), like.size(), writer);
    is_backward ? layer.backward() : layer.forward();
  }
}

void write_head(const Step& step, const Operators& operators, bool is_backward, TaskWriter& writer) {
  if (!step.model.totals) writer.then("output head", times(operators.head(), is_backward ? 2 : 1));
  if (step.trains()) writer.then("loss", operators.loss());
}

}  // namespace icsim
