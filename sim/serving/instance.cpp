#include "icsim/serving/instance.hpp"

#include <utility>

namespace icsim::serving {

Instance::Instance(const ServingPool& pool, Clock& clock, StepRunner& runner, Listener listener,
                   bool looks_ahead)
    : pool_(pool),
      model_(*pool.model),
      clock_(clock),
      runner_(runner),
      listener_(std::move(listener)),
      ranks_(model_.ranks),
      batches_(model_.stages.size(), {std::vector<RunningBatch>(model_.ranks)}),
      queues_(model_.stages.size()),
      looks_ahead_(looks_ahead) {
  for (MicroBatch& batch : batches_) idle_.push_back(&batch);
}

void Instance::enqueue(const Sequence& sequence) {
  waiting_.push_back(sequence);
  unseen_ += looks_ahead_ && !queues_.front().empty() ? 1 : 0;
  wake();
}

std::vector<Sequence> Instance::withdraw(const std::function<bool(const Sequence&)>& passes) {
  std::vector<Sequence> taken;
  for (const Sequence& each : std::exchange(waiting_, {}))
    passes(each) ? taken.push_back(each) : waiting_.push_back(each);
  return taken;
}

void Instance::release(const Sequence& sequence, std::size_t rank) {
  free_cache(rank, model_.kv_share(sequence.cached));
  wake();
}

void Instance::receive(std::size_t request) {
  const auto placed =
      std::ranges::find(expected_, request, [](const Placed& each) { return each.sequence.request; });
  received_.push_back(*placed);
  expected_.erase(placed);
  wake();
}

std::vector<std::size_t> Instance::fail() {
  runner_.abandon();
  std::vector<std::size_t> lost;
  const auto lose = [&](auto& list) {
    for (const Placed& placed : std::exchange(list, {})) lost.push_back(placed.sequence.request);
  };
  lose(expected_);
  lose(received_);
  idle_.clear();
  for (MicroBatch& batch : batches_) {
    lose(batch.prompts);
    for (RunningBatch& running : batch.by_rank) {
      while (running.size() > 0) lost.push_back(running.take_first_to_end().sequence.request);
    }
    batch.silent.clear();
    batch.size = 0;
    idle_.push_back(&batch);
  }
  for (std::vector<MicroBatch*>& queue : queues_) queue.clear();
  std::ranges::fill(ranks_, Rank());
  admitted_ = unseen_ = 0;
  is_down_ = true;
  ++failures;
  return lost;
}

void Instance::recover() {
  is_down_ = false;
  wake();
}

/// Starts a step through the clock, so that all requests that arrive at one instant share it.
void Instance::wake() {
  if (!queues_.front().empty() || std::exchange(is_waking_, true)) return;
  clock_.at(clock_.now(), [this] {
    is_waking_ = false;
    start_step();
  });
}

void Instance::start_step() {
  if (is_down_ || is_waking_ || !queues_.front().empty()) return;
  const auto filled = std::ranges::find_if(idle_, [this](MicroBatch* batch) { return fill(*batch); });
  const bool has_news = std::exchange(unseen_, 0) > 0;
  if (filled == idle_.end()) return has_news ? wake() : void();
  queues_.front().push_back(*filled);
  idle_.erase(filled);
  run_stage(0);
}

/// Fills a micro-batch's next step, and says whether that has any work.
bool Instance::fill(MicroBatch& batch) {
  StepWork& work = batch.work;
  work.ranks.assign(ranks_.size(), {});
  work.decoding = work.prompt_tokens = 0;
  work.context = 0;
  take_received(batch);
  bool has_preempted = false;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank)
    has_preempted = make_room(batch, rank) || has_preempted;
  for (Placed& placed : batch.prompts) add_chunk(batch, placed);
  if (!has_preempted) admit(batch);
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    RunningBatch& running = batch.by_rank[rank];
    if (running.size() == 0) continue;
    work.ranks[rank].tokens += static_cast<double>(running.size());
    work.ranks[rank].sequences += running.size();
    work.ranks[rank].attention.add(running.work());
    work.decoding += running.size();
    work.context += running.context();
    ranks_[rank].kv += running.kv_growth();
    running.take_step();
  }
  return work.decoding + work.prompt_tokens > 0;
}

