#include "icsim/collective/token_exchange.hpp"

namespace icsim {
namespace {

/// DeepSeek-V3's report gives the normal kernels 20 multiprocessors, and a one-sided kernel that runs beside
/// compute is assumed to take as many. A low-latency kernel leaves the GPU once its NIC has the addresses.
constexpr std::size_t copying_blocks = 20;

/// The blocks of the `normal` token kernel copy all that their GPU sends or forwards, so each sender has its
/// own pace.
Chain paced_by_sender(const Request& request, const Schedule& schedule) {
  Messages messages;
  schedule.add_messages(0, messages);
  Chain chain{std::vector<Chain::Kind>(request.ranks(), {.work = {Transport::forwarded_tokens}})};
  for (const Message& message : messages) {
    chain.kinds[message.from].work.moved += message.piece.size / copying_blocks;
    chain.streams.push_back({static_cast<std::uint32_t>(message.from)});
  }
  return chain;
}

}  // namespace

Transport transport_of(TokenKernel kernel) {
  static constexpr std::array transports{Transport::tokens, Transport::forwarded_tokens,
                                         Transport::one_sided_tokens};
  return transports.at(static_cast<std::size_t>(kernel));
}

StreamPlan token_streams(const Request& request) {
  const TokenKernel kernel = request.collective.token_kernel;
  StreamPlan plan = plan_textbook_streams({request.collective.as_sent_under(Stack::nccl), request.layout});
  plan.kernel = {.transport = transport_of(kernel)};
  plan.channels = kernel == TokenKernel::low_latency ? 1 : copying_blocks;
  plan.chain = kernel == TokenKernel::normal ? paced_by_sender(request, plan.schedule)
                                             : Chain{{{.work = {transport_of(kernel)}}}};
  return plan;
}

}  // namespace icsim
