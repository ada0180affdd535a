#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"

namespace icsim {

std::vector<Program> read_compute(const Node& map, const Platform& platform) {
  using Keys = Schema<Compute>;
  static const Keys schema(
      "a compute workload",
      {{workload_kind_key.name, workload_kind_key.help},
       Keys::required(
           {"time", "how long it keeps a GPU busy that has nothing else to do", &Compute::time, read_time}),
       {"ranks", "how many GPUs are busy; all unless given"},
       {"gpus", "which GPUs are busy"}});
  const Compute compute = schema.read(map);
  const std::vector<DeviceId> gpus = choose_ranks(map, platform);
  const std::string label = fmt::format("{} of compute", to_text(compute.time.value_or(Seconds())));
  return {{.description = fmt::format("{} on {}", label, counted(gpus.size(), "GPU")),
           .groups = {gpus},
           .tasks = {{label, compute}}}};
}

}  // namespace icsim
