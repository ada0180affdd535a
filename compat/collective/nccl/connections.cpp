#include <algorithm>

#include "icsim/collective/nccl/nccl.hpp"

namespace icsim::nccl {

Messages Connections::messages() const {
  Messages messages;
  messages.reserve(bytes_.size());
  for (const auto& [ends, bytes] : bytes_)
    messages.push_back({ends[0], ends[1], {{}, at_least(bytes * flag_factor.of(protocol_))}});
  // Each sender starts at the rank after it.
  std::ranges::stable_sort(messages, {}, [](const Message& message) {
    return std::pair(message.from, message.to < message.from);
  });
  return messages;
}

Plan start_plan(std::string_view algorithm, const Choice& choice) {
  static constexpr ByProtocol<Transport> transports{{Transport::ll, Transport::ll128, Transport::simple}};
  return {algorithm, choice.protocol, choice.channels, Kernel{transports.of(choice.protocol)}};
}

}  // namespace icsim::nccl