/// Moves sequences whose caches have arrived into a batch. The first token, which a prefill instance made,
/// reaches the client only now.
void Instance::take_received(MicroBatch& batch) {
  for (; !received_.empty() && batch.size * batches_.size() < admitted_; received_.pop_front()) {
    listener_.on_first_token(received_.front().sequence.request);
    ++batch.size;
    start_decoding(batch, received_.front());
  }
}

/// Preempts sequences until a rank's KV caches can grow, and says whether it had to. A sequence that has a
/// rank to itself goes on even if it does not fit.
bool Instance::make_room(MicroBatch& batch, std::size_t rank) {
  RunningBatch& running = batch.by_rank[rank];
  const std::size_t before = preemptions;
  while (running.size() > 0 && ranks_[rank].holders > 1 && ranks_[rank].kv + running.kv_growth() > 1) {
    const RunningBatch::Entry entry = running.take_youngest();
    Sequence& sequence = waiting_.emplace_front(entry.sequence);
    if (sequence.given) {
      sequence.prompt = sequence.cached + 1 - *sequence.given;
      sequence.cached = *sequence.given;
    }
    free_cache(rank, entry.kv);
    --batch.size;
    --admitted_;
    ++preemptions;
  }
  return preemptions > before;
}

void Instance::admit(MicroBatch& batch) {
  const std::size_t all = std::min(pool_.most_running, admitted_ + waiting_.size());
  while (waiting_.size() > unseen_ && admitted_ < pool_.most_running &&
         (waiting_.front().is_remote || batch.size * batches_.size() < all)) {
    const double kv = model_.kv_share(waiting_.front().cached + waiting_.front().prompt);
    const std::optional<std::size_t> rank = rank_for(batch, waiting_.front(), kv);
    if (!rank) return;
    next_rank_ = *rank + 1;
    Placed placed{waiting_.front(), *rank, kv};
    waiting_.pop_front();
    ranks_[*rank] = {ranks_[*rank].kv + kv, ranks_[*rank].holders + 1};
    ++admitted_;
    if (std::exchange(placed.sequence.is_remote, false)) {
      expected_.push_back(placed);
      listener_.on_reserved(placed.sequence, *rank);
      continue;
    }
    ++batch.size;
    placed.sequence.prompt > 0 ? add_chunk(batch, batch.prompts.emplace_back(placed))
                               : start_decoding(batch, placed);
  }
}

/// Picks the best rank that has room for a sequence. A rank is better if it has fewer prompt tokens in this
/// step, and then if it has fewer sequences. Equal ranks take turns.
std::optional<std::size_t> Instance::rank_for(const MicroBatch& batch, const Sequence& sequence, double kv) {
  const auto prompt_tokens = [&](std::size_t rank) {
    return static_cast<std::size_t>(batch.work.ranks[rank].tokens);
  };
  const auto load_of = [&](std::size_t rank) {
    return std::pair(sequence.prompt > 0 ? prompt_tokens(rank) : 0, ranks_[rank].holders);
  };
  std::optional<std::size_t> best;
  bool lacks_room = false;
  for (std::size_t turn = 0; turn < ranks_.size(); ++turn) {
    const std::size_t rank = (next_rank_ + turn) % ranks_.size();
    const std::size_t tokens = sequence.is_remote ? ranks_[rank].holders / batches_.size()
                                                  : prompt_tokens(rank) + batch.by_rank[rank].size();
    if (tokens >= pool_.most_tokens) continue;
    if (ranks_[rank].holders > 0 && ranks_[rank].kv + batch.by_rank[rank].kv_growth() + kv > 1) {
      lacks_room = true;
    } else if (!best || load_of(rank) < load_of(*best)) {
      best = rank;
    }
  }
  // The requests that were counted before are at the front of the queue, so the walk from the back stops at
  // the first of them.
  for (auto next = waiting_.rbegin();
       !best && lacks_room && next != waiting_.rend() && !std::exchange(next->was_kept_waiting, true); ++next)
    ++kept_waiting;
  return best;
}

