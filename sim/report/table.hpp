#pragma once

#include <string>
#include <vector>

namespace icsim {

using Row = std::vector<std::string>;

/// Formats rows in aligned columns. `alignment` has an 'l' or 'r' for each column.
std::string format_table(const std::vector<Row>& rows, std::string_view alignment,
                         std::string_view indent = "  ");

/// Formats a label with text wrapped beside it.
std::string labelled(std::string_view label, std::string_view text);

}  // namespace icsim
