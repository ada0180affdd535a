#include "icsim/workload/llm/stage_tasks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "icsim/workload/llm/layer_tasks.hpp"

namespace icsim {

StageTasks::StageTasks(const Step& step, const Platform& platform, const Operators& operators,
                       std::size_t stage, Program& program)
    : step_(step),
      operators_(operators),
      stage_(stage),
      program_(program),
      writer_(step, platform, stage, program),
      layers_(step, operators, writer_),
      // Each TP rank sends its share.
      send_(exchange_of({{}, operators.activations() / step.parallel.tp, {}, {}}, 2)) {
  if (!step.trains()) return;
  // Megatron's default bucket is counted in weights and not in bytes. FSDP makes each layer a bucket.
  bucket_size_ = step.bucket.value_or(
      step.shards_weights
          ? Bytes()
          : step.to_bytes(wide_bytes * 1e6 * std::max(40.0, real(writer_.size_of(Axis::gradients)))));
  for (std::size_t chunk = stage; chunk < step.parallel.chunks(); chunk += step.parallel.pp)
    fill_buckets(chunk);
  if (!step.shards_optimizer) return;
  // A step starts by gathering the weights that the previous step's optimiser left in shards.
  for (auto& [chunk, buckets] : buckets_) {
    for (Bucket& bucket : std::span(buckets).first(step.gathers_each_pass() ? 1 : buckets.size()))
      gather(bucket);
  }
}

void StageTasks::gather(Bucket& bucket) {
  exchange(bucket, true);
  bucket.gathered = last_exchange_;
}

void StageTasks::fill_buckets(std::size_t chunk) {
  const LayerRange range = layers_of_chunk(step_.model.layers, step_.parallel.chunks(), chunk);
  const double vocabulary = step_.model.vocabulary_weights() * step_.shard();
  std::vector<Bucket>& buckets = buckets_[chunk];
  if (chunk == 0) buckets.push_back({{}, vocabulary});
  bool is_full = true;
  for (std::size_t layer = range.first; layer < range.end; ++layer) {
    if (is_full) buckets.push_back({{layer, layer}});
    Bucket& bucket = buckets.back();
    const LayerWeights weights = weights_of(step_, layer);
    bucket = {{bucket.layers.first, layer + 1},
              bucket.dense + weights.matrices + weights.copied,
              bucket.experts + weights.experts};
    is_full = (bucket.dense + bucket.experts) * wide_bytes >= bucket_size_.real();
  }
  if (chunk + 1 == step_.parallel.chunks())
    buckets.push_back(
        {.dense = chunk > 0 || !step_.model.tied_embeddings ? vocabulary : 0, .has_head = true});
}

void StageTasks::exchange(const Bucket& bucket, bool gathers) {
  const Op op = gathers ? Op::all_gather : step_.shards_optimizer ? Op::reduce_scatter : Op::all_reduce;
  const std::string_view operation = gathers                  ? "all-gather of weights"
                                     : step_.shards_optimizer ? "reduce-scatter of gradients"
                                                              : "all-reduce of gradients";
  for (const auto& [axis, weights] :
       {std::pair{Axis::gradients, bucket.dense}, {Axis::expert_gradients, bucket.experts}}) {
    // FSDP narrows a layer's shards before it gathers them, and never cuts a layer into pieces.
    const bool is_narrow = gathers && step_.gathers_each_pass() && bucket.layers.end > bucket.layers.first;
    const double widening = !gathers && step_.reduces_in_32_bits ? 2 : 1;
    const Bytes size =
        step_.to_bytes(weights * (is_narrow ? bytes_of(step_.precision) : wide_bytes * widening));
    const auto pieces =
        step_.shards_weights
            ? 1
            : static_cast<std::size_t>(std::max<std::int64_t>(1, whole_pieces(size, bucket_size_)));
    if (size > Bytes())
      last_exchange_ = writer_.beside(operation, axis, {.op = op, .size = size / pieces, .repeats = pieces},
                                      last_exchange_);
  }
}

bool StageTasks::reduces_gradients(const Pass& pass) const {
  const std::size_t done = pass.micro_batch + 1;
  return pass.is_backward && (done == step_.micro_batches() || step_.gathers_each_pass() ||
                              (step_.reduces_each_turn() && done % step_.parallel.pp == 0));
}

/// Each bucket waits for its weights, and after a backward pass sends its gradients off. Weights that are
/// gathered for each pass are fetched one bucket ahead, and a pass's last bucket stays for the next pass.
void StageTasks::write_by_buckets(const Pass& pass) {
  std::vector<Bucket>& buckets = buckets_[pass.chunk];
  const auto bucket_at = [&](std::size_t i) -> Bucket& {
    return buckets[pass.is_backward ? buckets.size() - 1 - i : i];
  };
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    Bucket& bucket = bucket_at(i);
    writer_.wait_for(std::exchange(bucket.gathered, {}));
    if (step_.gathers_each_pass() && i + 1 < buckets.size()) gather(bucket_at(i + 1));
    bucket.has_head ? write_head(pass.is_backward) : layers_.write(bucket.layers, pass.is_backward);
    if (!pass.is_backward) continue;
    writer_.wait_for(layers_.end_layers());
    layers_.write_deferred();
    exchange(bucket, false);
  }
}

