#pragma once

#include <map>

#include "icsim/workload/llm/pass_writer.hpp"
#include "icsim/workload/llm/pipeline_order.hpp"
#include "icsim/workload/llm/task_writer.hpp"

namespace icsim {

/// Writes what one pipeline stage does in a step: its passes, and in training the exchange of gradients and
/// weights between replicas, and the optimiser.
class StageTasks {
 public:
  StageTasks(const Step& step, const Platform& platform, const Operators& operators, std::size_t stage,
             Program& program);

  /// `arrival` brings its input. Returns the tasks that carry its output to the next stage.
  TaskIds write(const Pass& pass, const TaskIds& arrival);
  void finish();

 private:
  /// Layers whose gradients are reduced together, and their weights on a GPU.
  struct Bucket {
    LayerRange layers;
    double dense = 0;
    double experts = 0;
    /// The tasks that bring the weights.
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
  /// By chunk.
  std::map<std::size_t, std::vector<Bucket>> buckets_;
  TaskIds last_exchange_;
  Collective send_;
};

}  // namespace icsim
