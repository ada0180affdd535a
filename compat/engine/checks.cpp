#include "icsim/engine/checks.hpp"

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/engine/all_pairs.hpp"

namespace icsim {

/// Across nodes such a round is rarely folded, and every pair needs a route.
void warn_of_many_pairs(const Platform& platform, const Program& program, const RunSettings& settings) {
  constexpr std::size_t many_ranks = 256;
  for (const Task& task : program.tasks) {
    const auto* collective = std::get_if<Collective>(&task.work);
    if (collective == nullptr || platform.nodes() == 1 ||
        program.groups[collective->group].size() / collective->copies <= many_ranks ||
        !sends_between_all_pairs(*collective))
      continue;
    return settings.on_warning(
        fmt::format("a message between every two of {} GPUs may take minutes and gigabytes to simulate",
                    program.groups[collective->group].size()));
  }
}

/// The flow fidelity takes no shortcuts, and SimGrid shares out the links anew whenever a message ends.
void warn_if_long(Fidelity fidelity, const RunResult& textbook, const RunSettings& settings) {
  constexpr double work_of_a_minute = 3e9;
  const auto messages = static_cast<double>(textbook.engine.messages);
  const double at_once = messages / static_cast<double>(textbook.engine.rounds_reused + 1);
  const double work = messages * (500 + at_once);
  if (fidelity == Fidelity::flow && work > work_of_a_minute) {
    settings.on_warning(
        fmt::format("{} over {} may take many minutes at flow fidelity; packet is faster on large runs",
                    counted(static_cast<std::size_t>(textbook.engine.messages), "message"),
                    counted(textbook.channels.size(), "link")));
  }
}

}  // namespace icsim
