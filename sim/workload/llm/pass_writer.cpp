#include "icsim/workload/llm/pass_writer.hpp"

#include <algorithm>
#include <utility>

namespace icsim {

const std::vector<LayerOperation>& PassWriter::pass_of(std::size_t layer, std::size_t count,
                                                       bool is_backward) {
  const auto [entry, is_new] = passes_.try_emplace({&operators_.of_layer(layer), count, is_backward});
  if (is_new) entry->second = layer_pass(step_, operators_, layer, count, is_backward);
  return entry->second;
}

void PassWriter::write(const LayerOperation& operation) {
  if (const auto* compute = std::get_if<Compute>(&operation.work)) {
    writer_.then(operation.name, *compute);
  } else if (operation.role == LayerOperation::Role::beside) {
    beside_ = writer_.beside(operation.name, operation.axis, std::get<Collective>(operation.work));
  } else {
    writer_.then(operation.name, operation.axis, std::get<Collective>(operation.work));
  }
  if (operation.joins) writer_.wait_for(std::exchange(beside_, {}));
}

void PassWriter::write(LayerRange layers, bool is_backward) {
  struct Run {
    const LayerOperators* kind = nullptr;
    std::size_t layer = 0;
    std::size_t count = 0;
  };
  std::vector<Run> runs;
  double with_experts = 0;
  for (std::size_t i = 0; i < layers.end - layers.first; ++i) {
    const std::size_t layer = is_backward ? layers.end - 1 - i : layers.first + i;
    const LayerOperators* kind = &operators_.of_layer(layer);
    auto like = step_.has_halves() ? runs.end() : std::ranges::find(runs, kind, &Run::kind);
    if (like == runs.end()) like = runs.insert(like, {kind, layer});
    ++like->count;
    with_experts += kind->layer.has_experts ? 1 : 0;
  }
  // A backward pass has twice the kernels of a forward one. With full recomputation it also repeats the
  // forward pass.
  const double passes = !is_backward ? 1 : step_.recompute == Recompute::full ? 3 : 2;
  const TaskIds launched =
      step_.trains() && with_experts > 0 ? TaskIds{writer_.launch(with_experts * passes)} : TaskIds();
  for (const auto& [kind, layer, count] : runs) {
    for (const LayerOperation& operation : pass_of(layer, count, is_backward)) {
      if (!step_.has_halves()) write(operation);
      for (Half& half : std::span(halves_).first(step_.has_halves() ? 2 : 0)) half.left.push_back(&operation);
    }
    take_turns();
  }
  writer_.wait_for(launched);
}

void PassWriter::take_turns() {
  while (std::ranges::count(halves_[0].left, LayerOperation::Role::exchange, &LayerOperation::role) > 0) {
    for (Half& half : halves_) take_turn(half);
  }
}

void PassWriter::take_turn(Half& half) {
  if (half.left.empty()) return;
  writer_.wait_for(std::exchange(half.travelling, {}));
  bool has_deferred = false;
  while (!half.left.empty() && half.travelling.empty()) {
    const LayerOperation& operation = *half.left.front();
    half.left.pop_front();
    if (operation.role == LayerOperation::Role::deferrable) {
      deferred_.push_back(&operation);
      has_deferred = true;
    } else if (operation.role == LayerOperation::Role::exchange) {
      // The exchanges share one stream, so each follows the one before.
      half.travelling = last_exchange_ = writer_.beside(operation.name, operation.axis,
                                                        std::get<Collective>(operation.work), last_exchange_);
    } else {
      write(operation);
    }
  }
  if (!half.travelling.empty() && !has_deferred) write_deferred();
}

TaskIds PassWriter::end_layers() {
  TaskIds travelling;
  for (Half& half : halves_) {
    take_turn(half);
    std::ranges::copy(half.travelling, std::back_inserter(travelling));
  }
  return travelling;
}

void PassWriter::write_deferred() {
  for (const LayerOperation* operation : std::exchange(deferred_, {})) write(*operation);
}

}  // namespace icsim
