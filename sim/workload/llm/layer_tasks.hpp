#pragma once

#include "icsim/workload/llm/operators.hpp"
#include "icsim/workload/llm/task_writer.hpp"

namespace icsim {

/// Writes a pass through some layers. icsim itself uses a `PassWriter`, and compat/ defines this function for
/// programs that were written against an earlier release.
void write_layers(const Step& step, const Operators& operators, LayerRange layers, bool is_backward,
                  TaskWriter& writer);
void write_head(const Step& step, const Operators& operators, bool is_backward, TaskWriter& writer);

}  // namespace icsim
