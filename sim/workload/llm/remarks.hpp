// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/step.hpp"

// These functions say what a user should know about a step. Its program must have its memory and facts.
namespace icsim {

/// Warns of keys with no effect, of groups that straddle domains, and of a model that does not fit.
std::vector<std::string> warnings_on(const Step& step, const Platform& platform, const Program& program);
/// Says what was read from the model, chosen for it or approximated.
std::vector<std::string> notes_on(const Step& step, const Platform& platform, const Program& program);

}  // namespace icsim
