// This header is internal: it may change in any release.
#pragma once

#include <string>
#include <string_view>

// The CSV readers TextFile::as_csv and TextFile::for_each_row are defined in csv.cpp too.
namespace icsim {

/// Puts quotes round a cell of CSV, and doubles those inside it.
std::string quoted_cell(std::string_view text);

}  // namespace icsim
