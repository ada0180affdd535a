#include "icsim/workload/workload.hpp"

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"

namespace icsim {

void resolve_workload(Node& map, const std::filesystem::path& folder) {
  if (Node* model = map.find("model")) {
    Node resolved = load_named(*model, "model", folder_of(*model, folder)).root;
    resolved.key = model->key;
    resolved.key_at = model->key_at;
    *model = std::move(resolved);
  }
}

std::vector<Program> read_workload(const Node& map, const Platform& platform) {
  static constexpr std::array<std::string_view, 3> names{"transfers", "collective", "llm"};
  static constexpr std::array readers{read_transfers, read_collectives, read_llm_step};
  return readers.at(read_choice(require_key(map, "a workload", workload_kind_key), names))(map, platform);
}

AlgorithmChoice read_algorithm(const Node& node) { return {node.scalar(), node.at}; }

std::vector<DeviceId> choose_gpus(const Platform& platform, const Node* count, std::size_t otherwise,
                                  const Location& workload_at) {
  std::vector<DeviceId> gpus = platform.gpus();
  if (gpus.empty())
    reject(workload_at, "this workload needs a GPU, and the platform has no device of 'kind: gpu'");
  const std::size_t wanted = count != nullptr ? read_whole_number(*count, 1, 1'000'000'000) : otherwise;
  if (count != nullptr && wanted > gpus.size()) {
    reject(count->at, fmt::format("{}: {} ranks are more than the {} of {}; use {} or fewer", count->key,
                                  wanted, counted(gpus.size(), "GPU"), platform.name(), gpus.size()));
  }
  gpus.resize(wanted);
  return gpus;
}

}  // namespace icsim
