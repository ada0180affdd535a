#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "icsim/program/program.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// A test says what a measured curve timed.
enum class Test {
  collective,
  host_to_device,
  device_to_host,
  host_duplex,
  peer_write,
  peer_read,
  peer_duplex,
  staged,
  host_latency,
  peer_latency,
  launch,
  memory_read,
  cache_read,
  gemm,
  host_window,
  peer_window,
  network_bandwidth,
  network_duplex,
  network_latency
};
inline constexpr std::array<std::string_view, 19> test_names{
    "collective",  "host_to_device",    "device_to_host", "host_duplex",    "peer_write",
    "peer_read",   "peer_duplex",       "staged",         "host_latency",   "peer_latency",
    "launch",      "memory_read",       "cache_read",     "gemm",           "host_window",
    "peer_window", "network_bandwidth", "network_duplex", "network_latency"};
inline std::string_view name_of(Test test) { return test_names.at(static_cast<std::size_t>(test)); }
inline bool is_latency(Test test) { return test == Test::host_latency || test == Test::peer_latency; }
inline bool is_kernel(Test test) { return test >= Test::launch && test <= Test::gemm; }
/// Says whether the test sweeps a window of reads. The size of such a point is the bytes in flight, and its
/// time is their round trip.
inline bool is_window(Test test) { return test == Test::host_window || test == Test::peer_window; }
inline bool is_between_hosts(Test test) { return test >= Test::network_bandwidth; }
inline bool is_between_gpus(Test test) {
  return (test >= Test::peer_write && test <= Test::staged) || test == Test::peer_latency ||
         test == Test::peer_window;
}

/// This summarises the cells of a measuring tool's matrix, in the tool's own unit.
struct CellRange {
  double least = 0;
  double median = 0;
  double most = 0;
  std::string unit;
};

/// A curve holds one test's measured times by size. What its file does not say is left empty or 0.
struct Curve {
  struct Point {
    Bytes size;
    Seconds time;
    /// These are the ranks of the GPUs that were measured, unless the test is a collective. Only a test
    /// between GPUs has a peer.
    std::size_t gpu = 0;
    std::size_t peer = 0;
    /// The pair lacks peer access.
    bool is_staged = false;
    Flops flops;
  };

  std::string name;
  Location at;
  std::optional<Op> op;
  std::size_t ranks = 0;
  std::size_t nodes = 0;
  std::optional<Launch> launch;
  std::optional<Stack> stack;
  /// The measurement forced this algorithm and this protocol, if they are given.
  std::string algorithm;
  std::optional<Protocol> protocol;
  /// This is the GPU's product name.
  std::string gpu;
  std::vector<Point> points;
  /// These say what was assumed or left out in reading the curve.
  std::vector<std::string> notes;
  /// These are signs of trouble in the log itself.
  std::vector<std::string> symptoms;
  Test test = Test::collective;
  std::optional<CellRange> cells;
  /// Unless this is empty, it says why nothing may be fitted to the curve.
  std::string flaw;
  /// These are the GPUs that ran in each node, by their index in it. If the list is empty, the first ones
  /// ran.
  std::vector<std::size_t> devices;
  /// This is the value of NCCL_IB_HCA.
  std::string hcas;
  /// These are reasons why a healthy machine might be far from the prediction. A curve with any is not called
  /// sick for being slow.
  std::vector<std::string> doubts;
  /// This many operations were issued as one group, and each time is that of one of them.
  std::size_t grouped = 1;
  /// A window's reads are of this size.
  Bytes read_size;
  /// The curve is a table that the user wrote, and not a tool's output, which may have been trimmed.
  bool is_table = false;
  /// The sizes are those of one rank's part until the curve is completed, since the file may not say how many
  /// ranks ran.
  bool counts_each_rank = false;

  std::string_view subject() const {
    return test == Test::collective ? name_of(op.value_or(Op::all_reduce)) : name_of(test);
  }
};

/// These figures of a path come from a sweep over the number of reads outstanding.
struct WindowFigures {
  /// This is the round trip with the fewest reads in flight.
  Seconds round_trip;
  Rate ceiling;
  /// This is the smallest measured window that reaches 95 % of the ceiling.
  Bytes knee;
  /// The rate had stopped rising by the largest window. Otherwise the ceiling, BDP and knee are lower bounds.
  bool is_saturated = false;

  static WindowFigures of(const Curve& curve);
  Bytes bdp() const { return Bytes(std::llround(ceiling.value() * round_trip.value())); }
};

/// This summarises the magnitudes of relative errors.
struct ErrorSummary {
  std::size_t points = 0;
  double median = 0;
  double p90 = 0;
  double worst = 0;
  /// This is the median of the signed errors. It is above 0 if the model is slow.
  double bias = 0;

  static ErrorSummary of(std::vector<double> errors);
};

/// Gives a quantile by interpolating between the two nearest values, or 0 if there are none.
double quantile(std::vector<double> values, double share);
double sorted_quantile(std::span<const double> values, double share);

struct SizeBand {
  std::string_view name;
  Bytes from;
  Bytes below;

  bool holds(Bytes size) const { return size >= from && size < below; }
};
inline constexpr std::array<SizeBand, 4> size_bands{{{"below 1 KiB", Bytes(0), Bytes(1000)},
                                                     {"1 to 512 KiB", Bytes(1000), Bytes(1'000'000)},
                                                     {"1 to 16 MiB", Bytes(1'000'000), Bytes(32'000'000)},
                                                     {"from 32 MiB", Bytes(32'000'000), max_size}}};
inline constexpr SizeBand all_sizes{"all", Bytes(0), max_size};

/// A comparison sets a measured curve beside the model's predictions.
struct Comparison {
  enum class Verdict { agrees, differs, sick };
  static constexpr std::array<std::string_view, 3> verdict_names{"agrees", "differs", "sick"};
  /// These types of link set a path's rate and its software overhead.
  struct LinkTypes {
    std::string of_rate;
    std::string of_overhead;
  };
  struct Prediction {
    Seconds time;
    CollectiveResult how;
    /// A prediction without a CollectiveCosts has these instead: the path's part of the time, or a kernel's
    /// times at peak rates.
    Seconds latency;
    Seconds moving;
    Seconds arithmetic;
    /// `latency` holds the path's α this many times.
    double rounds = 1;
    /// These describe a copy's path, or a collective's paths inside an NVLink domain and between domains.
    LinkTypes local;
    LinkTypes network;
    /// A load's round trip and its way out take this long, without the overhead of its ends.
    Seconds bare_round_trip;
    Seconds one_way;
    /// A copy or a window of reads takes this long at the highest rate that its links allow.
    Seconds at_ceiling;
  };

  Curve curve;
  /// There is one prediction for each point of the curve.
  std::vector<Prediction> predictions;
  Verdict verdict = Verdict::agrees;
  std::vector<std::string> findings;
  /// If the curve's GPU is not the platform's, this text says so.
  std::string other_gpu;

  double error(std::size_t point) const { return predictions[point].time / curve.points[point].time - 1; }
};

ErrorSummary errors_in(std::span<const Comparison> comparisons, const SizeBand& band = all_sizes);

struct SlowPair {
  Test test = Test::peer_write;
  std::size_t gpu = 0;
  /// This is empty if the peer is the host.
  std::optional<std::size_t> peer;
  /// The pair takes this many times as long as like pairs.
  double factor = 1;

  std::string text() const;
};

struct Validation {
  std::string platform;
  Fidelity fidelity = Fidelity::packet;
  std::vector<Comparison> comparisons;
};

}  // namespace icsim
