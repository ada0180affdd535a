// This header is internal: it may change in any release.
#pragma once

#include "icsim/core/text_file.hpp"
#include "icsim/program/serving.hpp"

namespace icsim {

inline constexpr std::size_t most_requests = 5'000'000;
inline constexpr std::size_t most_request_tokens = 1 << 28;

struct RequestTrace {
  /// These are in order of arrival.
  std::vector<ServedRequest> requests;
  bool has_arrivals = false;
  /// Each remark says what was left out of the file, or assumed of it.
  std::vector<std::string> remarks;
};

/// Reads the first `count` requests of a CSV file with a heading, or of JSON Lines. It knows the columns of
/// Azure's, BurstGPT's, Mooncake's and Vidur's traces. `context` is that of a request that gives none.
RequestTrace read_request_trace(const TextFile& file, std::size_t context, std::size_t count = SIZE_MAX);

}  // namespace icsim
