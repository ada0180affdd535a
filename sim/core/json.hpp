// This header is internal: it may change in any release.
#pragma once

#include "icsim/core/node.hpp"
#include "icsim/core/text_file.hpp"

namespace icsim {

/// Parses JSON into values that know their lines and columns. NaN and Infinity, which Python writes, are
/// read as words. A text that is not JSON but is YAML, such as one with a comma before a closing bracket,
/// is read as YAML. A text that is neither is rejected with its fault as JSON.
Node parse_json_file(const TextFile& file);

}  // namespace icsim
