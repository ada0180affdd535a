#include "icsim/workload/llm/served_step.hpp"

#include <algorithm>

#include "icsim/workload/llm/pass_writer.hpp"

namespace icsim {
namespace {

/// This stands for `count` layers of a stage whose mixers are alike.
struct LikeMixers {
  Layer layer;
  double count = 0;
};

class ServedStep final : public ServedModel {
 public:
  ServedStep(const Step& step, const Platform& platform, const ServedLoad& load);

  AttentionWork decoding(std::size_t context) const override;
  AttentionWork prefilling(std::size_t cached, std::size_t tokens) const override;
  Compute attention(const AttentionWork& work, double tokens, std::size_t stage) const override;
  Compute head(std::size_t sequences) const override {
    return step_.model.totals ? Compute{.kernels = 0} : output_head(step_, real(sequences));
  }
  double kv_share(std::size_t length) const override;
  Bytes kv_bytes(std::size_t length, std::size_t first, std::size_t end) const override;
  Program write(std::span<const std::size_t> on, std::size_t stage, StagePart part,
                const StageWork& work) const override;

 private:
  struct StageFacts {
    std::vector<LikeMixers> mixers;
    double mixer_layers = 0;
    /// A token enters and leaves the stage's mixers with this many elements on one GPU.
    double widths = 0;
    Bytes kv_room;
    /// This layer is typical of the stage: it has experts if most of the stage's layers do.
    std::size_t usual_layer = 0;
  };

  void add_stage(LayerRange range);
  void size_memory(const ServedLoad& load);
  AttentionWork work_of(const Layer& layer, const Layer::Mixing& mixing) const;
  double cache_in(const StageFacts& facts, std::size_t length) const;
  void write_layers(const Step& step, std::size_t stage, StagePart part, TaskWriter& writer) const;

