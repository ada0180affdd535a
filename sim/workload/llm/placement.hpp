// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/step.hpp"

// These functions say what follows from where a step's ranks lie on the NVLink domains.
namespace icsim {

/// Gives the domain of each expert rank in the first set of experts, which stands for the others.
std::vector<std::size_t> domains_of_expert_ranks(const Step& step, const Platform& platform);

/// Reads the key `dispatch`, which may be missing. The step must have its GPUs.
void read_dispatch(const Node* node, const Platform& platform, Step& step);
/// Gives the kind of dispatch that the step uses under every stack but `ideal`.
Routing::Dispatch dispatch_of(const Step& step, const Platform& platform);
std::string_view name_of(Routing::Dispatch dispatch);

/// Warns, with the fix, where a TP or EP group lies in more domains than its size calls for.
std::optional<std::string> warning_of_straddling(const Step& step, const Platform& platform);
/// Gives the number of GPUs in the platform's largest NVLink domain.
std::size_t domain_size(const Platform& platform);

}  // namespace icsim
