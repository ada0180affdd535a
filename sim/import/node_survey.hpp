#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/core/units.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

enum class PartKind { cpu, pcie_switch, gpu, nic };

/// A NodeSurvey gathers what the files of several tools say about one node. What no file says is left empty
/// or 0.
struct NodeSurvey {
  struct Pcie {
    double gigatransfers = 0;
    std::size_t lanes = 16;

    auto operator<=>(const Pcie&) const = default;
  };
  /// A Part is a device of the PCIe tree. GPUs are listed in rank order.
  struct Part {
    PartKind kind = PartKind::cpu;
    /// This is an index into `parts`. A CPU has no parent.
    std::size_t parent = 0;
    Pcie link;
    /// Only a NIC has a speed.
    Rate speed;
    /// These are what the files call a NIC, like NIC0 and mlx5_0.
    std::vector<std::string> names;
  };
  using Counts = std::vector<std::vector<std::size_t>>;

  std::size_t gpus = 0;
  std::vector<Part> parts;
  std::string gpu_name;
  /// This is CUDA's compute capability, with 90 for 9.0.
  std::size_t capability = 0;
  Bytes memory;
  bool has_peer_access = true;
  /// These are the cores of the first GPU's CPU.
  std::string cores;

  /// These count each GPU's NVLinks, from the best evidence to the worst. The first two give its links to
  /// each GPU and each switch. `pair_links` has the NV cells of nvidia-smi's matrix, which a switch fills
  /// too. The last gives only the number of active links.
  Counts direct_links;
  Counts switch_links;
  Counts pair_links;
  std::vector<std::size_t> active_links;
  Rate link_rate;

  /// Each is a sentence that tells the user what was guessed.
  std::vector<std::string> guesses;

  /// A list of the GPUs' names has this many entries. The list may have been cut short.
  std::size_t listed_gpus = 0;
  std::size_t device_id = 0;
  std::size_t multiprocessors = 0;
  bool is_amd = false;
  /// This is set if a test has shown the value of `has_peer_access`.
  bool knows_peer_access = false;
  /// These are the best rates of large copies, by pair of GPUs with the lower one first.
  std::map<std::pair<std::size_t, std::size_t>, Rate> peer_rates;
  /// This is the rate of each GPU's NVLink-C2C to its CPU.
  Rate c2c_rate;
  /// This many hosts are known to share the NVLink domain.
  std::size_t hosts = 1;
  /// This is the value of NCCL_IB_HCA.
  std::string hcas;

  std::size_t add(const Part& part);
  std::size_t count_of(PartKind kind) const;
  /// Says whether a part hangs on another, directly or through switches.
  bool is_under(std::size_t part, std::size_t above) const;
  std::size_t cpu_of(std::size_t part) const;
  /// Records the number of GPUs. A file that disagrees with an earlier one is bad input.
  void count_gpus(std::size_t count, const Location& where);
};

/// A PathMatrix says how devices reach each other over PCIe, in nvidia-smi's words: PIX, PXB, PHB, NODE, SYS
/// or SOC. Any other word means that the path is unknown. GPUs come first, and the rest are NICs.
struct PathMatrix {
  std::vector<std::vector<std::string>> paths;
  std::size_t gpus = 0;
  /// These are the CPU cores near each GPU. The list is empty if they are unknown.
  std::vector<std::string> cores;
  /// These are the names of each NIC.
  std::vector<std::vector<std::string>> nic_names;
};
void add_pcie_tree(const PathMatrix& matrix, NodeSurvey& survey);
/// Records the rate of a copy between two GPUs with peer access.
void note_peer_rate(const Curve::Point& copy, NodeSurvey& survey);

/// Each of these adds what its kind of file says to the survey, and returns false if the file is of another
/// kind.
bool read_topo_matrix(const TextFile& file, NodeSurvey& survey);
bool read_nvlink_status(const TextFile& file, NodeSurvey& survey);
bool read_nccl_xml(const TextFile& file, NodeSurvey& survey);
bool read_rocm_topology(const TextFile& file, NodeSurvey& survey);
bool read_probe_topology(const TextFile& file, NodeSurvey& survey);

}  // namespace icsim
