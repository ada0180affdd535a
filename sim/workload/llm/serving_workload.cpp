#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/lists.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/program/stand_ins.hpp"
#include "icsim/workload/kinds.hpp"
#include "icsim/workload/llm/memory_advice.hpp"
#include "icsim/workload/llm/placement.hpp"
#include "icsim/workload/llm/requests.hpp"
#include "icsim/workload/llm/served_step.hpp"

namespace icsim {
namespace {

using Role = ServingPool::Role;

constexpr KeyInfo instances_key{"instances",
                                "copies of the layout, or fewest: the fewest that meet the deadline"};
constexpr KeyInfo batch_key{
    "batch", "the most requests that an instance runs at once; 256 for each EP rank unless given"};
constexpr KeyInfo tokens_key{"max_batched_tokens",
                             "of a step on each EP rank, decoding and prompts together; 8,192 unless given"};

Serving::Deadline read_deadline(const Node& node) {
  using Deadline = Serving::Deadline;
  static const Schema<Deadline> schema(
      "a deadline", {{"total", "from arrival to the last token", &Deadline::total, read_time},
                     {"first_token", "from arrival to the first", &Deadline::first_token, read_time},
                     {"per_token", "mean time between a request's tokens", &Deadline::per_token, read_time}});
  return node.is_map() ? schema.read(node) : Deadline{read_time(node)};
}

/// Says whether a model has enough experts to be routed with skew by default. The measured runs are of models
/// with 128 experts or more, and those with few balance them far better.
bool has_many_experts(const Model& model) {
  constexpr std::size_t many = 64;
  return model.experts.count >= many && !model.totals;
}

bool is_word(const Node* node, std::string_view word) {
  return node != nullptr && node->is_scalar() && lower_case(node->text) == word;
}

const Schema<Step>& serving_schema() {
  using Keys = Schema<Step>;
  static const Keys schema = step_schema().with(
      "a serving workload",
      {Keys::required(
           {"requests",
            "a list, a trace's file, or a load like {count: 1000, rate: 20/s, prompt: 1000, output: 100}"}),
       {"context", "tokens already cached, of a request that does not say", &Step::context,
        whole_number(0, 1 << 28)},
       {instances_key.name, instances_key.help},
       {"gpus", "which GPUs the instances take, in order; all unless given"},
       {"batching", "continuous, or none: one request at a time"},
       {batch_key.name, batch_key.help},
       {tokens_key.name, tokens_key.help},
       {"kv_memory_share", "the share of a GPU's free memory that KV caches may take; 0.9 unless given"},
       {"prefill", "a separate pool for prompts, like {instances: 2, parallel: {tp: 4}}, or none"},
       {"steps", "remembered, or live: each simulated in the run's own network"},
       {"deadline", "a time, or a map of total, first_token and per_token"},
       {"on_time", "the share of requests that must meet it"}});
  return schema;
}

/// A PoolReader reads one workload's pools, and places them on its GPUs.
class PoolReader {
 public:
  PoolReader(const Node& map, const Platform& platform, Serving& serving)
      : map_(map), platform_(platform), serving_(serving) {}

  /// Gives a step of all the pool's instances at once. `kept` GPUs stay free for a later pool.
  Step add(const Node& keys, Step step, Role role, std::size_t kept) {
    const std::size_t first = serving_.pools.empty() ? 0 : serving_.pools.front().gpus();
    ServingPool pool{.role = role, .seeks_fewest = is_word(keys.find("instances"), "fewest")};
    const std::size_t replicas = std::exchange(step.parallel.dp, 1);
    const std::size_t each = step.parallel.gpus();
    const std::size_t most = (serving_.gpus.size() - std::min(serving_.gpus.size(), first + kept)) / each;
    if (most < replicas)
      reject(keys.location_of("parallel"),
             fmt::format("{} needs {}{}, more than the {} of {}; use fewer, or raise 'nodes'",
                         step.parallel.text(), counted(each * replicas, "GPU"),
                         first + kept > 0 ? fmt::format(" beside the other pool's {}", first + kept) : "",
                         counted(serving_.gpus.size(), "GPU"), platform_.name()));
    const Node* count = keys.find("instances");
    if (count != nullptr && replicas > 1)
      reject(count->key_at, "'instances' and 'dp' both count replicas; keep one");
    pool.instances = pool.seeks_fewest                       ? 1
                     : count != nullptr                      ? read_whole_number(*count, 1, most)
                     : replicas > 1 || role == Role::prefill ? replicas
                                                             : most;
    read_limits(keys, step, pool);
    const std::span<const DeviceId> gpus = std::span(serving_.gpus).subspan(first, pool.instances * each);
    complete(step, gpus.first(each));
    pool.model = served_model(step, platform_, load_of(pool));
    serving_.pools.push_back(pool);
    return of_all_instances(std::move(step), gpus);
  }

