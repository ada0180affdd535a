#pragma once

#include "icsim/core/node.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/program/program.hpp"

// What each rank sends to each in an uneven all-to-all.
namespace icsim {

/// A CSV file of sizes as a list of rows. Commas, semicolons or tabs part the cells. Empty lines, and a
/// heading row or a first column of names or of the ranks' numbers, are left out.
Node parse_size_table(const TextFile& file);

/// Sets the collective's matrix, and its size to the most that a rank sends.
void read_matrix(const Node& rows, std::size_t ranks, Collective& collective);
/// Every rank spreads the collective's size so that rank r gets a share of 1 / (r + 1)^skew.
void skew_matrix(const Node& skew, std::size_t ranks, Collective& collective);

}  // namespace icsim