void StageTasks::write_head(bool is_backward) {
  writer_.wait_for(layers_.end_layers());
  icsim::write_head(step_, operators_, is_backward, writer_);
}

void StageTasks::write_each_layer(const Pass& pass) {
  const LayerRange range = layers_of_chunk(step_.model.layers, step_.parallel.chunks(), pass.chunk);
  for (std::size_t layer = range.first; layer < range.end; ++layer) {
    writer_.set_place(fmt::format("layer {}", layer + 1));
    const TaskIds fetched =
        layer == 0 && step_.has_tables_on_host ? prefetch_tables(step_, writer_) : TaskIds();
    layers_.write({layer, layer + 1}, false);
    writer_.wait_for(fetched);
    if (!program_.excerpt && step_.parallel.pp == 1 &&
        step_.model.has_experts(layer) == (step_.model.experts.count > 0))
      program_.excerpt = {
          fmt::format("{} {} of {}", layer == 0 ? "layer" : "layers 1 to", layer + 1, step_.model.layers),
          program_.tasks.size() - 1};
  }
  writer_.set_place({});
}

TaskIds StageTasks::write(const Pass& pass, const TaskIds& arrival) {
  const Parallel& parallel = step_.parallel;
  const bool has_head = pass.chunk + 1 == parallel.chunks();
  if (step_.micro_batches() > 1 || step_.trains()) {
    writer_.set_place(fmt::format("{} {}:", pass.is_backward ? "backward" : "forward", pass.micro_batch + 1));
    writer_.set_direction(pass.is_backward ? Direction::backward : Direction::forward);
  }
  writer_.wait_for(arrival);
  if (!arrival.empty() && !parallel.sequence)
    writer_.then("all-gather of a stage's input", Axis::tensor,
                 {.op = Op::all_gather, .size = operators_.activations()});
  const bool awaits_weights = !pass.is_backward && (pass.micro_batch == 0 || step_.gathers_each_pass());
  if (step_.trains() && (awaits_weights || reduces_gradients(pass))) {
    write_by_buckets(pass);
  } else {
    if (has_head && pass.is_backward) write_head(true);
    step_.trains() || pass.micro_batch > 0
        ? layers_.write(layers_of_chunk(step_.model.layers, parallel.chunks(), pass.chunk), pass.is_backward)
        : write_each_layer(pass);
    if (has_head && !pass.is_backward) write_head(false);
  }
  const TaskIds travelling = layers_.end_layers();
  const bool is_end = pass.is_backward ? pass.chunk == 0 : has_head;
  TaskIds sent =
      is_end ? TaskIds()
             : writer_.beside("send between stages",
                              pass.is_backward ? Axis::previous_stage : Axis::next_stage, send_, travelling);
  layers_.write_deferred();
  return sent;
}

void StageTasks::finish() {
  writer_.set_place({});
  writer_.set_direction(Direction::none);
  writer_.wait_for(last_exchange_);
  if (step_.trains()) {
    // Adam reads a gradient, reads and writes three 32-bit states, and writes the weight. Every gradient is
    // also read once to be sent, and cleared.
    constexpr double updated_bytes = 30;
    constexpr double cleared_bytes = 8;
    double all = 0;
    double own = 0;
    for (const auto& [chunk, buckets] : buckets_) {
      for (const Bucket& bucket : buckets) {
        all += bucket.dense + bucket.experts;
        own += bucket.dense / real(writer_.size_of(Axis::gradients)) +
               bucket.experts / real(writer_.size_of(Axis::expert_gradients));
      }
    }
    writer_.then("optimiser",
                 Compute{.bytes = step_.to_bytes((step_.shards_optimizer ? own : all) * updated_bytes),
                         .extra_bytes = step_.to_bytes(all * cleared_bytes)});
  }
  if (stage_ + 1 != step_.parallel.pp) return;
  if (!step_.trains())
    writer_.then("scheduling and sampling",
                 Compute{.kernels = 0, .host_sequences = step_.sequences() * step_.micro_batches()});
  if (step_.measured_overhead > Seconds())
    writer_.then("measured overhead", Pause{0, step_.measured_overhead, false});
}

}  // namespace icsim
