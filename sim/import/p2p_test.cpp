#include <set>
#include <utility>

#include "icsim/core/text.hpp"
#include "icsim/import/copy_tests.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

/// Gives the test that a title of p2pBandwidthLatencyTest stands for, if icsim models it.
std::optional<Test> test_titled(std::string_view title) {
  const bool is_both_ways = contains(title, "Bidirectional");
  if (contains(title, "P2P=Disabled")) return is_both_ways ? std::nullopt : std::optional(Test::staged);
  if (is_both_ways) return Test::peer_duplex;
  if (!contains(title, "Reads")) return Test::peer_write;
  return contains(title, "Latency") ? std::nullopt : std::optional(Test::peer_read);
}

std::optional<std::size_t> device_in(std::string_view word) {
  return to_count(word.substr(word.find('=') + 1));
}

}  // namespace

std::vector<Curve> read_p2p_test(const TextFile& file) {
  // These are the tool's default sizes: 40 million integers, and 4 for a latency.
  constexpr Bytes large{160'000'000};
  constexpr Bytes small{16};
  std::vector<Curve> curves;
  if (!file.has("P2P=")) return curves;
  std::set<std::pair<std::optional<std::size_t>, std::optional<std::size_t>>> without_access;
  std::string gpu;
  const std::vector<std::string> lines = file.lines();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Words words = words_of(lines[i]);
    if (words.size() == 5 && words[1] == "CANNOT")
      without_access.emplace(device_in(words[0]), device_in(words[4]));
    if (contains(lines[i], "Device: 0,")) gpu = trimmed(split(lines[i] + ",?", ',').at(1));
    const std::optional<Test> test = test_titled(lines[i]);
    if (!contains(lines[i], "P2P=") || !contains(lines[i], "Matrix") || !test) continue;
    CellTable table{joined(words), file.at(i + 1)};
    table.read_rows(file, lines, i);
    const bool is_latency_table = contains(lines[i], "Latency");
    Curve curve = table.to_curve(*test, is_latency_table ? "us" : "GB/s", is_latency_table ? small : large);
    curve.gpu = gpu;
    for (Curve::Point& point : curve.points)
      point.is_staged = without_access.contains({point.gpu, point.peer});
    if (test == Test::peer_duplex &&
        std::erase_if(curve.points, [](const Curve::Point& point) { return point.is_staged; }) > 0)
      curve.notes.emplace_back("left out the pairs with no peer access");
    if (!table.rows.empty() && table.rows.size() != table.rows.front().size())
      curve.notes.emplace_back("the matrix is cut off");
    if (!curve.points.empty() || !curve.notes.empty()) curves.push_back(std::move(curve));
  }
  return curves;
}

}  // namespace icsim