 private:
  void read_limits(const Node& keys, const Step& step, ServingPool& pool) const {
    static constexpr std::array<std::string_view, 2> batching_names{"none", "continuous"};
    const Node* batching = map_.find("batching");
    const Node* batch = keys.find("batch");
    const bool batches = batching == nullptr || read_choice(*batching, batching_names) == 1;
    if (!batches && batch != nullptr)
      reject(batch->key_at, "'batch' has no effect beside 'batching: none'; remove it");
    pool.most_running = batch != nullptr ? read_whole_number(*batch, 1, 1 << 24)
                        : batches        ? 256 * step.parallel.ep
                                         : 1;
    const Node* tokens =
        keys.find(tokens_key.name) != nullptr ? keys.find(tokens_key.name) : map_.find(tokens_key.name);
    // The default limit on a step's tokens holds back no request that `batch` allows.
    pool.most_tokens = tokens != nullptr ? read_whole_number(*tokens, 1, 1 << 24)
                                         : std::max<std::size_t>(8192, pool.most_running / step.parallel.ep);
  }

  void complete(Step& step, std::span<const DeviceId> gpus) const {
    Node keys = map_;
    keys.erase("gpus");
    complete_step(keys, platform_, step);
    step.gpus.assign(gpus.begin(), gpus.end());
    read_dispatch(map_.find("dispatch"), platform_, step);
    if (map_.find("routing") == nullptr && has_many_experts(step.model))
      step.routing = {.kind = Routing::Kind::skewed,
                      .dispatch = step.routing.dispatch,
                      .favourite_share = platform_.software().costs.serving.favourite_share};
    // Under TP attention every GPU has all the tokens, so the engines send none to the experts.
    if (step.parallel.ep == 1 && !step.parallel.sequence && std::exchange(step.chooses_dispatch, false))
      step.routing.dispatch = Routing::Dispatch::none;
  }

  ServedLoad load_of(const ServingPool& pool) const {
    const Node* share = map_.find("kv_memory_share");
    ServedLoad load{.most_tokens = pool.most_tokens,
                    .kv_memory_share = share != nullptr ? read_share(*share) : 0.9};
    for (const ServedRequest& request : serving_.requests) {
      load.longest_prompt = std::max(load.longest_prompt, pool.role == Role::decode ? 0 : request.prompt);
      load.longest_sequence = std::max(load.longest_sequence,
                                       request.length() - (pool.role == Role::prefill ? request.output : 0));
    }
    return load;
  }

  /// Gives one step over all instances' GPUs. It reorders them, because an instance's stages lie together
  /// while a step's ranks go stage by stage.
  static Step of_all_instances(Step step, std::span<const DeviceId> gpus) {
    const std::size_t each = step.parallel.gpus();
    const std::size_t of_stage = step.parallel.stage_gpus();
    step.parallel.dp = gpus.size() / each;
    step.gpus.clear();
    for (std::size_t stage = 0; stage < step.parallel.pp; ++stage) {
      for (std::size_t rank = 0; rank < step.parallel.stage_gpus(); ++rank)
        step.gpus.push_back(gpus[rank / of_stage * each + stage * of_stage + rank % of_stage]);
    }
    return step;
  }

