#include "trace/written.hpp"

#include <fmt/format.h>

namespace icsim::test {
namespace {

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 128; number /= 128) bytes += static_cast<char>(number % 128 + 128);
  return bytes + static_cast<char>(number);
}
std::string field(std::uint64_t number, std::uint64_t value) { return varint(number * 8) + varint(value); }
std::string field(std::uint64_t number, const std::string& value) {
  return varint(number * 8 + 2) + varint(value.size()) + value;
}

}  // namespace

WrittenProfile::WrittenProfile(int rank, int world_size, double skew)
    : file{{"distributedInfo", {{"rank", rank}, {"world_size", world_size}}}, {"traceEvents", json::array()}},
      skew_(skew) {}

void WrittenProfile::add(const std::string& category, const std::string& name, double start, double duration,
                         int thread, json arguments) {
  constexpr double origin = 4e9;
  file["traceEvents"].push_back({{"ph", "X"},
                                 {"cat", category},
                                 {"name", name},
                                 {"pid", 0},
                                 {"tid", thread},
                                 {"ts", origin + skew_ + start},
                                 {"dur", duration},
                                 {"args", std::move(arguments)}});
}

WrittenProfile& WrittenProfile::at(double time) {
  host_ = time;
  return *this;
}

WrittenProfile& WrittenProfile::host_call(const std::string& name, double duration) {
  add("cuda_runtime", name, host_, duration, 1, {{"correlation", ++correlation_}});
  return at(host_ + duration);
}

WrittenProfile& WrittenProfile::around(const std::string& name, const json& arguments, double duration) {
  add("cpu_op", name, host_ - 0.25, duration, 1, arguments);
  return *this;
}

WrittenProfile& WrittenProfile::kernel(const std::string& name, double start, double duration, int stream,
                                       json arguments) {
  host_call("cudaLaunchKernel", launch_time);
  arguments["stream"] = stream;
  arguments["correlation"] = correlation_;
  add("kernel", name, start, duration, stream, std::move(arguments));
  return *this;
}

WrittenProfile& WrittenProfile::compute(double start, double duration, int stream) {
  return kernel("void gemm<float>(float*)", start, duration, stream);
}

WrittenProfile& WrittenProfile::call(const std::string& name, double start, double duration,
                                     std::int64_t bytes, const std::vector<int>& ranks, int stream,
                                     const json& more) {
  json arguments{{"Collective name", name},
                 {"In msg nelems", bytes / 2},
                 {"dtype", "BFloat16"},
                 {"Group size", ranks.size()},
                 {"Process Group Name", fmt::format("{}", fmt::join(ranks, "+"))},
                 {"Process Group Ranks", json(ranks).dump()}};
  arguments.update(more);
  return kernel("ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)", start, duration, stream,
                arguments);
}

WrittenChakra& WrittenChakra::node(int id, Type type, int duration, const std::vector<int>& after,
                                   const std::map<std::string, std::int64_t>& attributes,
                                   const std::string& group) {
  std::string dependencies;
  for (const int earlier : after) dependencies += varint(earlier);
  std::string message =
      field(1, id) + field(2, "node") + field(3, type) + field(5, dependencies) + field(7, duration);
  for (const auto& [name, value] : attributes) message += field(10, field(1, name) + field(9, value));
  if (!group.empty()) message += field(10, field(1, "pg_name") + field(29, group));
  bytes += varint(message.size()) + message;
  return *this;
}

std::string Fabric::yaml(std::size_t gpus) const {
  return star(gpus, fmt::format("bandwidth: {}GB/s, latency: {}us", gigabytes_a_second, latency)) +
         "stack: ideal\nfidelity: analytic\n";
}

std::string WrittenJob::workload() const {
  return fmt::format("workload: {{kind: trace, files: '{}'}}\n", (folder() / "job").string());
}

Simulated WrittenJob::replay(const Fabric& fabric, std::size_t gpus, const Overrides& overrides) const {
  return simulate(fabric.yaml(gpus) + workload(), overrides, {.textbook = false});
}

std::string WrittenJob::error(std::size_t gpus, ExitStatus status) const {
  return error_of([&] { replay(two_fabrics.front(), gpus); }, status);
}

const ReplayResult& replay_of(const RunResult& run) {
  REQUIRE(run.replay);
  return *run.replay;  // NOLINT(bugprone-unchecked-optional-access)
}

std::string remarks_of(const RunResult& run) {
  return fmt::format("{} {}", fmt::join(run.notes, " "), fmt::join(run.warnings, " "));
}

}  // namespace icsim::test
