#pragma once

#include <string>
#include <vector>

#include "fit/collection.hpp"

namespace icsim::fit {

// These functions write the tables of docs/accuracy.md, in Markdown.

/// Tabulates the errors of the scored curves by platform and size, the runs with forced choices, and the
/// worst points.
std::string accuracy_tables(const std::vector<Sample>& samples);
/// Tabulates the errors of the same curves when each is predicted by a fit that has not seen it.
std::string held_out_table(const std::vector<Sample>& samples);
/// Lists the error of every point, with a line for each curve.
std::string point_errors(const std::vector<Sample>& samples);

}  // namespace icsim::fit
