#pragma once

#include <array>
#include <string_view>

namespace icsim {

/// A Stack is the software between the workload and the wires.
enum class Stack { ideal, nccl, vllm };
inline constexpr std::array<std::string_view, 3> stack_names{"ideal", "nccl", "vllm"};

/// Launch says who starts the kernels: a process or a thread for each GPU, one thread for a whole node, or a
/// CUDA graph.
enum class Launch { process, thread, one_thread, graph };
inline constexpr std::array<std::string_view, 4> launch_names{"process", "thread", "one_thread", "graph"};

enum class Protocol { ll, ll128, simple };
inline constexpr std::array protocols{Protocol::ll, Protocol::ll128, Protocol::simple};
inline constexpr std::array<std::string_view, 3> protocol_names{"LL", "LL128", "Simple"};

inline std::string_view name_of(Stack stack) { return stack_names.at(static_cast<std::size_t>(stack)); }
inline std::string_view name_of(Launch launch) { return launch_names.at(static_cast<std::size_t>(launch)); }
inline std::string_view name_of(Protocol protocol) {
  return protocol_names.at(static_cast<std::size_t>(protocol));
}

template <class T>
struct ByProtocol : std::array<T, protocols.size()> {
  const T& of(Protocol protocol) const { return this->at(static_cast<std::size_t>(protocol)); }
};

}  // namespace icsim
