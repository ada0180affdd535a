// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/operators.hpp"
#include "icsim/workload/llm/task_writer.hpp"

namespace icsim {

/// One thing that a pass through a layer does. A pass is a list of these, which `PassWriter` turns into
/// tasks.
struct LayerOperation {
  enum class Role : std::uint8_t {
    /// It follows the operation before it.
    in_turn,
    /// It is a collective that runs while the next operators do, up to the one that `joins` it.
    beside,
    /// It is a dispatch or a combine. With two-batch overlap, the other half computes meanwhile.
    exchange,
    /// It makes the gradient of the experts' weights, which nothing in the pass waits for.
    deferrable
  };

  std::string_view name;
  std::variant<Compute, Collective> work;
  Axis axis = Axis::tensor;
  Role role = Role::in_turn;
  /// What follows this operation also waits for the collective that runs beside it.
  bool joins = false;
};

/// Lists a pass through `count` layers like `layer`, in which each operation does its part of all of them.
/// With two-batch overlap it is the pass of one half.
std::vector<LayerOperation> layer_pass(const Step& step, const Operators& operators, std::size_t layer,
                                       std::size_t count, bool is_backward);

}  // namespace icsim
