#include <fmt/format.h>

#include "support/program.hpp"

namespace icsim::test {
namespace {

/// Every field of a stored result is still there, with the same type. Its figures may have been corrected.
void check_fields(const json& stored, const json& now, const std::string& path) {
  REQUIRE_MESSAGE(std::string(stored.type_name()) == now.type_name(), path);
  if (stored.is_array() && !stored.empty()) check_fields(stored.front(), now.at(0), path + "/0");
  if (!stored.is_object()) return;
  for (const auto& field : stored.items())
    check_fields(field.value(), now.value(field.key(), json()), fmt::format("{}/{}", path, field.key()));
}

TEST_CASE("version 1 files still open, and version 1 results keep their fields") {
  const Workspace space;
  space.output_of(R"(cp "$PROJECT"/tests/compatibility/version_1/* .)");
  for (const std::string name : {"collective", "transfers", "llm", "serving"})
    check_fields(json::parse(space.read(name + ".result.json")),
                 space.json_of(fmt::format("icsim {}.yaml --json", name)), name);
  const json platform = space.json_of("icsim platform platform.yaml --json");
  CHECK(platform["nvlink_bytes_per_s"] == 12 * 24e9);
  CHECK(platform["within_budget"]["gpus"] == 48);
  CHECK(space
            .json_of("icsim import probe.json -o node.yaml >&2 && icsim validate --platform node.yaml "
                     "probe.json --json")["points"]
            .size() == 2);
}

TEST_CASE("a newer version is refused, whatever else it holds") {
  const Workspace space;
  space.write("newer.yaml", "version: 2\nnovelty: 1\n");
  space.write("newer.json", R"({"format": "icsim-probe", "version": 2})");
  for (const char* arguments :
       {"newer.yaml", "platform newer.yaml", "hgx_h100_tp8 --set workload.model=newer.yaml",
        "validate --platform hgx_h100 newer.json"}) {
    const Ended ended = space.run(fmt::format("icsim {}", arguments));
    CHECK(ended.status == 2);
    check_contains(ended.errors, "is newer than this icsim");
  }
}

}  // namespace

}  // namespace icsim::test
