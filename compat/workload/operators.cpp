// The released members of Operators, and write_layers, describe a model whose layers are all alike. icsim
// itself reads each layer's LayerOperators.
#include "icsim/workload/llm/layer_tasks.hpp"
#include "icsim/workload/llm/pass_writer.hpp"

namespace icsim {

Compute Operators::elementwise(std::size_t layer) const { return of_layer(layer).elementwise; }
Compute Operators::projections() const { return of_layer(0).projections; }
Compute Operators::attention(std::size_t layer) const { return of_layer(layer).mixing; }
Compute Operators::scores() const { return of_layer(0).scores; }
Compute Operators::output_projection() const { return of_layer(0).output_projection; }
Compute Operators::feed_forward(std::size_t layer) const { return of_layer(layer).feed_forward; }

Compute Operators::product(double weights, double traffic, double kernels, double tokens) const {
  return matrix_product(step_, step_.format_of(&Quantization::mixer), weights, traffic, tokens, kernels);
}

double Operators::flops_of_pair() const {
  const Layer& layer = of_layer(0).layer;
  return (step_.phase == StepPhase::decode ? layer.decode_pair : layer.prefill_pair).value();
}

double Operators::pairs(std::size_t layer) const {
  return of_layer(layer).layer.mixing(step_.context, step_.phase == StepPhase::decode).flops.value() /
         flops_of_pair();
}

void write_layers(const Step& step, const Operators& operators, LayerRange layers, bool is_backward,
                  TaskWriter& writer) {
  PassWriter passes(step, operators, writer);
  passes.write(layers, is_backward);
  writer.wait_for(passes.end_layers());
  passes.write_deferred();
}

}  // namespace icsim
