#include "icsim/workload/llm/step.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"
#include "icsim/workload/llm/placement.hpp"

namespace icsim {
namespace {

Precision read_precision(const Node& node) {
  static constexpr std::array<std::string_view, 10> names{"bf16", "fp16", "bfloat16", "float16", "fp8",
                                                          "int8", "fp4",  "int4",     "mxfp4",   "nvfp4"};
  const std::size_t index = read_choice(node, names);
  return index < 4 ? Precision::bits16 : index < 6 ? Precision::bits8 : Precision::bits4;
}

/// Gives a reader of a choice between two words, which says whether the second was chosen.
auto either(std::string_view no, std::string_view yes) {
  return [names = std::array{no, yes}](const Node& node) { return read_choice(node, names) == 1; };
}

void read_measured(const Node& map, Step& step) {
  const auto time_of = [](Op op) {
    return [op](const Node& node, Step& into) { into.measured[op] = read_time(node); };
  };
  static const Schema<Step> schema(
      "measured times", {{"all_reduce", "of each of TP's", time_of(Op::all_reduce)},
                         {"all_gather", "of each of TP's, with 'sequence'", time_of(Op::all_gather)},
                         {"reduce_scatter", "of each of TP's, with 'sequence'", time_of(Op::reduce_scatter)},
                         {"all_to_all", "of each dispatch and combine", time_of(Op::all_to_all)},
                         {"overhead", "added once to the step", &Step::measured_overhead, read_time}});
  step = schema.read(map, step);
}

void refuse_idle_keys(const Node& map, const Step& step) {
  const auto refuse = [&](std::initializer_list<std::string_view> keys, bool applies,
                          std::string_view reason) {
    for (const std::string_view key : keys) {
      if (const Node* value = map.find(key); value != nullptr && !applies)
        reject(value->key_at, fmt::format("'{}' has no effect {}; remove it", key, reason));
    }
  };
  refuse({"recompute", "optimizer", "bucket", "weights", "gradient_dtype"}, step.trains(),
         "except in training");
  refuse({"kv_dtype"}, !step.trains(), "in training, which keeps no KV cache");
  refuse({"attention"}, step.phase != StepPhase::decode, "on a decode step");
  refuse({"routing", "dispatch", "dispatch_dtype", "two_batch_overlap"}, step.model.experts.count > 0,
         "on a model with no experts");
  refuse({"tables"}, step.model.tables.size > Bytes(), "on a model with no look-up tables");
  refuse({"dtype", "kv_dtype"}, !step.model.totals, "on a model given by its byte counts");
  if (step.model.totals && (step.phase != StepPhase::decode || step.parallel.cp > 1))
    reject(map.at,
           fmt::format("{} is given by its byte counts, which describe only a decode step with no TP or CP",
                       step.model.name));
  if (step.parallel.virtual_stages > 1 && !step.trains())
    reject(map.find("parallel")->location_of("virtual_stages"),
           "virtual_stages has no effect except in training; use 1");
}

void refuse_conflicts(const Node& map, const Step& step) {
  if (step.shards_weights && !step.shards_optimizer)
    reject(map.location_of("optimizer"),
           "optimizer: sharded weights have a sharded optimiser; remove this key");
  for (const auto& [key, is_asked] :
       {std::pair{"two_batch_overlap", step.asks_two_batches}, {"tp_overlap", step.overlaps_tp}}) {
    if (is_asked && !step.overlaps)
      reject(map.location_of(key), fmt::format("{}: 'overlap: false' forbids this; keep one of them", key));
  }
  if (step.overlaps_tp && step.phase == StepPhase::decode)
    reject(map.location_of("tp_overlap"),
           "tp_overlap: in decode each part of a product would read all its weights again; remove this key");
  if (step.overlaps_tp && !step.parallel.sequence)
    reject(map.location_of("tp_overlap"),
           "tp_overlap: it hides all-gathers and reduce-scatters; add 'sequence: true' to 'parallel'");
}

/// A checkpoint's own quantisation stands unless the scenario says otherwise.
void take_quantization(const Node& map, Step& step) {
  if (!step.model.quantization || step.trains() || map.find("dtype") != nullptr) return;
  const Quantization& own = step.quantization.emplace(*step.model.quantization);
  step.precision = (step.model.experts.count > 0 ? own.experts : own.feed_forward).computed;
  if (map.find("kv_dtype") == nullptr) step.kv_precision = own.kv_cache.value_or(Precision::bits16);
  if (map.find("dispatch_dtype") == nullptr)
    step.dispatch_precision = std::min(own.experts.computed, Precision::bits8);
}

void check_batches(const Node& map, const Step& step) {
  constexpr std::size_t most_passes = 500'000;
  const Parallel& parallel = step.parallel;
  if (step.phase != StepPhase::decode && step.context < parallel.cp)
    reject(map.location_of("context"),
           fmt::format("context: give each sequence {} at least", counted(parallel.cp, "token")));
  if (step.micro_batch > step.batch)
    reject(map.location_of("micro_batch"),
           fmt::format("micro_batch: give {} at most, the batch", step.batch));
  if (!step.trains() && step.micro_batch > 0 && step.batch % step.micro_batch != 0)
    reject(map.location_of("micro_batch"),
           fmt::format("micro_batch: give a divisor of the batch, {}", step.batch));
  if (step.trains()) {
    const std::size_t round =
        parallel.dp * parallel.ep * step.sequences() * (parallel.virtual_stages > 1 ? parallel.pp : 1);
    if (step.batch % round != 0)
      reject(map.location_of("batch"),
             fmt::format(
                 "batch: {} sequences do not fill dp x ep x micro_batch{}; use a multiple of {}, like {}",
                 step.batch, parallel.virtual_stages > 1 ? " x pp" : "", round,
                 (step.batch / round + 1) * round));
  }
  if (step.micro_batches() * parallel.chunks() > most_passes)
    reject(map.location_of("batch"),
           fmt::format(
               "micro-batches times pipeline parts come to over the limit of {}; raise micro_batch or dp",
               with_commas(most_passes)));
}

std::vector<DeviceId> place_ranks(const Node& map, const Platform& platform, const Parallel& parallel) {
  const bool is_named = map.find("gpus") != nullptr;
  std::vector<DeviceId> gpus = choose_ranks(map, platform);
  const Node* layout = map.find("parallel");
  if (is_named && gpus.size() != parallel.gpus())
    reject(map.location_of("gpus"), fmt::format("gpus: {} needs {}, and this names {}", parallel.text(),
                                                counted(parallel.gpus(), "GPU"), gpus.size()));
  if (gpus.size() < parallel.gpus()) {
    const std::size_t per_node = gpus.size() / platform.nodes();
    reject(layout->location_of("tp"),
           fmt::format("{} needs {} ranks, more than the {} of {}; use {} or fewer, or raise 'nodes' to {}",
                       parallel.text(), parallel.gpus(), counted(gpus.size(), "GPU"), platform.name(),
                       gpus.size(), (parallel.gpus() + per_node - 1) / per_node));
  }
  gpus.resize(parallel.gpus());
  return gpus;
}

}  // namespace

std::size_t Step::micro_batches() const {
  if (trains()) return batch / (parallel.dp * parallel.ep * sequences());
  return micro_batch > 0 ? std::max<std::size_t>(1, batch / micro_batch) : 1;
}

std::size_t Step::sequences(std::size_t ep_rank) const {
  if (served)
    return phase == StepPhase::decode ? static_cast<std::size_t>(std::ranges::max(served->tokens)) : 1;
  if (trains()) return std::max<std::size_t>(1, micro_batch);
  return ((micro_batch > 0 ? micro_batch : batch) + parallel.ep - 1 - ep_rank) / parallel.ep;
}

double Step::tokens(std::size_t ep_rank) const {
  return real(sequences(ep_rank)) * (phase == StepPhase::decode ? 1 : real(context) / real(parallel.cp));
}

Bytes Step::to_bytes(double bytes) const {
  if (bytes > max_size.real())
    reject(at, "this step needs over 1024 TiB on one GPU; check 'batch' and 'context'");
  return Bytes(std::llround(bytes));
}

const Schema<Step>& step_schema() {
  using Keys = Schema<Step>;
  static const Keys schema(
      "a model's workload",
      {{workload_kind_key.name, workload_kind_key.help},
       Keys::required({"model",
                       "a bundled name, a path to a model file or a config.json, or a model written in place",
                       &Step::model, read_model}),
       {"parallel", "the layout, like {tp: 8}",
        [](const Node& node, Step& step) { step.parallel = read_parallel(node, step.model); }},
       {"dtype", "of the weights: bf16, fp8, fp4 and others",
        [](const Node& node, Step& step) {
          step.precision = read_precision(node);
          step.kv_precision = step.dispatch_precision = std::min(step.precision, Precision::bits8);
        }},
       {"kv_dtype", "of the KV cache; the weights', but 8 bits at least, unless given", &Step::kv_precision,
        read_precision},
       {"dispatch_dtype", "of tokens on their way to the experts; as for kv_dtype unless given",
        &Step::dispatch_precision, read_precision},
       {"algorithm", "of TP's collectives", &Step::algorithm, read_algorithm},
       {"protocol", "of TP's collectives", &Step::protocol, read_protocol},
       {"routing",
        "how tokens pick experts: uniform, even, skewed, zipf, hot, a map, or a list for the layers in turn"},
       {"dispatch", "auto, direct, forwarded, one_sided, all_to_all or none"},
       {"two_batch_overlap", "whether one half of a micro-batch computes while the other's tokens travel",
        &Step::asks_two_batches, read_flag},
       {"tp_overlap", "whether TP's all-gathers and reduce-scatters run beside their products",
        &Step::overlaps_tp, read_flag},
       {"overlap", "whether communication runs beside compute where it can", &Step::overlaps, read_flag},
       {"tables", "where look-up tables lie: gpu or host", &Step::has_tables_on_host, either("gpu", "host")},
       {"measured", "times to use in place of simulated ones", read_measured}});
  return schema;
}

void complete_step(const Node& map, const Platform& platform, Step& step) {
  refuse_idle_keys(map, step);
  refuse_conflicts(map, step);
  take_quantization(map, step);
  if (const Node* routing = map.find("routing")) {
    const std::vector<Routing> all = read_routings(*routing, step.model);
    step.routing = all.front();
    step.further_routings.assign(all.begin() + 1, all.end());
    step.expert_chances.resize(step.model.experts.count);
    for (const Routing& each : all) {
      std::ranges::transform(pick_chances(each, step.model.experts), step.expert_chances,
                             step.expert_chances.begin(),
                             [&](double own, double sum) { return sum + own / real(all.size()); });
    }
  }
  if (map.find("attention") == nullptr)
    step.fuses_attention = step.model.gated || !step.model.tied_embeddings || !step.trains();
  // Transformer Engine overlaps by default. The older recipes with unfused attention and PyTorch's FSDP do
  // not.
  if (map.find("tp_overlap") == nullptr)
    step.overlaps_tp = step.trains() && step.overlaps && step.parallel.sequence && step.fuses_attention &&
                       !step.shards_weights;
  if (step.trains()) step.kv_precision = Precision::bits16;
  check_batches(map, step);
  step.gpus = place_ranks(map, platform, step.parallel);
  read_dispatch(map.find("dispatch"), platform, step);
}

std::vector<Program> read_llm_step(const Node& map, const Platform& platform) {
  using Keys = Schema<Step>;
  static constexpr std::array<std::string_view, 3> recompute_names{"none", "selective", "full"};
  static const Keys schema = step_schema().with(
      "an llm workload",
      {{"phase", "decode, prefill or train", &Step::phase, one_of<StepPhase>(phase_names)},
       {"batch", "sequences of one replica, or max; in training, of all",
        [](const Node& node, Step& step) {
          if (node.text != "max") step.batch = read_whole_number(node, 1, 1 << 24);
        }},
       {"micro_batch", "sequences that pass the pipeline together", &Step::micro_batch,
        whole_number(1, 1 << 24)},
       Keys::required({"context", "tokens in each sequence", &Step::context, whole_number(0, 1 << 30)}),
       {"gpus", "which GPUs, in rank order; the first unless given"},
       {"attention", "fused, or unfused: with its scores in memory", &Step::fuses_attention,
        either("unfused", "fused")},
       {"recompute", "none, selective or full", &Step::recompute, one_of<Recompute>(recompute_names)},
       {"optimizer", "sharded or replicated", &Step::shards_optimizer, either("replicated", "sharded")},
       {"weights", "replicated, or sharded over the replicas as by FSDP", &Step::shards_weights,
        either("replicated", "sharded")},
       {"gradient_dtype", "of gradients on the wire: bf16 or fp32", &Step::reduces_in_32_bits,
        either("bf16", "fp32")},
       {"bucket", "size of gradients that are reduced together", &Step::bucket, read_size}});
  Step step = schema.read(map, {.algorithm = {.at = map.at}, .at = map.at});
  if (step.bucket && *step.bucket < Bytes(1 << 20))
    reject(map.location_of("bucket"), "bucket: give 1MiB at least");
  const bool fills_memory = map.find("batch") != nullptr && map.find("batch")->text == "max";
  if (fills_memory && step.trains())
    reject(map.location_of("batch"), "batch: memory does not limit a training batch; give a number");
  if (fills_memory) step.batch = std::max<std::size_t>(1, step.micro_batch);
  complete_step(map, platform, step);
  if (fills_memory) step.batch *= std::max<std::size_t>(1, largest_batch(step, platform) / step.batch);
  std::vector<Program> programs;
  programs.push_back(step_program(step, platform));
  return programs;
}

}  // namespace icsim
