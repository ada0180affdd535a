#pragma once

#include <map>

#include "support/program.hpp"
#include "support/simulate.hpp"

// These helpers write small traces whose answers are known. All their times are in microseconds.
namespace icsim::test {

/// Writes one rank's file as the PyTorch profiler would.
class WrittenProfile {
 public:
  static constexpr int compute_stream = 7;
  static constexpr int nccl_stream = 20;
  /// A launch takes this long, and an idle GPU starts its kernel when it returns.
  static constexpr double launch_time = 2;

  /// The rank's clock is `skew` ahead of the true time.
  WrittenProfile(int rank, int world_size, double skew = 0);

  /// The host launches what comes next at this time. Unless told, it has launched everything before time 0.
  WrittenProfile& at(double time);
  WrittenProfile& compute(double start, double duration, int stream = compute_stream);
  WrittenProfile& kernel(const std::string& name, double start, double duration, int stream,
                         json arguments = {});
  /// The call has `bytes` of input, and `more` are further arguments of its kernel.
  WrittenProfile& call(const std::string& name, double start, double duration, std::int64_t bytes,
                       const std::vector<int>& ranks, int stream = compute_stream,
                       const json& more = json::object());
  WrittenProfile& host_call(const std::string& name, double duration = 0);
  /// Adds a host operator around the next launch.
  WrittenProfile& around(const std::string& name, const json& arguments, double duration = launch_time);

  json file;

 private:
  void add(const std::string& category, const std::string& name, double start, double duration, int thread,
           json arguments);

  double skew_;
  double host_ = -100'000;
  int correlation_ = 0;
};

/// Writes one rank's Chakra file, by Protobuf's wire format.
class WrittenChakra {
 public:
  enum Type { compute_node = 4, send, receive, collective_node };

  WrittenChakra& node(int id, Type type, int duration, const std::vector<int>& after,
                      const std::map<std::string, std::int64_t>& attributes = {},
                      const std::string& group = "");

  /// The file begins with a message that gives its version.
  std::string bytes =
      "\x07\x0a\x05"
      "0.0.4";
};

/// GPUs stand around one switch, and the textbook's software runs on them.
struct Fabric {
  double gigabytes_a_second = 0;
  double latency = 0;

  std::string yaml(std::size_t gpus) const;
  double send(double bytes) const { return 2 * latency + bytes / gigabytes_a_second / 1000; }
  /// This is the time of a ring.
  double all_reduce(double bytes, double ranks) const { return 2 * (ranks - 1) * send(bytes / ranks); }
};
/// The traces below are recorded on neither: one is faster, and one slower.
inline constexpr std::array two_fabrics{Fabric{100, 0.5}, Fabric{2, 3}};

/// A folder of traces, and their replays.
class WrittenJob : public Workspace {
 public:
  void add(const WrittenProfile& rank) {
    write(file_name(rank.file["distributedInfo"]["rank"], ".json"), rank.file.dump(1));
  }
  void add(int rank, const WrittenChakra& file) { write(file_name(rank, ".et"), file.bytes); }

  std::string workload() const;
  Simulated replay(const Fabric& fabric, std::size_t gpus, const Overrides& overrides = {}) const;
  std::string error(std::size_t gpus, ExitStatus status = ExitStatus::bad_input) const;

 private:
  static std::string file_name(int rank, const std::string& extension) {
    return "job/rank." + std::to_string(rank) + extension;
  }
};

inline double microseconds(Seconds time) { return time.value() * 1e6; }
const ReplayResult& replay_of(const RunResult& run);
/// Gives the notes and the warnings of a run as one text.
std::string remarks_of(const RunResult& run);

}  // namespace icsim::test
