// This header is internal: it may change in any release.
#pragma once

#include <algorithm>

#include "icsim/program/serving_pool.hpp"

namespace icsim::serving {

/// A sequence holds what is left to do for a request.
struct Sequence {
  std::size_t request = 0;
  /// These count the tokens that are in its KV cache, those yet to be prefilled, and those yet to be
  /// generated.
  std::size_t cached = 0;
  std::size_t prompt = 0;
  std::size_t output = 1;
  /// The request came with this many tokens already cached. If the sequence loses its cache, all the others
  /// are prefilled again. This is empty for a request with no prompt, which is taken to keep its cache
  /// elsewhere and gets all of it back.
  std::optional<std::size_t> given;
  /// The sequence's cache is on a prefill instance.
  bool is_remote = false;
  bool has_first_token = false;
  bool was_kept_waiting = false;
};

/// Models the sequences that decode together on one rank. A sequence's attention and its KV cache are taken
/// to grow evenly from its first step to its last. Over n steps,
///
///     work(k) = work(0) + k x (work(n - 1) - work(0)) / (n - 1)
///
/// The batch therefore keeps only sums, and simulating a step costs the same however many sequences there
/// are. That is exact unless an attention window fills on the way.
class RunningBatch {
 public:
  struct Entry {
    Sequence sequence;
    /// The sequence joined after `start` steps of the batch, and after `order` other sequences.
    std::size_t start = 0;
    std::size_t order = 0;
    AttentionWork work;
    AttentionWork work_growth;
    double kv = 0;
    double kv_growth = 0;

    std::size_t end() const { return start + sequence.output; }
  };

  std::size_t size() const { return entries_.size(); }
  /// These give the sums for the next step.
  const AttentionWork& work() const { return work_; }
  double context() const { return context_; }
  double kv_growth() const { return kv_growth_; }

  /// Adds a sequence, which already holds the share `kv` of the rank's room for KV caches.
  void add(const ServedModel& model, const Sequence& sequence, double kv);
  void take_step();
  bool has_finished() const { return !entries_.empty() && entries_.front().end() == steps_; }
  /// These remove an entry, and give it with its sequence and its `kv` as they are now.
  Entry take_first_to_end();
  Entry take_youngest();

 private:
  static bool ends_later(const Entry& one, const Entry& other) {
    return std::pair(one.end(), one.order) > std::pair(other.end(), other.order);
  }
  Entry take_last();

  /// This is a heap, whose front ends first.
  std::vector<Entry> entries_;
  std::size_t steps_ = 0;
  std::size_t added_ = 0;
  AttentionWork work_;
  AttentionWork work_growth_;
  double context_ = 0;
  double kv_growth_ = 0;
};

}  // namespace icsim::serving
