#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/value_list.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"

namespace icsim {

std::vector<Program> read_collectives(const Node& map, const Platform& platform) {
  using Keys = Schema<Collective>;
  static const Keys schema(
      "a collective workload",
      {{workload_kind_key.name, workload_kind_key.help},
       Keys::required({"op", "the operation, like all_reduce", &Collective::op, one_of<Op>(op_names)}),
       Keys::required({"size", "one size, a list or a range, as nccl-tests means it"}),
       {"ranks", "how many GPUs take part; all unless given"},
       {"algorithm", "auto, ring or tree", &Collective::algorithm, read_algorithm}});
  Collective collective = schema.read(map);
  const std::vector<DeviceId> gpus = choose_gpus(platform, map.find("ranks"), platform.gpus().size(), map.at);
  std::vector<Program> programs;
  for (const Node& size : expand_values(*map.find("size"))) {
    collective.size = read_size(size);
    const std::string label = fmt::format("{} of {}", op_names.at(static_cast<std::size_t>(collective.op)),
                                          to_text(collective.size));
    programs.push_back({.description = fmt::format("{} on {}", label, counted(gpus.size(), "GPU")),
                        .groups = {gpus},
                        .tasks = {{label, collective}}});
  }
  return programs;
}

}  // namespace icsim
