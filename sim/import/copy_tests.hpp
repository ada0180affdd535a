#pragma once

#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

/// Each of these reads one tool's output, and gives nothing if the file is another tool's.
std::vector<Curve> read_probe_curves(const TextFile& file);
std::vector<Curve> read_p2p_test(const TextFile& file);
std::vector<Curve> read_nvbandwidth(const TextFile& file);

/// A CellTable is a tool's table of rates or latencies. Its rows are GPUs, or CPUs in a test of the host.
struct CellTable {
  std::string title;
  Location at;
  /// A cell is 0 where the table has no figure.
  std::vector<std::vector<double>> rows;

  /// Takes the numbered rows under the next line that numbers the columns, from line `index` on.
  void read_rows(const TextFile& file, const std::vector<std::string>& lines, std::size_t index);
  /// Turns the table into a curve. `unit` is GB/s, us or ns, and `size` is the size of each copy.
  Curve to_curve(Test test, const std::string& unit, Bytes size) const;
};

}  // namespace icsim
