#pragma once

#include "icsim/core/schema.hpp"
#include "icsim/workload/workload.hpp"

// The readers behind read_workload, and what they share.
namespace icsim {

std::vector<Program> read_transfers(const Node& map, const Platform& platform);
std::vector<Program> read_collectives(const Node& map, const Platform& platform);
std::vector<Program> read_llm_step(const Node& map, const Platform& platform);
std::vector<Program> read_serving(const Node& map, const Platform& platform);
std::vector<Program> read_traffic(const Node& map, const Platform& platform);
std::vector<Program> read_compute(const Node& map, const Platform& platform);
std::vector<Program> read_trace(const Node& map, const Platform& platform);
std::vector<Program> read_concurrent(const Node& map, const Platform& platform);

inline constexpr KeyInfo workload_kind_key{
    "kind", "transfers, traffic, collective, llm, serving, trace, compute or concurrent"};

AlgorithmChoice read_algorithm(const Node& node);
/// Nothing for `auto`.
std::optional<Protocol> read_protocol(const Node& node);

/// `count` as a number of GPUs. More than the platform has is bad input.
std::size_t read_gpu_count(const Node& count, const Platform& platform);
/// Every GPU; a platform with none is bad input.
const std::vector<DeviceId>& all_gpus(const Platform& platform, const Location& workload_at);
/// Those that the `gpus` key of a workload names, or else as many as its `ranks` key says, dealt evenly over
/// the nodes. With neither key, `otherwise` of them, or all if that is 0.
std::vector<DeviceId> choose_ranks(const Node& map, const Platform& platform, std::size_t otherwise = 0);

}  // namespace icsim
