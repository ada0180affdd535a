// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/operators.hpp"
#include "icsim/workload/llm/task_writer.hpp"

namespace icsim {

/// A LayerOperation is one operator or collective of a pass through a layer. A pass is a list of these, which
/// `PassWriter` turns into tasks.
struct LayerOperation {
  enum class Role : std::uint8_t {
    /// The operation follows the one before it.
    in_turn,
    /// The operation is a collective that runs beside the next operators, up to the one that `joins` it.
    beside,
    /// The operation is a dispatch or a combine. With two-batch overlap, the other half computes meanwhile.
    exchange,
    /// The operation makes the gradient of the experts' weights, which nothing in the pass waits for.
    deferrable
  };

  std::string_view name;
  std::variant<Compute, Collective> work;
  Axis axis = Axis::tensor;
  Role role = Role::in_turn;
  /// What follows this operation also waits for the collective that runs beside it.
  bool joins = false;
};

/// Lists the operations of a pass through `count` layers like `layer`. Each operation does its part of all
/// those layers at once. With two-batch overlap, the list is the pass of one half of the micro-batch.
std::vector<LayerOperation> layer_pass(const Step& step, const Operators& operators, std::size_t layer,
                                       std::size_t count, bool is_backward);

}  // namespace icsim
