#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/value_list.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"
#include "icsim/workload/matrix.hpp"

namespace icsim {
namespace {

std::size_t read_channels(const Node& node) {
  return node.scalar() == "auto" ? 0 : read_whole_number(node, 1, 256);
}

Collective read_keys(const Node& map) {
  using Keys = Schema<Collective>;
  static const Keys schema(
      "a collective workload",
      {{workload_kind_key.name, workload_kind_key.help},
       Keys::required({"op", "the operation, like all_reduce", &Collective::op, one_of<Op>(op_names)}),
       {"size", "one size, a list or a range, as nccl-tests means it"},
       {"ranks", "how many GPUs take part; all unless given"},
       {"gpus", "which GPUs take part, in rank order"},
       {"algorithm", "auto, ring, tree, direct and others", &Collective::algorithm, read_algorithm},
       {"protocol", "auto, LL, LL128 or Simple", &Collective::protocol, read_protocol},
       {"channels", "rings at once or NCCL's thread blocks, or auto", &Collective::channels, read_channels},
       {"chunks", "of a pipelined algorithm", &Collective::chunks, whole_number(1, 65'536)},
       {"island_size", "ranks in the lower level of a two-level algorithm", &Collective::island_size,
        whole_number(1, 1'000'000)},
       {"repeats", "how many times it runs, one after another", &Collective::repeats,
        whole_number(1, 100'000)},
       {"root", "the rank that a broadcast starts or a reduce ends at"},
       {"matrix", "what each rank sends to each in an all-to-all: rows, or a CSV file"},
       {"skew", "how unevenly an all-to-all spreads its size: Zipf's exponent"}});
  Collective collective = schema.read(map, {.algorithm = {.at = map.at}});
  const auto refuse_unless = [&](std::string_view key, bool applies, std::string_view reason) {
    if (const Node* value = map.find(key); value != nullptr && !applies)
      reject(value->key_at, fmt::format("'{}' has no effect {}; remove it", key, reason));
  };
  refuse_unless("root", has_root(collective.op), "except on broadcast and reduce");
  for (const char* key : {"matrix", "skew"})
    refuse_unless(key, collective.op == Op::all_to_all, "except on all_to_all");
  for (const char* key : {"size", "skew"})
    refuse_unless(key, map.find("matrix") == nullptr, "beside 'matrix'");
  return collective;
}

Program program_of(const Collective& collective, const std::vector<DeviceId>& gpus) {
  const std::string label = fmt::format("{}{} of {}", collective.matrix_totals ? "uneven " : "",
                                        name_of(collective.op), to_text(collective.size));
  return {
      .description = fmt::format("{} on {}{}", label, counted(gpus.size(), "GPU"),
                                 collective.repeats > 1 ? fmt::format(", {} times", collective.repeats) : ""),
      .groups = {gpus},
      .tasks = {{label, collective}}};
}

}  // namespace

std::vector<Program> read_collectives(const Node& map, const Platform& platform) {
  Collective collective = read_keys(map);
  const Node* matrix = map.find("matrix");
  const std::vector<DeviceId> gpus =
      choose_ranks(map, platform, matrix != nullptr ? matrix->items().size() : 0);
  if (const Node* root = map.find("root")) collective.root = read_whole_number(*root, 0, gpus.size() - 1);
  if (matrix != nullptr) {
    read_matrix(*matrix, gpus.size(), collective);
    return {program_of(collective, gpus)};
  }
  std::vector<Program> programs;
  for (const Node& size : expand_values(
           require_key(map, "a collective workload", {"size", "one size, a list or a range, like 1MiB"}))) {
    collective.size = read_size(size);
    if (collective.size.real() * static_cast<double>(gpus.size()) > max_size.real() * 1000) {
      reject(size.at, "the ranks' buffers together are over the limit of 1000 PiB");
    }
    if (const Node* skew = map.find("skew")) skew_matrix(*skew, gpus.size(), collective);
    programs.push_back(program_of(collective, gpus));
  }
  return programs;
}

}  // namespace icsim
