#pragma once

#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/program/serving.hpp"
#include "icsim/workload/llm/request_trace.hpp"

namespace icsim {

/// Requests, in order of arrival, and how they come. The members are as in Serving and RequestTrace.
struct Load {
  std::vector<ServedRequest> requests;
  std::size_t concurrency = 0;
  bool is_sustained = false;
  std::vector<std::string> remarks;
};

/// Writes the text of a file that `requests` names into it, so that the scenario needs no file any more.
void resolve_requests(Node& node, const std::filesystem::path& folder);
/// Reads a list of requests, a drawn load or a resolved trace. `context` is that of a request that gives
/// none.
Load read_load(const Node& node, std::size_t context);

// compat/ defines these for programs written against an earlier release.
Node parse_request_table(const TextFile& file);
std::vector<ServedRequest> read_requests(const Node& node, std::size_t context);

}  // namespace icsim
