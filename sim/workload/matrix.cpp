#include "icsim/workload/matrix.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

bool is_number(const Node& cell) { return split_number(cell.text).has_value(); }

void check_ranks(std::size_t ranks, const Location& where) {
  if (ranks > most_listed_ranks)
    reject(where, fmt::format("an uneven all-to-all is limited to {} ranks", most_listed_ranks));
}

/// Gives -1 for a cell that is no number.
double number_in(const Node& cell) { return split_number(cell.text).value_or(NumberAndUnit{-1}).number; }

/// Says whether the cells are 0, 1, 2 and so on, or the same from 1.
bool counts_up(const std::vector<Node>& cells) {
  const std::size_t first = number_in(cells.front()) == 1 ? 1 : 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (number_in(cells[i]) != static_cast<double>(first + i)) return false;
  }
  return true;
}

/// Takes out a first row that numbers the columns, as pandas writes one, and gives its numbers. The shape
/// tells it from a row of sizes: it is one row too many, or it begins with a corner that is no number.
std::vector<Node> take_column_numbers(std::vector<Node>& rows) {
  std::vector<Node> cells = rows.front().children;
  const bool has_corner = rows.size() == cells.size() && rows.size() > 1 && !is_number(cells.front()) &&
                          (cells.front().text.empty() || counts_up({cells.begin() + 1, cells.end()}));
  if (!has_corner && !(rows.size() == cells.size() + 1 && counts_up(cells))) return {};
  if (has_corner) cells.erase(cells.begin());
  rows.erase(rows.begin());
  return cells;
}

/// Takes out a first column that names or numbers the rows.
void drop_row_labels(std::vector<Node>& rows, const std::vector<Node>& column_numbers) {
  std::vector<Node> labels;
  labels.reserve(rows.size());
  for (const Node& row : rows) labels.push_back(row.children.front());
  const bool has_spare_column = rows.front().children.size() == rows.size() + 1;
  const bool are_numbers = has_spare_column && std::ranges::all_of(labels, is_number) &&
                           (!column_numbers.empty() || counts_up(labels));
  if (!are_numbers && std::ranges::any_of(labels, is_number)) return;
  for (std::size_t i = 0; are_numbers && i < std::min(labels.size(), column_numbers.size()); ++i) {
    if (is_number(column_numbers[i]) && number_in(labels[i]) != number_in(column_numbers[i]))
      reject(labels[i].at, fmt::format("this row is numbered {} and its column {}; put both in one order",
                                       printable(labels[i].text), printable(column_numbers[i].text)));
  }
  for (Node& row : rows) row.children.erase(row.children.begin());
}

}  // namespace

Node parse_size_table(const TextFile& file) {
  Node table = file.as_csv();
  const bool has_semicolons = file.has(";");
  table.children.erase(table.children.begin(), std::ranges::find_if(table.children, [](const Node& row) {
                         return std::ranges::any_of(row.children, is_number);
                       }));
  for (Node& row : table.children) {
    for (Node& cell : row.children) {
      cell.key = "matrix";
      if (has_semicolons) refuse_thousands_point(cell);
    }
  }
  if (table.children.empty()) return table;
  const std::vector<Node> column_numbers = take_column_numbers(table.children);
  drop_row_labels(table.children, column_numbers);
  return table;
}

void read_matrix(const Node& rows, std::size_t ranks, Collective& collective) {
  check_ranks(ranks, rows.at);
  if (rows.items().size() != ranks)
    reject(rows.at, fmt::format("the matrix has {} for {}; give a row for each",
                                counted(rows.children.size(), "row"), counted(ranks, "rank")));
  std::vector<Bytes> totals;
  Bytes total;
  for (const Node& row : rows.children) {
    if (row.items().size() != ranks) {
      reject(row.at, fmt::format("this row has {} and the matrix has {}; it must be square",
                                 counted(row.children.size(), "size"), counted(ranks, "row")));
    }
    const Bytes before = total;
    for (const Node& cell : row.children) {
      total += read_size(cell);
      if (total > max_size) reject(cell.at, "the matrix adds up to over 1024 TiB");
      totals.push_back(total);
    }
    collective.size = std::max(collective.size, total - before);
  }
  collective.matrix_totals = std::make_shared<const std::vector<Bytes>>(std::move(totals));
}

void skew_matrix(const Node& skew, std::size_t ranks, Collective& collective) {
  check_ranks(ranks, skew.at);
  const bool is_even = split_number(skew.scalar()).value_or(NumberAndUnit{1}).number == 0;
  const double exponent = is_even ? 0 : read_positive_number(skew);
  std::vector<double> weight_up_to;
  double weight = 0;
  for (std::size_t rank = 0; rank < ranks; ++rank)
    weight_up_to.push_back(weight += std::pow(static_cast<double>(rank + 1), -exponent));
  std::vector<Bytes> totals;
  for (std::size_t from = 0; from < ranks; ++from) {
    for (const double up_to : weight_up_to)
      totals.push_back(collective.size * from + scaled(collective.size, up_to / weight));
  }
  collective.matrix_totals = std::make_shared<const std::vector<Bytes>>(std::move(totals));
}

}  // namespace icsim
