#include "icsim/trace/exchange_sizes.hpp"

#include <algorithm>
#include <numeric>

namespace icsim::trace {
namespace {

using Row = std::vector<double>;

double sum_of(const Row& row) { return std::accumulate(row.begin(), row.end(), 0.0); }

void scale_to(Row& row, double wanted) {
  if (sum_of(row) == 0) std::ranges::fill(row, 1);
  const double factor = wanted / sum_of(row);
  for (double& cell : row) cell *= factor;
}

/// The splits that were cut off start as the mean of the others.
Row row_of(const Call& call, std::size_t ranks, Bytes usual) {
  Row row = call.splits;
  row.resize(ranks, row.empty() ? 1 : std::max(sum_of(row), 1e-6) / static_cast<double>(row.size()));
  scale_to(row, call.size.value_or(usual).real());
  return row;
}

/// Scales the `open` rows' cells of one column, so that it sums to its rank's output if that was recorded.
void scale_column(std::vector<Row>& rows, std::span<const std::size_t> open, std::size_t to,
                  std::optional<Bytes> output) {
  if (!output) return;
  double all = 0;
  double free = 0;
  for (const Row& row : rows) all += row[to];
  for (const std::size_t from : open) free += rows[from][to];
  const double factor = free > 0 ? std::max(0.0, output->real() - (all - free)) / free : 1;
  for (const std::size_t from : open) rows[from][to] *= factor;
}

}  // namespace

std::vector<Row> complete_sizes(std::span<const Call* const> calls, Bytes usual) {
  constexpr int rounds = 50;
  const std::size_t ranks = calls.size();
  const auto present = static_cast<double>(ranks - std::ranges::count(calls, nullptr));
  std::vector<Row> rows(ranks);
  Row mean(ranks);
  for (std::size_t from = 0; from < ranks; ++from) {
    if (calls[from] == nullptr) continue;
    rows[from] = row_of(*calls[from], ranks, usual);
    for (std::size_t to = 0; to < ranks; ++to) mean[to] += rows[from][to] / present;
  }
  std::vector<std::size_t> open;
  for (std::size_t from = 0; from < ranks; ++from) {
    if (calls[from] == nullptr) rows[from] = mean;
    if (calls[from] == nullptr || calls[from]->splits.size() != ranks) open.push_back(from);
  }
  Row inputs(ranks);
  std::ranges::transform(rows, inputs.begin(), sum_of);
  for (int round = 0; round < rounds && !open.empty(); ++round) {
    for (std::size_t to = 0; to < ranks; ++to) {
      if (calls[to] != nullptr) scale_column(rows, open, to, calls[to]->output);
    }
    for (const std::size_t from : open) scale_to(rows[from], inputs[from]);
  }
  return rows;
}

}  // namespace icsim::trace
