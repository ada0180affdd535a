#pragma once

#include <map>

#include "icsim/workload/llm/pass_writer.hpp"
#include "icsim/workload/llm/pipeline_order.hpp"
#include "icsim/workload/llm/task_writer.hpp"

namespace icsim {

/// StageTasks writes what one pipeline stage does in a step: its passes, and in training the optimiser and
/// the exchange of gradients and weights between replicas. It models Megatron's replicated weights and FSDP's
/// sharded ones, but no offloading to the host. With sharded weights and no pipeline, n replicas of W weights
/// of 16 bits each send about 3 x 2 W (n - 1) / n bytes for every micro-batch, in two all-gathers and a
/// reduce-scatter. docs/training.md has a worked example.
class StageTasks {
 public:
  StageTasks(const Step& step, const Platform& platform, const Operators& operators, std::size_t stage,
             Program& program);

  /// Writes one pass, whose input the tasks in `arrival` bring. It gives the tasks that carry the output to
  /// the next stage.
  TaskIds write(const Pass& pass, const TaskIds& arrival);
  void finish();

 private:
  /// A Bucket is a run of layers whose gradients are reduced together. It counts the weights that one GPU has
  /// of them.
  struct Bucket {
    LayerRange layers;
    double dense = 0;
    double experts = 0;
    /// These tasks gather the bucket's weights.
    TaskIds gathered;
    bool has_head = false;
  };

  void fill_buckets(std::size_t chunk);
  /// Queues a bucket's collective behind those before it.
  void exchange(const Bucket& bucket, bool gathers);
  void write_by_buckets(const Pass& pass);
  void write_each_layer(const Pass& pass);
  void write_head(bool is_backward);
  void gather(Bucket& bucket);
  bool reduces_gradients(const Pass& pass) const;

  const Step& step_;
  const Operators& operators_;
  std::size_t stage_;
  Program& program_;
  TaskWriter writer_;
  PassWriter layers_;
  Bytes bucket_size_;
  /// The key is the number of a chunk.
  std::map<std::size_t, std::vector<Bucket>> buckets_;
  TaskIds last_exchange_;
  Collective send_;
};

}  // namespace icsim
