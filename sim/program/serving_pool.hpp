// This header is internal: it may change in any release.
#pragma once

#include <span>

#include "icsim/program/program.hpp"

namespace icsim {

/// This is the work that attention asks of one GPU, over all the layers of a model.
struct AttentionWork {
  Flops flops;
  /// Attention reads and writes this many bytes of KV cache.
  double bytes = 0;
  /// A prompt's kernel ends with its longest tile of queries, which leaves this much arithmetic unused.
  Flops idle;

  void add(const AttentionWork& other, double times = 1) {
    *this = {flops + other.flops * times, bytes + other.bytes * times, idle + other.idle * times};
  }
};

/// This is the work of one pipeline stage in one step of an instance.
struct StageWork {
  /// These count each rank's tokens, of prompts and of decoding sequences together.
  std::vector<double> tokens;
  bool has_prompts = false;
  /// This is the attention of the slowest rank, over the stage's layers.
  Compute attention{.kind = ComputeKind::attention, .kernels = 0};
  /// The fullest rank samples a token for this many sequences.
  std::size_t sequences = 1;
  /// The host takes this long to launch the stage's kernels, while the GPUs work.
  Seconds launching;
};

/// `layers` are all of a stage's layers, and `sample` a few of its commonest kind. `whole` adds the output
/// head and the host's work, and `send` takes the stage's output to the next.
enum class StagePart : std::uint8_t { layers, sample, whole, send };

/// Models a language model in one parallel layout, as a serving engine sees it. It gives the work of
/// attention and of the output head, the size of KV caches, and the tasks of a pipeline stage. It knows
/// nothing of requests or time, which sim/serving adds.
class ServedModel {
 public:
  struct Stage {
    std::size_t first_layer = 0;
    std::size_t layers = 0;
    std::size_t latent_layers = 0;
  };

  ServedModel() = default;
  ServedModel(const ServedModel&) = delete;
  ServedModel& operator=(const ServedModel&) = delete;
  virtual ~ServedModel() = default;

  /// Gives the work for the next token of a sequence, and for a chunk of a prompt after `cached` tokens.
  virtual AttentionWork decoding(std::size_t context) const = 0;
  virtual AttentionWork prefilling(std::size_t cached, std::size_t tokens) const = 0;
  /// Gives a stage's part of attention's work as one operator.
  virtual Compute attention(const AttentionWork& work, double tokens, std::size_t stage) const = 0;
  virtual Compute head(std::size_t sequences) const = 0;
  /// Gives the share of a rank's room for KV caches that a sequence takes, in the stage where that is most.
  virtual double kv_share(std::size_t length) const = 0;
  /// Gives what one GPU holds of a sequence's KV cache in the layers from `first` up to `end`.
  virtual Bytes kv_bytes(std::size_t length, std::size_t first, std::size_t end) const = 0;
  /// Writes the tasks of one part of a stage's step. `gpus` are those of one instance.
  virtual Program write(std::span<const std::size_t> gpus, std::size_t stage, StagePart part,
                        const StageWork& work) const = 0;

  std::string layout;
  std::vector<Stage> stages;
  /// A *rank* is the GPUs of a stage that work on the same sequences, so there are `ep` of them.
  std::size_t ranks = 1;
  std::size_t rank_gpus = 1;
  /// A rank's GPUs cut a KV cache into this many different parts. Any further GPUs of the rank repeat them.
  std::size_t kv_parts = 1;
  /// The routing names the experts that get the most tokens, so the ranks are not alike.
  bool has_fixed_favourites = false;
  /// This is false for a model that is given by its byte counts.
  bool prefills = true;
  /// Attention runs beside communication or inside another operator, so its time does not simply add.
  bool overlaps_attention = false;
  /// This is the memory use of the fullest GPU when the longest request runs alone.
  MemoryUse memory;

  std::size_t gpus() const { return stages.size() * ranks * rank_gpus; }
};

/// A pool is a number of like instances of a model.
struct ServingPool {
  enum class Role : std::uint8_t { both, decode, prefill };

  std::shared_ptr<const ServedModel> model;
  Role role = Role::both;
  std::size_t instances = 1;
  /// If this is set, a search finds the fewest instances that meet the deadline, and `instances` is the most
  /// to try.
  bool seeks_fewest = false;
  /// An instance runs at most `most_running` requests at once, and a rank at most `most_tokens` tokens in a
  /// step.
  std::size_t most_running = 1;
  std::size_t most_tokens = 1;

  std::size_t gpus() const { return instances * model->gpus(); }
};

}  // namespace icsim
