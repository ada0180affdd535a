#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/import/copy_tests.hpp"
#include "icsim/import/json_fields.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

struct NvbandwidthRun {
  std::vector<std::string> gpus;
  std::vector<CellTable> tables;
  std::vector<std::string> left_out;
};

/// Gives the test with an nvbandwidth name. Only the copy engines' tests between two ends, and the latencies,
/// are known.
std::optional<Test> nvbandwidth_test(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Test>, 8> tests{
      {{"host_to_device_memcpy_ce", Test::host_to_device},
       {"device_to_host_memcpy_ce", Test::device_to_host},
       {"host_to_device_bidirectional_memcpy_ce", Test::host_duplex},
       {"device_to_host_bidirectional_memcpy_ce", Test::host_duplex},
       {"device_to_device_memcpy_write_ce", Test::peer_write},
       {"device_to_device_memcpy_read_ce", Test::peer_read},
       {"host_device_latency_sm", Test::host_latency},
       {"device_to_device_latency_sm", Test::peer_latency}}};
  for (const auto& [known, test] : tests) {
    if (known == name) return test;
  }
  return std::nullopt;
}

std::string product_name(std::string_view entry) {
  entry.remove_prefix(entry.find(':') + 1);
  return std::string(trimmed(entry.substr(0, entry.find('('))));
}

NvbandwidthRun run_in_text(const TextFile& file) {
  NvbandwidthRun run;
  const std::vector<std::string> lines = file.lines();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Words words = words_of(lines[i]);
    if (words.size() > 2 && words[0] == "Device" && words[1].ends_with(':'))
      run.gpus.push_back(product_name(lines[i]));
    if (words.size() != 2 || words[0] != "Running" || !words[1].ends_with('.')) continue;
    CellTable& table =
        run.tables.emplace_back(CellTable{words[1].substr(0, words[1].size() - 1), file.at(i + 1)});
    if (nvbandwidth_test(table.title)) table.read_rows(file, lines, i);
  }
  return run;
}

NvbandwidthRun run_in_json(const Node& top) {
  NvbandwidthRun run;
  for (const Node& entry : field(top, "GPU Device list").children)
    run.gpus.push_back(product_name(entry.text));
  for (const Node& test : field(top, "testcases").children) {
    if (field(test, "status").text != "Passed") continue;
    CellTable& table = run.tables.emplace_back(CellTable{field(test, "name").text, test.at});
    for (const Node& row : field(test, "bandwidth_matrix").children) {
      table.rows.emplace_back();
      for (const Node& cell : row.children)
        table.rows.back().push_back(std::min(to_number(cell.text).value_or(0), 1e7));
    }
  }
  return run;
}

}  // namespace

std::vector<Curve> read_nvbandwidth(const TextFile& file) {
  constexpr Bytes default_buffer{512 << 20};
  std::vector<Curve> curves;
  if (!file.has("_memcpy_") && !file.has("_latency_sm")) return curves;
  NvbandwidthRun run =
      looks_like_json(file) ? run_in_json(field(parse_json(file), "nvbandwidth")) : run_in_text(file);
  std::string flaw;
  for (const CellTable& table : run.tables) {
    const std::optional<Test> test = nvbandwidth_test(table.title);
    if (!test) run.left_out.push_back(table.title);
    if (!test || table.rows.empty()) continue;
    Curve curve = is_latency(*test) ? table.to_curve(*test, "ns", Bytes(8))
                                    : table.to_curve(*test, "GB/s", default_buffer);
    if (!run.gpus.empty()) curve.gpu = run.gpus.front();
    if (!run.gpus.empty() && table.rows.front().size() > run.gpus.size() && flaw.empty())
      flaw = fmt::format("the file lists {}, and the matrix at line {} has {} columns",
                         counted(run.gpus.size(), "GPU"), table.at.line, table.rows.front().size());
    if (!curve.points.empty()) curves.push_back(std::move(curve));
  }
  for (Curve& curve : curves) curve.flaw = flaw;
  if (!curves.empty() && !run.left_out.empty())
    curves.front().notes.push_back("left out tests that are not modelled: " + join_some(run.left_out, 3));
  return curves;
}

}  // namespace icsim
