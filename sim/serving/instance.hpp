// This header is internal: it may change in any release.
#pragma once

#include <deque>

#include "icsim/core/clock.hpp"
#include "icsim/serving/running_batch.hpp"
#include "icsim/serving/step_runner.hpp"

namespace icsim::serving {

/// Models the scheduler of one instance, as vLLM and SGLang run it. It fills each rank's part of a step in
/// this order.
///
/// 1. Every running sequence decodes one token. If their KV caches cannot grow, the youngest is *preempted*:
///    it loses its cache and goes to the front of the queue.
/// 2. A prompt that an earlier step began gets its next chunk, within what is left of `most_tokens`.
/// 3. Waiting requests are admitted in order, each to the rank with the least work, while tokens are left and
///    their prompts fit the cache.
///
/// For example, with 100 sequences decoding and a limit of 2,048 tokens, a prompt of 3,000 takes chunks of
/// 1,948 and 1,052, and gives its first token at the end of the second step.
///
/// A pipeline has one *micro-batch* for each stage, each with an even share of the requests. They pass the
/// stages in order, and each starts its next step once its previous one has left the last stage.
///
/// The model omits prefix caching and speculative decoding, and never holds prompts back to batch them. A
/// StepRunner says how long each step takes.
class Instance {
 public:
  struct Listener {
    std::function<void(std::size_t request)> on_first_token;
    std::function<void(std::size_t request)> on_finish;
    /// A prefill instance calls this when a prompt is done. It keeps the sequence's cache on that rank until
    /// `release`.
    std::function<void(const Sequence&, std::size_t rank)> on_prefilled;
    /// This is called when a rank has made room for a remote sequence. The rank then waits for `receive`.
    std::function<void(const Sequence&, std::size_t rank)> on_reserved;
  };

  /// An instance that `looks_ahead` fills each step while the one before it runs, so that its GPUs never wait
  /// for the scheduler. A request that comes during a step then misses the next one too.
  Instance(const ServingPool& pool, Clock& clock, StepRunner& runner, Listener listener,
           bool looks_ahead = false);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  void enqueue(const Sequence& sequence);
  /// Takes the waiting sequences that pass a test out of the queue.
  std::vector<Sequence> withdraw(const std::function<bool(const Sequence&)>& passes);
  void release(const Sequence& sequence, std::size_t rank);
  void receive(std::size_t request);
  /// Stops until `recover`, and gives the requests whose caches are lost.
  std::vector<std::size_t> fail();
  void recover();
  bool is_down() const { return is_down_; }

  std::size_t failures = 0;
  std::size_t preemptions = 0;
  /// This many requests had to wait for room in the KV cache.
  std::size_t kept_waiting = 0;

 private:
  struct Rank {
    double kv = 0;
    /// This many sequences have a cache on the rank.
    std::size_t holders = 0;
  };
  /// This is a sequence that has been admitted to a rank, but does not decode yet.
  struct Placed {
    Sequence sequence;
    std::size_t rank = 0;
    double kv = 0;
    std::size_t chunk = 0;
  };
  struct MicroBatch {
    std::vector<RunningBatch> by_rank;
    std::vector<Placed> prompts;
    /// These requests get their first token from the present step's decoding.
    std::vector<std::size_t> silent;
    std::size_t size = 0;
    StepWork work;
  };

  void wake();
  void start_step();
  bool fill(MicroBatch& batch);
  void take_received(MicroBatch& batch);
  bool make_room(MicroBatch& batch, std::size_t rank);
  void admit(MicroBatch& batch);
  std::optional<std::size_t> rank_for(const MicroBatch& batch, const Sequence& sequence, double kv);
  void add_chunk(MicroBatch& batch, Placed& placed) const;
  void start_decoding(MicroBatch& batch, const Placed& placed);
  void free_cache(std::size_t rank, double kv);
  void run_stage(std::size_t stage);
  void end_stage(std::size_t stage);
  void end_step(MicroBatch& batch);
  void end_prompt(MicroBatch& batch, Placed placed);

  const ServingPool& pool_;
  const ServedModel& model_;
  Clock& clock_;
  StepRunner& runner_;
  Listener listener_;
  std::deque<Sequence> waiting_;
  /// The caches of `expected_` are on their way here, and those of `received_` have arrived.
  std::deque<Placed> expected_;
  std::deque<Placed> received_;
  std::vector<Rank> ranks_;
  std::vector<MicroBatch> batches_;
  /// These micro-batches are between steps. The others are in a stage's queue, whose front is running, or on
  /// their way to one.
  std::vector<MicroBatch*> idle_;
  std::vector<std::vector<MicroBatch*>> queues_;
  bool looks_ahead_;
  /// This many sequences at the end of the queue have come since the last step started.
  std::size_t unseen_ = 0;
  std::size_t next_rank_ = 0;
  std::size_t admitted_ = 0;
  bool is_down_ = false;
  bool is_waking_ = false;
};

}  // namespace icsim::serving
