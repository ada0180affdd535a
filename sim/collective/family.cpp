#include "icsim/collective/family.hpp"

#include <fmt/format.h>

#include "icsim/collective/algorithms.hpp"

namespace icsim {

Family family_of(const Collective& collective) {
  const auto& kernels = choose_algorithm(collective).kernels;
  const auto kernel = kernels.find(collective.op);
  const Family family = kernel != kernels.end() ? kernel->second : Family::textbook;
  return is_automatic(collective) && family != Family::sends ? Family::chosen_by_nccl : family;
}

std::vector<std::string> check_choices(const Collective& collective, Stack stack) {
  const Family family = stack == Stack::ideal ? Family::textbook : family_of(collective);
  std::vector<std::string> unread;
  if (family == Family::textbook || family == Family::peer) {
    unread = unread_options(collective);
    if (collective.protocol) unread.emplace_back("protocol");
  } else {
    if (collective.chunks > 0) unread.emplace_back("chunks");
    if (family == Family::sends && collective.channels) unread.emplace_back("channels");
  }
  if ((family == Family::nvls || family == Family::pat) &&
      collective.protocol.value_or(Protocol::simple) != Protocol::simple)
    reject(collective.algorithm.at,
           fmt::format("algorithm: {} has only the Simple protocol; remove 'protocol', or use ring or tree",
                       family == Family::nvls ? "NVLS" : "PAT"));
  const std::string_view name = family == Family::chosen_by_nccl ? "NCCL" : choose_algorithm(collective).name;
  for (std::string& key : unread)
    key = fmt::format("'{}' has no effect on {} by {} under the {} stack", key, name_of(collective.op), name,
                      name_of(stack));
  return unread;
}

}  // namespace icsim
