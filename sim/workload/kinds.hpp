#pragma once

#include "icsim/core/schema.hpp"
#include "icsim/workload/workload.hpp"

// The readers behind read_workload, and what they share.
namespace icsim {

std::vector<Program> read_transfers(const Node& map, const Platform& platform);
std::vector<Program> read_collectives(const Node& map, const Platform& platform);
std::vector<Program> read_llm_step(const Node& map, const Platform& platform);

inline constexpr KeyInfo workload_kind_key{"kind", "transfers, collective or llm"};

AlgorithmChoice read_algorithm(const Node& node);

/// As many GPUs as `count` says, or `otherwise` if it is null. More than the platform has is bad input.
std::vector<DeviceId> choose_gpus(const Platform& platform, const Node* count, std::size_t otherwise,
                                  const Location& workload_at);

}  // namespace icsim
