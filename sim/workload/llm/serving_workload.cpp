#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"
#include "icsim/workload/llm/requests.hpp"
#include "icsim/workload/llm/step.hpp"

namespace icsim {
namespace {

Serving::Deadline read_deadline(const Node& node) {
  using Deadline = Serving::Deadline;
  static const Schema<Deadline> schema(
      "a deadline", {{"total", "from arrival to the last token", &Deadline::total, read_time},
                     {"first_token", "from arrival to the first", &Deadline::first_token, read_time},
                     {"per_token", "mean time between a request's tokens", &Deadline::per_token, read_time}});
  return node.is_map() ? schema.read(node) : Deadline{read_time(node)};
}

/// Every instance runs the step at once, as replicas do, so that they meet in the network.
void place_instances(const Node& map, const Platform& platform, Step& step, Serving& serving) {
  const Node* count = map.find("instances");
  const std::size_t most = platform.gpus().size() / step.parallel.gpus() * step.parallel.dp;
  serving.instance_gpus = step.parallel.gpus() / step.parallel.dp;
  if (count != nullptr && step.parallel.dp > 1)
    reject(count->key_at, "'instances' and 'dp' both count replicas; keep one");
  serving.instances = count != nullptr       ? read_whole_number(*count, 1, most)
                      : step.parallel.dp > 1 ? step.parallel.dp
                                             : most;
  step.parallel.dp = serving.instances;
  serving.gpus = platform.gpus();
  // An instance's stages lie together, and a step's ranks go stage by stage.
  const std::size_t of_stage = serving.instance_gpus / step.parallel.pp;
  step.gpus.clear();
  for (std::size_t stage = 0; stage < step.parallel.pp; ++stage) {
    for (std::size_t rank = 0; rank < serving.instances * of_stage; ++rank)
      step.gpus.push_back(
          serving.gpus[rank / of_stage * serving.instance_gpus + stage * of_stage + rank % of_stage]);
  }
}

/// Caches, windows and states grow differently with a sequence's length, and stages have different mixtures
/// of them. So a sequence is charged in the stage of whose room it takes the largest share. The unit is a
/// token of the longest sequence, which has `step.context` tokens and `cache` bytes in the `tightest` room.
std::function<double(std::size_t)> kv_demand_of(Step step, const Platform& platform, std::vector<Bytes> rooms,
                                                Bytes tightest, Bytes cache) {
  const double longest = real(step.context);
  return [longest, own = std::move(step), &platform, all = std::move(rooms), tightest, cache,
          known = std::unordered_map<std::size_t, double>()](std::size_t length) mutable {
    const auto [entry, is_new] = known.try_emplace(length);
    own.context = length;
    for (std::size_t stage = 0; is_new && stage < all.size(); ++stage) {
      const double bytes = stage_memory(own, platform, stage).kv_cache.real();
      if (bytes > 0)
        entry->second = std::max(entry->second, bytes * longest / cache.real() * (tightest / all[stage]));
    }
    return entry->second;
  };
}

void size_kv_cache(Step step, const Platform& platform, Serving& serving) {
  const std::size_t longest = std::ranges::max(serving.requests, {}, &ServedRequest::length).length();
  Step prefill = step;
  prefill.phase = StepPhase::prefill;
  prefill.context = std::ranges::max(serving.requests, {}, &ServedRequest::prompt).prompt;
  if (prefill.context > 0 && step.model.totals)
    reject(
        step.at,
        fmt::format("{} is given by its byte counts, which describe no prefill; give 'context' for 'prompt'",
                    step.model.name));
  step.context = longest;
  std::vector<Bytes> rooms;
  Bytes tightest;
  double fewest = HUGE_VAL;
  for (std::size_t stage = 0; stage < step.parallel.pp; ++stage) {
    MemoryUse memory = stage_memory(step, platform, stage);
    memory.activations = stage_memory(prefill, platform, stage).activations;
    rooms.push_back(memory.kv_capacity.value_or(memory.capacity - memory.total() + memory.kv_cache));
    // A stage with no mixer has no cache, and sets no limit.
    const double sequences = memory.fits() ? rooms.back() / std::max(memory.kv_cache, Bytes(1)) : 0;
    if (sequences >= fewest) continue;
    fewest = sequences;
    tightest = rooms.back();
    serving.memory = memory;
  }
  serving.kv_tokens = fewest * real(longest) * real(step.parallel.ep);
  if (fewest > 0)
    serving.kv_demand =
        kv_demand_of(step, platform, rooms, tightest, std::max(serving.memory.kv_cache, Bytes(1)));
}

}  // namespace

std::vector<Program> read_serving(const Node& map, const Platform& platform) {
  static constexpr std::array<std::string_view, 2> batching_names{"none", "continuous"};
  using Keys = Schema<Step>;
  static const Keys schema = step_schema().with(
      "a serving workload",
      {Keys::required({"requests",
                       "a list, a CSV file, or Poisson arrivals like {count: 1000, rate: 20/s, prompt: 1000, "
                       "output: 100}"}),
       {"context", "tokens already cached, of a request that does not say", &Step::context,
        whole_number(0, 1 << 28)},
       {"instances", "copies of the model; as many as the platform holds unless given"},
       {"batching", "continuous, or none: one request at a time"},
       {"batch", "the most requests that an instance runs at once; 256 for each EP rank unless given"},
       {"deadline", "a time, or a map of total, first_token and per_token"},
       {"on_time", "the share of requests that must meet it"}});
  Step step = schema.read(map, {.algorithm = {.at = map.at}, .at = map.at});
  complete_step(map, platform, step);
  Serving serving{read_requests(*map.find("requests"), step.context)};
  const Node* batching = map.find("batching");
  const Node* batch = map.find("batch");
  const bool batches = batching == nullptr || read_choice(*batching, batching_names) == 1;
  if (!batches && batch != nullptr)
    reject(batch->key_at, "'batch' has no effect beside 'batching: none'; remove it");
  serving.most_batched = batch != nullptr ? read_whole_number(*batch, 1, 1 << 24)
                         : batches        ? 256 * step.parallel.ep
                                          : 1;
  serving.most_prefilled = step.parallel.ep;
  if (const Node* deadline = map.find("deadline")) serving.deadline = read_deadline(*deadline);
  if (const Node* share = map.find("on_time")) serving.required_share = read_share(*share);
  const std::string layout =
      Parallel{step.parallel.tp, step.parallel.cp, step.parallel.ep, 1, step.parallel.pp}.text();
  place_instances(map, platform, step, serving);
  size_kv_cache(step, platform, serving);
  serving.step = [step, &platform](const StepPoint& point) {
    Step own = step;
    own.phase = point.is_prefill ? StepPhase::prefill : StepPhase::decode;
    own.batch = point.batch;
    own.context = point.context;
    return step_program(own, platform);
  };

  Program program = serving.step({});
  program.description = fmt::format("{} serving {}, {} x {}", step.model.name,
                                    counted(serving.requests.size(), "request"), serving.instances, layout);
  if (!serving.memory.fits() && program.memory.value_or(MemoryUse()).fits())
    program.warnings.push_back(fmt::format("the longest request does not fit: a GPU needs {} and has {}",
                                           decimal_text(serving.memory.total()),
                                           decimal_text(serving.memory.capacity)));
  program.memory = serving.memory;
  program.serving = std::make_shared<const Serving>(std::move(serving));
  return {program};
}

}  // namespace icsim
