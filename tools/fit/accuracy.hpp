#pragma once

#include <string>
#include <vector>

#include "fit/collection.hpp"

namespace icsim::fit {

// The tables of docs/accuracy.md, in Markdown.

/// Of the scored curves: by platform and size, the forced runs, and the worst points.
std::string accuracy_tables(const std::vector<Sample>& samples);
/// Of the same curves, each predicted by a fit that has not seen it.
std::string held_out_table(const std::vector<Sample>& samples);
/// The error of every point, a line for each curve.
std::string point_errors(const std::vector<Sample>& samples);

}  // namespace icsim::fit
