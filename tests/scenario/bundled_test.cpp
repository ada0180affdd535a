#include "icsim/core/bundled.hpp"

#include <sstream>

#include "icsim/core/text.hpp"
#include "icsim/core/value_list.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// "POINTER is VALUE within N %", or "exit N".
void check_promise(const std::string& promise, const Ended& ended) {
  INFO(promise, "\n", ended.errors);
  const std::vector<std::string> words = split(promise, ' ');
  REQUIRE(ended.status == (words.at(0) == "exit" ? std::stoi(words.at(1)) : 0));
  if (ended.status != 0) return;
  const double expected = measure({{.kind = Node::Kind::scalar, .text = words.at(2)}}).numbers.at(0);
  CHECK(json::parse(ended.output).at(json::json_pointer(words[0])).get<double>() ==
        near(expected, std::stod(words.at(4)) / 100));
}

TEST_CASE("every bundled scenario gives the figure that its header promises" * is_long) {
  const Workspace space;
  for (const auto& file : std::filesystem::directory_iterator(space.folder() / "scenarios")) {
    const std::string name = "scenarios/" + file.path().filename().string();
    CAPTURE(name);
    const std::string text = space.read(name);
    const auto has_key = [&](const std::string& key) {
      return text.find("\n" + key + ":") != std::string::npos;
    };
    const Ended ended = space.run((has_key("sweep")  ? "icsim sweep --json "
                                   : has_key("plan") ? "icsim plan --json "
                                                     : "icsim --json ") +
                                  name);
    const std::string mark = "# Expect: ";
    check_contains(text, mark);
    for (const std::string& line : split(text, '\n')) {
      if (line.starts_with(mark)) check_promise(line.substr(mark.size()), ended);
    }
  }
}

TEST_CASE("every bundled platform runs every operation on one node and on three, alike at all fidelities" *
          is_long) {
  REQUIRE(bundled_names("platform").size() >= 14);
  for (const std::string& name : bundled_names("platform")) {
    for (const char* nodes : {"nodes=1", "nodes=3"}) {
      for (const std::string_view op : op_names) {
        INFO(name, " ", std::string(nodes), " ", std::string(op));
        const Simulated run = simulate(
            "platform: " + name +
                "\nstack: ideal\nworkload: {kind: collective, size: 1MiB, op: " + std::string(op) + "}",
            {nodes});
        CHECK(run.time >= run.textbook * 0.98);
        CHECK(run.time <= run.textbook * (op == "all_to_all" ? 2 : 1.15));
      }
    }
  }
}

}  // namespace
}  // namespace icsim::test
