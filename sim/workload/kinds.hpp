#pragma once

#include "icsim/core/schema.hpp"
#include "icsim/workload/workload.hpp"

// This header declares the reader of each kind of workload, which `read_workload` calls, and their shared
// helpers.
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
/// Reads the name of an NCCL protocol. It gives nothing for `auto`.
std::optional<Protocol> read_protocol(const Node& node);

/// Reads `count` as a number of GPUs. Asking for more than the platform has is bad input.
std::size_t read_gpu_count(const Node& count, const Platform& platform);
/// Gives all GPUs of the platform. A platform with none is bad input.
const std::vector<DeviceId>& all_gpus(const Platform& platform, const Location& workload_at);
/// Gives the GPUs that the `gpus` key of a workload names, or else as many as its `ranks` key says, dealt
/// evenly over the nodes. With neither key it gives `otherwise` GPUs, or all if `otherwise` is 0.
std::vector<DeviceId> choose_ranks(const Node& map, const Platform& platform, std::size_t otherwise = 0);

}  // namespace icsim