void Instance::add_chunk(MicroBatch& batch, Placed& placed) const {
  StepWork::Rank& rank = batch.work.ranks[placed.rank];
  const std::size_t taken = static_cast<std::size_t>(rank.tokens) + batch.by_rank[placed.rank].size();
  placed.chunk = std::min(placed.sequence.prompt, pool_.most_tokens - std::min(taken, pool_.most_tokens));
  if (placed.chunk == 0) return;
  rank.tokens += static_cast<double>(placed.chunk);
  ++rank.sequences;
  const AttentionWork own = model_.prefilling(placed.sequence.cached, placed.chunk);
  // The chunks share one kernel, so only the longest last tile counts as idle.
  const Flops idle = std::max(rank.attention.idle, own.idle);
  rank.attention.add(own);
  rank.attention.idle = idle;
  batch.work.prompt_tokens += placed.chunk;
}

void Instance::start_decoding(MicroBatch& batch, const Placed& placed) {
  if (!placed.sequence.has_first_token) batch.silent.push_back(placed.sequence.request);
  batch.by_rank[placed.rank].add(model_, placed.sequence, placed.kv);
}

void Instance::free_cache(std::size_t rank, double kv) {
  Rank& own = ranks_[rank];
  own.kv = --own.holders > 0 ? own.kv - kv : 0;
}

void Instance::run_stage(std::size_t stage) {
  runner_.run(stage, queues_[stage].front()->work, [this, stage] { end_stage(stage); });
}

void Instance::end_stage(std::size_t stage) {
  std::vector<MicroBatch*>& queue = queues_[stage];
  MicroBatch* batch = queue.front();
  const bool is_last = stage + 1 == queues_.size();
  if (is_last) {
    end_step(*batch);
    idle_.push_back(batch);
  } else {
    runner_.send(stage, batch->work, [this, batch, next = stage + 1] {
      queues_[next].push_back(batch);
      if (queues_[next].size() == 1) run_stage(next);
    });
  }
  queue.erase(queue.begin());
  if (!queue.empty()) run_stage(stage);
  if (stage == 0 || is_last) start_step();
}

void Instance::end_step(MicroBatch& batch) {
  for (const std::size_t request : std::exchange(batch.silent, {})) listener_.on_first_token(request);
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    while (batch.by_rank[rank].has_finished()) {
      const RunningBatch::Entry entry = batch.by_rank[rank].take_first_to_end();
      free_cache(rank, entry.kv);
      --batch.size;
      --admitted_;
      listener_.on_finish(entry.sequence.request);
    }
  }
  for (Placed& placed : std::exchange(batch.prompts, {})) {
    placed.sequence.cached += placed.chunk;
    placed.sequence.prompt -= placed.chunk;
    placed.sequence.prompt > 0 ? batch.prompts.push_back(placed) : end_prompt(batch, placed);
  }
}

/// Ends a prompt, whose last chunk generates a token.
void Instance::end_prompt(MicroBatch& batch, Placed placed) {
  Sequence& sequence = placed.sequence;
  const bool hands_over = --sequence.output > 0 && pool_.role == ServingPool::Role::prefill;
  if (!std::exchange(sequence.has_first_token, true) && !hands_over)
    listener_.on_first_token(sequence.request);
  if (sequence.output > 0 && !hands_over) return start_decoding(batch, placed);
  --batch.size;
  --admitted_;
  if (hands_over) return listener_.on_prefilled(sequence, placed.rank);
  free_cache(placed.rank, placed.kv);
  listener_.on_finish(sequence.request);
}

}  // namespace icsim::serving
