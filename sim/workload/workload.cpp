#include "icsim/workload/workload.hpp"

#include <set>

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"
#include "icsim/workload/llm/requests.hpp"
#include "icsim/workload/matrix.hpp"
#include "icsim/workload/model_file.hpp"
#include "icsim/workload/trace.hpp"

namespace icsim {

namespace {

std::vector<DeviceId> named_gpus(const Node& names, const Platform& platform) {
  std::vector<DeviceId> gpus = platform.device_table().select(names);
  std::set<DeviceId> seen;
  for (const DeviceId id : gpus) {
    if (platform.device(id).kind != DeviceKind::gpu)
      reject(names.at, fmt::format("'{}' is not a GPU", platform.device(id).name));
    if (!seen.insert(id).second)
      reject(names.at, fmt::format("'{}' is named twice; a GPU is one rank", platform.device(id).name));
  }
  return gpus;
}

void replace_value(Node& value, Node content) {
  content.key = value.key;
  content.key_at = value.key_at;
  value = std::move(content);
}

}  // namespace

void resolve_workload(Node& map, const std::filesystem::path& folder) {
  if (Node* model = map.find("model")) replace_value(*model, load_model(*model, folder_of(*model, folder)));
  if (Node* path = map.find("matrix"); path != nullptr && path->is_scalar())
    replace_value(*path, parse_size_table(TextFile::load(folder_of(*path, folder) / path->text, path->at)));
  if (Node* requests = map.find("requests")) resolve_requests(*requests, folder);
  resolve_trace(map, folder);
  if (Node* parts = map.find("workloads")) {
    for (Node& part : parts->children) resolve_workload(part, folder);
  }
}

std::vector<Program> read_workload(const Node& map, const Platform& platform) {
  static constexpr std::array<std::string_view, 8> names{"transfers", "traffic",    "collective", "llm",
                                                         "serving",   "concurrent", "compute",    "trace"};
  static constexpr std::array readers{read_transfers, read_traffic,    read_collectives, read_llm_step,
                                      read_serving,   read_concurrent, read_compute,     read_trace};
  return readers.at(read_choice(require_key(map, "a workload", workload_kind_key), names))(map, platform);
}

AlgorithmChoice read_algorithm(const Node& node) { return {node.scalar(), node.at}; }

std::optional<Protocol> read_protocol(const Node& node) {
  const std::array names{protocol_names[0], protocol_names[1], protocol_names[2], std::string_view("auto")};
  const std::size_t index = read_choice(node, names);
  return index < protocols.size() ? std::optional(protocols.at(index)) : std::nullopt;
}

std::size_t read_gpu_count(const Node& count, const Platform& platform) {
  const std::size_t gpus = all_gpus(platform, count.at).size();
  const std::size_t wanted = read_whole_number(count, 1, 1'000'000'000);
  if (wanted > gpus) {
    reject(count.at, fmt::format("{}: {} ranks are more than the {} of {}; use {} or fewer, or raise 'nodes'",
                                 count.key, wanted, counted(gpus, "GPU"), platform.name(), gpus));
  }
  return wanted;
}

const std::vector<DeviceId>& all_gpus(const Platform& platform, const Location& workload_at) {
  if (platform.gpus().empty())
    reject(workload_at, "this workload needs a GPU, and the platform has no device of 'kind: gpu'");
  return platform.gpus();
}

std::vector<DeviceId> choose_ranks(const Node& map, const Platform& platform, std::size_t otherwise) {
  const Node* count = map.find("ranks");
  if (const Node* names = map.find("gpus")) {
    if (count != nullptr) reject(count->key_at, "'ranks' has no effect beside 'gpus'; remove one of them");
    return named_gpus(*names, platform);
  }
  const std::vector<DeviceId>& all = all_gpus(platform, map.at);
  const std::size_t wanted = count != nullptr ? read_gpu_count(*count, platform) : otherwise;
  if (wanted == 0 || wanted >= all.size()) return all;
  const std::size_t per_node = all.size() / platform.nodes();
  std::vector<DeviceId> gpus;
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    if (rank % per_node * platform.nodes() + rank / per_node < wanted) gpus.push_back(all[rank]);
  }
  return gpus;
}

}  // namespace icsim
