#include <fmt/format.h>

#include "icsim/workload/llm/requests.hpp"

namespace icsim {

Node parse_request_table(const TextFile& file) {
  Node list{.kind = Node::Kind::list, .at = file.at()};
  const auto value = [&](const char* key, std::string text) {
    return Node{.kind = Node::Kind::scalar, .text = std::move(text), .key = key, .at = list.at};
  };
  // A request has this context only if its row gives none.
  for (const ServedRequest& request : read_request_trace(file, SIZE_MAX).requests) {
    Node& map = list.children.emplace_back(Node{.kind = Node::Kind::map, .at = list.at});
    map.children = {value("at", fmt::format("{}s", request.at.value())),
                    value("prompt", std::to_string(request.prompt)),
                    value("output", std::to_string(request.output))};
    if (request.context != SIZE_MAX)
      map.children.push_back(value("context", std::to_string(request.context)));
  }
  return list;
}

std::vector<ServedRequest> read_requests(const Node& node, std::size_t context) {
  return read_load(node, context).requests;
}

}  // namespace icsim
