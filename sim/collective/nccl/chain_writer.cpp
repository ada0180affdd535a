#include "icsim/collective/nccl/streams.hpp"

namespace icsim::nccl {

ChainWriter::ChainWriter(std::string_view algorithm, const Choice& choice)
    : plan_{algorithm, choice.protocol, choice.channels}, protocol_(choice.protocol) {
  static constexpr ByProtocol<Transport> transports{{Transport::ll, Transport::ll128, Transport::simple}};
  kernel_.transport = transports.of(choice.protocol);
}

void ChainWriter::set_kind(Chain::Kind kind) {
  // With LL and LL128 a block's threads pass on what they have polled, which is this much in one turn.
  const Bytes polled(protocol_ == Protocol::ll ? 4096 : 38'400);
  if (protocol_ != Protocol::simple) kind.piece = polled / std::max(kind.work.moved, polled);
  plan_.chain.kinds.push_back(kind);
}

std::uint32_t ChainWriter::add(Message message, double payload, Follows follows) {
  message.piece.size = at_least(payload * flag_factor.of(protocol_));
  messages_.push_back(message);
  plan_.chain.streams.push_back(
      {static_cast<std::uint32_t>(plan_.chain.kinds.size() - 1), std::move(follows)});
  return size() - 1;
}

StreamPlan ChainWriter::finish() {
  plan_.kernel = kernel_;
  plan_.schedule = repeated(std::move(messages_), 1);
  return std::move(plan_);
}

}  // namespace icsim::nccl