  Step step_;
  const Platform& platform_;
  std::vector<StageFacts> facts_;
  double mixer_layers_ = 0;
  bool is_mostly_latent_ = false;
};

ServedStep::ServedStep(const Step& step, const Platform& platform, const ServedLoad& load)
    : step_(step), platform_(platform) {
  const Parallel& parallel = step_.parallel;
  layout = parallel.text();
  ranks = parallel.ep;
  rank_gpus = parallel.tp * parallel.cp;
  kv_parts = std::min(parallel.tp, std::max<std::size_t>(1, step_.model.kv_parts())) * parallel.cp;
  prefills = !step_.model.totals;
  overlaps_attention = (step_.asks_two_batches && step_.exchanges_tokens()) || parallel.cp > 1 || !prefills;
  const auto pool = [&](Routing& routing) {
    using enum Routing::Kind;
    if (routing.kind == uniform || routing.kind == skewed) pool_draws(routing, step_.model.experts);
    has_fixed_favourites = has_fixed_favourites || (routing.kind != even && !routing.pooled_picks);
  };
  if (step_.model.experts.count > 0) pool(step_.routing);
  std::ranges::for_each(step_.further_routings, pool);
  double latent_layers = 0;
  for (std::size_t stage = 0; stage < parallel.pp; ++stage) {
    add_stage(layers_of_chunk(step_.model.layers, parallel.pp, stage));
    mixer_layers_ += facts_.back().mixer_layers;
    latent_layers += real(stages.back().latent_layers);
  }
  is_mostly_latent_ = 2 * latent_layers > mixer_layers_;
  size_memory(load);
}

void ServedStep::add_stage(LayerRange range) {
  Stage& stage = stages.emplace_back(Stage{range.first, range.end - range.first});
  StageFacts& facts = facts_.emplace_back();
  std::array<std::vector<std::size_t>, 2> by_experts;
  for (std::size_t index = range.first; index < range.end; ++index) {
    const Layer layer = step_.model.layer(index);
    by_experts.at(layer.has_experts ? 1 : 0).push_back(index);
    if (layer.mixer == Layer::Mixer::none && prefills) continue;
    auto like = std::ranges::find(facts.mixers, layer, &LikeMixers::layer);
    if (like == facts.mixers.end()) like = facts.mixers.insert(like, {layer});
    ++like->count;
    ++facts.mixer_layers;
    facts.widths += (layer.query_width + layer.value_width) * step_.shard();
    stage.latent_layers += layer.mixer == Layer::Mixer::latent ? 1 : 0;
  }
  facts.usual_layer = std::ranges::max_element(by_experts, {}, &std::vector<std::size_t>::size)->front();
}

/// Works out the room for KV caches. It is what a full step leaves free, whatever the requests are, so that
/// no request's time depends on a later request.
void ServedStep::size_memory(const ServedLoad& load) {
  Step step = step_;
  const auto activations = [&](std::size_t tokens, std::size_t stage) {
    step.phase = StepPhase::prefill;
    step.context = tokens;
    return prefills ? stage_memory(step, platform_, stage).activations : Bytes();
  };
  std::vector<MemoryUse> uses;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    step.phase = StepPhase::decode;
    step.context = load.longest_sequence;
    MemoryUse& use = uses.emplace_back(stage_memory(step, platform_, stage));
    const Bytes left = use.capacity - use.weights - use.workspace - activations(load.most_tokens, stage);
    facts_[stage].kv_room = std::max(Bytes(1), use.kv_capacity.value_or(scaled(left, load.kv_memory_share)));
    use.activations = activations(std::min(load.most_tokens, load.longest_prompt), stage);
  }
  memory =
      std::ranges::max(uses, {}, [](const MemoryUse& use) { return std::pair(!use.fits(), use.total()); });
}

AttentionWork ServedStep::work_of(const Layer& layer, const Layer::Mixing& mixing) const {
  return {mixing_flops(step_, layer, mixing), mixing_bytes(step_, layer, mixing)};
}

AttentionWork ServedStep::decoding(std::size_t context) const {
  if (const std::optional<Model::Totals>& totals = step_.model.totals)
    return {.bytes = totals->kv_read.real() * real(context) / real(totals->context)};
  AttentionWork work;
  for (const StageFacts& facts : facts_) {
    for (const auto& [layer, count] : facts.mixers)
      work.add(work_of(layer, layer.mixing(context, true)), count);
  }
  return work;
}

/// A chunk of a prompt does the arithmetic of the sequence up to its end, less that of the sequence before
/// it. It reads the earlier cache and writes its own, which together is what the whole sequence would write.
AttentionWork ServedStep::prefilling(std::size_t cached, std::size_t tokens) const {
  const std::size_t multiprocessors = platform_.device(step_.gpus.front()).multiprocessors;
  AttentionWork work;
  for (const StageFacts& facts : facts_) {
    for (const auto& [layer, count] : facts.mixers) {
      const Layer::Mixing whole = layer.mixing(cached + tokens, false);
      AttentionWork own = work_of(layer, whole);
      own.flops -= cached > 0 ? work_of(layer, layer.mixing(cached, false)).flops : Flops();
      own.flops = std::max(own.flops, Flops());
      own.idle = idle_flops(layer, whole, tokens, multiprocessors);
      work.add(own, count);
    }
  }
  return work;
}

Compute ServedStep::attention(const AttentionWork& work, double tokens, std::size_t stage) const {
  const StageFacts& facts = facts_[stage];
  const double share = facts.mixer_layers / std::max(1.0, mixer_layers_);
  const Bytes cache = step_.to_bytes(std::max(0.0, work.bytes) * share);
  return {.kind = prefills ? ComputeKind::attention : ComputeKind::gemm,
          .flops = work.flops * share,
          .bytes = cache,
          .kv_bytes = cache,
          .kernels = facts.mixer_layers,
          .extra_bytes = step_.to_bytes(facts.widths * tokens * wide_bytes),
          .extra_flops = work.idle * share,
          .variant = is_mostly_latent_ ? Compute::Variant::latent_inference : Compute::Variant::usual};
}

/// Gives the bytes that one GPU of a stage keeps of a sequence.
double ServedStep::cache_in(const StageFacts& facts, std::size_t length) const {
  double bytes = 0;
  for (const auto& [layer, count] : facts.mixers) bytes += cache_of_layer(step_, layer, length) * count;
  return bytes;
}

double ServedStep::kv_share(std::size_t length) const {
  double most = 0;
  for (const StageFacts& facts : facts_)
    most = std::max(most, cache_in(facts, length) / facts.kv_room.real());
  return most;
}

Bytes ServedStep::kv_bytes(std::size_t length, std::size_t first, std::size_t end) const {
  const auto stage = std::ranges::upper_bound(stages, first, {}, &Stage::first_layer) - 1;
  const double bytes = cache_in(facts_[stage - stages.begin()], length);
  return step_.to_bytes(bytes * real(end - first) / real(stage->layers));
}

void ServedStep::write_layers(const Step& step, std::size_t stage, StagePart part, TaskWriter& writer) const {
  const Operators operators(step, platform_);
  PassWriter passes(step, operators, writer);
  LayerRange range{stages[stage].first_layer, stages[stage].first_layer + stages[stage].layers};
  if (part == StagePart::sample) {
    // With two-batch overlap, the halves need a few layers to reach their steady alternation.
    const std::size_t layer = facts_[stage].usual_layer;
    for (int left = step.has_halves() ? 4 : 2; left > 0; --left) passes.write({layer, layer + 1}, false);
    return writer.wait_for(passes.end_layers());
  }
  if (stage > 0 && !step.parallel.sequence)
    writer.then("all-gather of a stage's input", Axis::tensor,
                {.op = Op::all_gather, .size = operators.activations()});
  if (stage == 0 && step.has_tables_on_host) {
    const TaskIds fetched = prefetch_tables(step, writer);
    passes.write({0, ++range.first}, false);
    writer.wait_for(fetched);
  }
  passes.write(range, false);
  writer.wait_for(passes.end_layers());
}

Program ServedStep::write(std::span<const std::size_t> on, std::size_t stage, StagePart part,
                          const StageWork& work) const {
  Step step = step_;
  step.gpus.assign(on.begin(), on.end());
  step.phase = work.has_prompts ? StepPhase::prefill : StepPhase::decode;
  step.context = work.has_prompts ? static_cast<std::size_t>(std::ranges::max(work.tokens)) : 0;
  step.served = {work.tokens, times(work.attention, 1 / std::max(1.0, facts_[stage].mixer_layers))};
  Program program;
  TaskWriter writer(step, platform_, stage, program);
  if (part == StagePart::send) {
    // Each TP rank sends its share.
    const Bytes size = step.to_bytes(real(step.model.hidden) * step.tokens() * wide_bytes * step.shard());
    writer.then("send between stages", Axis::next_stage, exchange_of({{}, size, {}, {}}, 2));
    return program;
  }
  const bool is_whole = part == StagePart::whole;
  const bool is_last = stage + 1 == stages.size();
  const TaskIds launched =
      is_whole && work.launching > Seconds() ? TaskIds{writer.launch(work.launching)} : TaskIds();
  write_layers(step, stage, part, writer);
  if (is_last && part != StagePart::sample && step.measured_overhead > Seconds())
    writer.then("measured overhead", Pause{0, step.measured_overhead, false});
  if (is_whole && is_last) writer.then("output head", head(work.sequences));
  writer.wait_for(launched);
  writer.then("scheduling and sampling",
              Compute{.kernels = 0, .host_sequences = is_whole && is_last ? work.sequences : 0});
  return program;
}

}  // namespace

std::shared_ptr<const ServedModel> served_model(const Step& step, const Platform& platform,
                                                const ServedLoad& load) {
  return std::make_shared<const ServedStep>(step, platform, load);
}

}  // namespace icsim
