#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string good = R"(version: 1
platform:
  link_types:
    wire: {bandwidth: 20GB/s, latency: 250ns, buffer: 6KB, payload: 16B}
  devices:
    gpu0: {kind: gpu}
    gpu1: {kind: gpu}
    sw: {kind: switch, ports: 2}
  links:
    - {between: [gpu0, sw], type: wire}
    - {between: [gpu1, sw], type: wire}
workload: {kind: collective, op: all_reduce, size: 1KB, ranks: 2}
)";

struct Mistake {
  std::string right;
  std::string wrong;
  int line;
  std::string message;
};

TEST_CASE("each mistake gets its file, line, cause and fix") {
  CHECK(scenario_from(good).programs.size() == 1);
  for (const Mistake& mistake : std::vector<Mistake>{
           {"latency:", "latancy:", 4, "unknown key 'latancy' in a link type; did you mean 'latency'?"},
           {"workload:", "worklaod:", 12, "did you mean 'workload'?"},
           {"gpu1: {", "gpu0: {", 7, "the key 'gpu0' is repeated (first on line 6)"},
           {"250ns", "250", 4, "has no unit"},
           {"20GB/s", "20ns", 4, "not a unit of bandwidth"},
           {"[gpu1, sw]", "[gpu1, ws]", 11, "unknown device 'ws'; did you mean 'sw'?"},
           {"sw], type: wire}\nw", "sw], type: wires}\nw", 11, "did you mean 'wire'?"},
           {"ports: 2", "ports: 1", 11, "too many links on 'sw'"},
           {"    - {between: [gpu1, sw], type: wire}\n", "", 7, "'gpu1' is unreachable"},
           {"6KB", "8B", 4, "smaller than one packet"},
           {"ranks: 2", "ranks: 3", 12, "3 ranks are more than the 2 GPUs"},
           {"all_reduce", "all_reduse", 12, "did you mean 'all_reduce'?"},
           {"ranks: 2", "algorithm: rnig", 12, "did you mean 'ring'?"},
           {"kind: switch", "kind: swich", 8, "did you mean 'switch'?"},
           {"ports: 2", "memory: 1GB", 8, "unknown key 'memory' in a switch"},
           {"bandwidth: 20GB/s", "bandwidth: 20GB/s, lanes: 2", 4, "'lanes' has no effect"},
           {"version: 1", "version: 2", 1, "newer than this icsim"},
           {"collective, op: all_reduce, size: 1KB, ranks: 2", "llm, model: qwen3-23b, context: 1", 12,
            "did you mean 'qwen3-32b'?"},
           {"collective, op: all_reduce, size: 1KB, ranks: 2", "llm, model: qwen3-32b, context: 1", 6,
            "needs 'flops_16bit'"},
       }) {
    std::string text = good;
    text.replace(text.find(mistake.right), mistake.right.size(), mistake.wrong);
    const std::string message = error_of([&] { scenario_from(text); });
    check_contains(message, "test.yaml:" + std::to_string(mistake.line) + ":");
    check_contains(message, mistake.message);
  }
}

TEST_CASE("a mistake in an override is blamed on the argument") {
  const auto error_with = [](const std::string& change) {
    return error_of([&] { scenario_from(good, {change}); });
  };
  check_contains(error_with("workload.sise=1"), "--set workload.sise=1: unknown key 'sise'");
  check_contains(error_with("platform.link_types.wier.buffer=1KB"), "did you mean 'wire'?");
  check_contains(error_with("platform.devices.gpu2.latency=1ns"), "unknown device 'gpu2'");
  check_contains(error_with("fidelity"), "expected KEY=VALUE");
}

}  // namespace
}  // namespace icsim::test
