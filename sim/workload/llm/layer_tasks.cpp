#include "icsim/workload/llm/layer_tasks.hpp"

namespace icsim {

void write_head(const Step& step, const Operators& operators, bool is_backward, TaskWriter& writer) {
  if (!step.model.totals) writer.then("output head", times(operators.head(), is_backward ? 2 : 1));
  if (step.trains()) writer.then("loss", operators.loss());
}

}  // namespace icsim
