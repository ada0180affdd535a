#pragma once

#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/program/serving.hpp"
#include "icsim/workload/llm/request_trace.hpp"

namespace icsim {

/// A Load is the requests to serve, in order of arrival, and the way in which they arrive. Its members mean
/// the same as those of `Serving` and `RequestTrace`.
struct Load {
  std::vector<ServedRequest> requests;
  std::size_t concurrency = 0;
  bool is_sustained = false;
  std::vector<std::string> remarks;
};

/// If the `requests` node names a file, this writes the file's text into the node, so that the scenario no
/// longer needs the file.
void resolve_requests(Node& node, const std::filesystem::path& folder);
/// Reads a list of requests, a randomly drawn load or a resolved trace. A request that gives no context gets
/// `context`.
Load read_load(const Node& node, std::size_t context);

// compat/ defines these for programs written against an earlier release.
Node parse_request_table(const TextFile& file);
std::vector<ServedRequest> read_requests(const Node& node, std::size_t context);

}  // namespace icsim
