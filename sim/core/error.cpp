#include "icsim/core/error.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

/// Counts the fewest insertions, deletions, replacements and swaps of neighbours that turn one text into the
/// other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string to_text(const Location& location) {
  const std::string source = location.source ? *location.source : "icsim";
  return location.line == 0 ? source : fmt::format("{}:{}:{}", source, location.line, location.column);
}

void reject(const Location& where, std::string_view message) {
  throw Error(ExitStatus::bad_input, printable(fmt::format("{}: {}", to_text(where), message)));
}

void fail_invariant(std::string_view invariant) {
  throw Error(ExitStatus::failed,
              fmt::format("internal error, please report it: expected that {}", invariant));
}

std::string suggest(std::string_view word, const std::vector<std::string>& valid) {
  if (valid.empty()) return "none is defined";
  constexpr std::size_t longest_compared = 64;
  const std::string typed = lower_case(word.substr(0, longest_compared));
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, typed.size() / 3) + 1;
  for (const std::string& candidate : valid) {
    const std::size_t distance = edit_distance(typed, lower_case(candidate));
    if (distance < least && distance < candidate.size()) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) return fmt::format("did you mean '{}'?", *nearest);
  return fmt::format("use {}{}", valid.size() > 1 ? "one of " : "", join_some(valid, 20));
}

}  // namespace icsim
