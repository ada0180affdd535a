// This header declares the readers that `read_curves` is built from.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/import/command_line.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

/// An NcclTest is one run of an nccl-tests program, as it was printed.
struct NcclTest {
  struct Row {
    Bytes size;
    std::size_t elements = 0;
    std::size_t element_size = 0;
    bool reduces = false;
    bool has_root = false;
    Seconds time;
    /// These rates are in GB/s, as printed.
    double algbw = 0;
    double busbw = 0;
    bool is_wrong = false;
    /// This says whether the in-place run was checked like the out-of-place one. It is empty if neither was
    /// checked.
    std::optional<bool> checks_in_place;
  };
  struct Rank {
    std::size_t group = 0;
    std::string host;
    std::size_t device = 0;
  };

  /// This holds the test's location in its file, and what the lines around it say.
  Curve known;
  /// This is text that names the program, like "all_reduce_perf".
  std::string program;
  std::map<std::size_t, Rank> ranks;
  std::vector<Row> rows;
  CommandLine command;
  /// The test's last lines say that results were wrong.
  bool has_failed_checks = false;
  /// Several hosts report the same rank, so each ran the test by itself.
  bool runs_apart = false;

  void add_rank(std::size_t number, const Rank& rank);
  void set_launch(std::size_t threads, std::size_t gpus_each, bool uses_graph);
  /// Gives the test as a curve, and infers what the output does not state. It trusts figures more than names,
  /// which people get wrong.
  Curve to_curve() const;
};

/// Gives the bytes of one element of the nccl-tests type with that name, or 0 for any other word.
std::size_t element_bytes(std::string_view type);
/// Says whether a cell of the column `#wrong`, or of the older `error`, stands for wrong results.
bool shows_wrong_results(std::string_view cell);
/// Gives the operation that the name of a program or a file mentions.
std::optional<Op> op_named_in(std::string_view text);

std::vector<NcclTest> read_nccl_log(const TextFile& file);
NcclTest read_nccl_json(const TextFile& file);
std::vector<Curve> read_curve_table(const TextFile& file);

}  // namespace icsim
