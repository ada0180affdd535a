#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"
#include "icsim/workload/model.hpp"

namespace icsim {
namespace {

enum class Dtype { bf16, fp16, fp8 };
constexpr std::array<std::string_view, 3> dtype_names{"bf16", "fp16", "fp8"};
constexpr std::array<std::string_view, 1> phase_names{"decode"};
/// Partial sums travel, and norms are kept, in 16 bits whatever the weights are.
constexpr double wide_element_bytes = 2;

struct DecodeStep {
  std::size_t batch = 1;
  std::size_t context = 0;
  Dtype dtype = Dtype::bf16;
  AlgorithmChoice algorithm;
  Model model;
  std::size_t tp = 1;
  Location at;

  double element_bytes() const { return dtype == Dtype::fp8 ? 1 : 2; }
  double tokens() const { return static_cast<double>(batch); }
  double shard() const { return 1 / static_cast<double>(tp); }
  /// A KV head is never split, so beyond that many GPUs each is held several times.
  double kv_shard() const { return 1 / static_cast<double>(std::min(tp, model.kv_heads)); }

  Bytes to_bytes(double bytes) const {
    if (bytes > max_size.real())
      reject(at, "this step needs over 1024 TiB on one GPU; check 'batch' and 'context'");
    return Bytes(std::llround(bytes));
  }
};

Compute matrix_product(const DecodeStep& step, double weights) {
  const double mine = weights * step.shard();
  return {.kind = ComputeKind::gemm,
          .flops = Flops(2 * mine * step.tokens()),
          .bytes = step.to_bytes(mine * step.element_bytes()),
          .precision = step.dtype == Dtype::fp8 ? Precision::bits8 : Precision::bits16};
}

Compute attention(const DecodeStep& step) {
  const double positions = static_cast<double>(step.context + 1) * step.tokens();
  const auto query_width = static_cast<double>(step.model.heads * step.model.head_size);
  return {
      .kind = ComputeKind::attention,
      .flops = Flops(4 * query_width * step.shard() * positions),
      .bytes = step.to_bytes(step.model.kv_elements() * step.kv_shard() * positions * step.element_bytes())};
}

MemoryUse memory_use(const DecodeStep& step, const Platform& platform, const std::vector<DeviceId>& gpus) {
  const Model& model = step.model;
  const auto layers = static_cast<double>(model.layers);
  const double split = layers * (model.query_and_output_weights() + model.feed_forward_weights()) +
                       2 * model.vocabulary_weights();
  const double matrices = split * step.shard() + layers * model.key_and_value_weights() * step.kv_shard();
  const double cache =
      layers * model.kv_elements() * step.kv_shard() * static_cast<double>(step.context) * step.tokens();
  const Device& fullest = platform.device(std::ranges::min(gpus, {}, [&](DeviceId id) {
    return platform.device(id).memory.value_or(max_size) - platform.device(id).workspace;
  }));
  return {step.to_bytes(matrices * step.element_bytes() + model.norm_weights() * wide_element_bytes),
          step.to_bytes(cache * step.element_bytes()), fullest.workspace, fullest.memory.value_or(max_size)};
}

void add_tasks(const DecodeStep& step, Program& program) {
  const Model& model = step.model;
  const auto then = [&](std::string label, const decltype(Task::work)& work) {
    Task task{std::move(label), work};
    if (!program.tasks.empty()) task.after = {program.tasks.size() - 1};
    program.tasks.push_back(std::move(task));
  };
  const Collective all_reduce{
      .size = step.to_bytes(static_cast<double>(model.hidden) * step.tokens() * wide_element_bytes),
      .algorithm = step.algorithm};
  for (std::size_t layer = 1; layer <= model.layers; ++layer) {
    const auto named = [layer](std::string_view part) { return fmt::format("layer {} {}", layer, part); };
    then(named("Q, K and V"),
         matrix_product(step, model.query_and_output_weights() / 2 + model.key_and_value_weights()));
    then(named("attention"), attention(step));
    then(named("output projection"), matrix_product(step, model.query_and_output_weights() / 2));
    then(named("attention all-reduce"), all_reduce);
    then(named("feed-forward"), matrix_product(step, model.feed_forward_weights()));
    then(named("feed-forward all-reduce"), all_reduce);
    if (layer == 1) program.excerpt = {fmt::format("layer 1 of {}", model.layers), program.tasks.size() - 1};
  }
  then("output head", matrix_product(step, model.vocabulary_weights()));
}

void check_heads_divide(const DecodeStep& step, const Node& tp) {
  const auto fits = [&](std::size_t gpus) {
    return step.model.heads % gpus == 0 &&
           (step.model.kv_heads % gpus == 0 || gpus % step.model.kv_heads == 0);
  };
  if (fits(step.tp)) return;
  std::vector<std::string> fitting;
  for (std::size_t gpus = 1; gpus <= step.model.heads; ++gpus) {
    if (fits(gpus)) fitting.push_back(std::to_string(gpus));
  }
  reject(tp.at, fmt::format(
                    "tp: {} GPUs cannot share the {} query and {} KV heads of {} evenly; use one of {}",
                    step.tp, step.model.heads, step.model.kv_heads, step.model.name, join_some(fitting, 12)));
}

}  // namespace

std::vector<Program> read_llm_step(const Node& map, const Platform& platform) {
  using Keys = Schema<DecodeStep>;
  static const Keys schema(
      "an llm workload",
      {{workload_kind_key.name, workload_kind_key.help},
       Keys::required({"model", "a bundled name, a path, or a model written in place"}),
       {"phase", "decode", [](const Node& node, DecodeStep&) { read_choice(node, phase_names); }},
       {"batch", "sequences", &DecodeStep::batch, whole_number(1, 1 << 24)},
       Keys::required(
           {"context", "tokens already in each sequence", &DecodeStep::context, whole_number(0, 1 << 30)}),
       {"dtype", "of the weights and the KV cache", &DecodeStep::dtype, one_of<Dtype>(dtype_names)},
       {"parallel", "the layout, like {tp: 8}"},
       {"algorithm", "of the all-reduces", &DecodeStep::algorithm, read_algorithm}});
  DecodeStep step = schema.read(map, {.at = map.at});
  step.model = read_model(*map.find("model"));
  const Node* parallel = map.find("parallel");
  if (parallel != nullptr) check_keys(*parallel, "a parallel layout", {{"tp", "GPUs that share each layer"}});
  const Node* tp = parallel != nullptr ? parallel->find("tp") : nullptr;
  std::vector<DeviceId> gpus = all_gpus(platform, map.at);
  gpus.resize(tp != nullptr ? read_gpu_count(*tp, platform) : 1);
  step.tp = gpus.size();
  if (tp != nullptr) check_heads_divide(step, *tp);

  const MemoryUse memory = memory_use(step, platform, gpus);
  Program program{
      .description = fmt::format("{} decode, batch {}, context {}, TP{}", step.model.name, step.batch,
                                 with_commas(static_cast<std::int64_t>(step.context)), step.tp),
      .groups = {gpus},
      .memory = memory};
  add_tasks(step, program);
  if (!memory.fits()) {
    program.warnings.push_back(
        fmt::format("the model does not fit: a GPU needs {} and has {}; raise tp, or lower batch or context",
                    to_text(memory.total()), to_text(memory.capacity)));
  }
  return {program};
}

}  // namespace icsim
