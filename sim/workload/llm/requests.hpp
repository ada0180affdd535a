#pragma once

#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/program/serving.hpp"

namespace icsim {

/// A CSV file with a heading, as a list of maps. Lines before the heading are left out.
Node parse_request_table(const TextFile& file);
/// Of a list of requests or a map of Poisson arrivals, in order of arrival. `context` is that of a request
/// that gives none.
std::vector<ServedRequest> read_requests(const Node& node, std::size_t context);

}  // namespace icsim
