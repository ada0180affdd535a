#include <numeric>

#include <fmt/core.h>

#include "icsim/core/random.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_messages = 2'000'000;

enum class Pattern { uniform, permutation, incast };
constexpr std::array<std::string_view, 3> pattern_names{"uniform", "permutation", "incast"};

struct Traffic {
  Pattern pattern = Pattern::uniform;
  Bytes size;
  std::size_t messages = 1;
  std::size_t seed = 0;
};

/// Draws partners that form one cycle through all ranks, so that no rank is its own partner.
std::vector<std::size_t> draw_partners(std::size_t ranks, std::uint64_t seed) {
  std::vector<std::size_t> partners(ranks);
  std::iota(partners.begin(), partners.end(), 0);
  for (std::size_t i = ranks - 1; i > 0; --i) std::swap(partners[i], partners[scramble(seed, i) % i]);
  return partners;
}

}  // namespace

std::vector<Program> read_traffic(const Node& map, const Platform& platform) {
  using Keys = Schema<Traffic>;
  static const Keys schema(
      "a traffic workload",
      {{workload_kind_key.name, workload_kind_key.help},
       Keys::required(
           {"pattern", "uniform, permutation or incast", &Traffic::pattern, one_of<Pattern>(pattern_names)}),
       Keys::required({"size", "of each message", &Traffic::size, read_size}),
       {"messages", "from each sender", &Traffic::messages, whole_number(1, most_messages)},
       {"seed", "of the random destinations", &Traffic::seed, whole_number(0, 1'000'000'000)},
       {"ranks", "how many GPUs take part; all unless given"},
       {"gpus", "which GPUs take part"}});
  const Traffic traffic = schema.read(map);
  const std::vector<DeviceId> gpus = choose_ranks(map, platform);
  if (gpus.size() < 2) reject(map.at, "traffic needs two GPUs or more");
  if (gpus.size() * traffic.messages > most_messages)
    reject(map.location_of("messages"),
           "traffic is limited to 2 million messages in all; send fewer and larger ones");

  const std::vector<std::size_t> partners = draw_partners(gpus.size(), traffic.seed);
  Program program{fmt::format(
      "{} traffic on {}, {} of {} from each", pattern_names.at(static_cast<std::size_t>(traffic.pattern)),
      counted(gpus.size(), "GPU"), counted(traffic.messages, "message"), to_text(traffic.size))};
  for (std::size_t from = traffic.pattern == Pattern::incast ? 1 : 0; from < gpus.size(); ++from) {
    for (std::size_t i = 0; i < traffic.messages; ++i) {
      const std::size_t any_other =
          (from + 1 + scramble(traffic.seed, program.tasks.size()) % (gpus.size() - 1)) % gpus.size();
      const std::size_t to =
          std::array{any_other, partners[from], std::size_t{0}}.at(static_cast<std::size_t>(traffic.pattern));
      program.tasks.push_back(
          {fmt::format("{} to {}", platform.device(gpus[from]).name, platform.device(gpus[to]).name),
           Transfer{{gpus[from], gpus[to]}, traffic.size, map.at, traffic.messages == 1}});
    }
  }
  return {program};
}

}  // namespace icsim