  const Node& map_;
  const Platform& platform_;
  Serving& serving_;
};

/// The prefill pool has the workload's layout unless it gives its own.
Step step_for_prefill(const Node& keys, Step step) {
  check_keys(
      keys, "a prefill pool",
      {instances_key, {"parallel", "its layout; the decode pool's unless given"}, batch_key, tokens_key});
  step.parallel.dp = 1;
  if (const Node* layout = keys.find("parallel")) step.parallel = read_parallel(*layout, step.model);
  return step;
}

std::size_t least_gpus_of(const Node& keys, const Step& step) {
  const Node* count = keys.find("instances");
  return step.parallel.gpus() *
         (count == nullptr || is_word(count, "fewest") ? 1 : read_whole_number(*count, 1, 1'000'000));
}

/// Fills in the members that compat/ reads.
void describe_first_pool(const Step& step, const Platform& platform, Serving& serving) {
  const ServingPool& pool = serving.pools.front();
  const std::size_t longest = std::ranges::max(serving.requests, {}, &ServedRequest::length).length();
  const double unit = std::max(pool.model->kv_share(longest), 1e-12) / real(longest);
  serving.instances = pool.instances;
  serving.instance_gpus = pool.model->gpus();
  serving.most_batched = pool.most_running;
  serving.most_prefilled = pool.model->ranks;
  serving.kv_tokens = real(pool.model->ranks) / unit;
  serving.kv_demand = [model = pool.model, unit](std::size_t length) {
    return model->kv_share(length) / unit;
  };
  serving.step = [step, &platform](const StepPoint& point) {
    Step own = step;
    own.phase = point.is_prefill ? StepPhase::prefill : StepPhase::decode;
    own.batch = point.batch;
    own.context = point.context;
    return step_program(own, platform);
  };
  serving.as_read = serving.pool_description();
}

void warn_of_memory(const Serving& serving, Program& program) {
  for (const ServingPool& pool : serving.pools) {
    const MemoryUse& memory = pool.model->memory;
    if (!memory.fits() && memory.weights + memory.workspace <= memory.capacity)
      program.warnings.push_back(fmt::format("the longest request does not fit: a {}GPU needs {} and has {}",
                                             pool.role == Role::prefill ? "prefill " : "",
                                             decimal_text(memory.total()), decimal_text(memory.capacity)));
  }
}

}  // namespace

std::vector<Program> read_serving(const Node& map, const Platform& platform) {
  static constexpr std::array<std::string_view, 2> step_names{"remembered", "live"};
  Step step = serving_schema().read(map, {.algorithm = {.at = map.at}, .at = map.at});
  Load load = read_load(*map.find("requests"), step.context);
  Serving serving{.requests = std::move(load.requests),
                  .gpus = choose_ranks(map, platform),
                  .concurrency = load.concurrency,
                  .is_sustained = load.is_sustained};
  const bool has_prompts =
      std::ranges::any_of(serving.requests, [](const ServedRequest& each) { return each.prompt > 0; });
  if (has_prompts && step.model.totals)
    reject(
        step.at,
        fmt::format("{} is given by its byte counts, which describe no prefill; give 'context' for 'prompt'",
                    step.model.name));
  if (const Node* deadline = map.find("deadline")) serving.deadline = read_deadline(*deadline);
  if (const Node* share = map.find("on_time")) serving.required_share = read_share(*share);
  if (const Node* steps = map.find("steps")) serving.has_live_steps = read_choice(*steps, step_names) == 1;
  const Node* prefill = is_word(map.find("prefill"), "none") ? nullptr : map.find("prefill");
  if (prefill != nullptr && !has_prompts)
    reject(prefill->key_at, "'prefill' has no effect on requests with no prompt; remove it");

  step.context = 0;
  PoolReader pools(map, platform, serving);
  const Step of_prefill = prefill != nullptr ? step_for_prefill(*prefill, step) : Step();
  describe_first_pool(pools.add(map, step, prefill != nullptr ? Role::decode : Role::both,
                                prefill != nullptr ? least_gpus_of(*prefill, of_prefill) : 0),
                      platform, serving);
  Program program = serving.step({});
  if (prefill != nullptr) {
    for (const std::string& warning :
         step_program(pools.add(*prefill, of_prefill, Role::prefill, 0), platform).warnings)
      if (std::ranges::count(program.warnings, warning) == 0)
        program.warnings.push_back("prefill: " + warning);
  }
  program.description = fmt::format("{} serving {}, {}", step.model.name,
                                    counted(serving.requests.size(), "request"), pools_text(serving));
  warn_of_memory(serving, program);
  if (map.find("routing") == nullptr && has_many_experts(step.model))
    program.notes.emplace_back(
        "Tokens are taken to favour some experts, as in measured runs with no balancing; 'routing: uniform' "
        "has none.");
  std::ranges::move(load.remarks, std::back_inserter(program.warnings));
  const ServingPool& fullest =
      std::ranges::min(serving.pools, {}, [](const ServingPool& pool) { return pool.model->memory.fits(); });
  program.memory = serving.memory = fullest.model->memory;
  program.serving = std::make_shared<const Serving>(std::move(serving));
  return {program};
}

}  // namespace icsim
