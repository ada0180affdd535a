#pragma once

#include "icsim/core/node.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/program/program.hpp"

// These functions build the matrix of an uneven all-to-all, which says what each rank sends to each other.
namespace icsim {

/// Parses a CSV file of sizes into a list of rows. Commas, semicolons or tabs separate the cells. It leaves
/// out empty lines, and a heading row or a first column that holds names or the ranks' numbers.
Node parse_size_table(const TextFile& file);

/// Sets the collective's matrix, and its size to the most that a rank sends.
void read_matrix(const Node& rows, std::size_t ranks, Collective& collective);
/// Sets a matrix in which every rank divides the collective's size so that rank r's share is in proportion to
/// 1 / (r + 1)^skew.
void skew_matrix(const Node& skew, std::size_t ranks, Collective& collective);

}  // namespace icsim
