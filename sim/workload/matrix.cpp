#include "icsim/workload/matrix.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_ranks = 2048;

bool is_number(const Node& cell) { return split_number(cell.text).has_value(); }

void check_ranks(std::size_t ranks, const Location& where) {
  if (ranks > most_ranks)
    reject(where, fmt::format("an uneven all-to-all is limited to {} ranks", most_ranks));
}

}  // namespace

Node parse_size_table(const TextFile& file) {
  Node table = file.as_csv();
  table.children.erase(table.children.begin(), std::ranges::find_if(table.children, [](const Node& row) {
                         return std::ranges::any_of(row.children, is_number);
                       }));
  for (Node& row : table.children) {
    for (Node& cell : row.children) cell.key = "matrix";
  }
  const auto starts_with_name = [](const Node& row) { return !is_number(row.children.front()); };
  if (std::ranges::all_of(table.children, starts_with_name)) {
    for (Node& row : table.children) row.children.erase(row.children.begin());
  }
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
