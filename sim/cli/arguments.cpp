#include "icsim/cli/arguments.hpp"

#include "icsim/platform/platform_file.hpp"
#include "icsim/scenario/scenario.hpp"

namespace icsim {

Node argument_value(const std::string& flag, const std::string& text) {
  return {.kind = Node::Kind::scalar, .text = text, .key = flag.substr(2), .at = Location::of(flag)};
}

Node resolve_with(const std::string& platform, const std::vector<std::string>& overrides) {
  Node resolved = resolve_platform({.kind = Node::Kind::scalar, .text = platform, .key = "platform"}, {});
  for (const std::string& assignment : overrides) {
    const Override change = parse_override(assignment, "--set");
    // The prefix is optional, so that the same argument works here and on a scenario.
    const std::string_view prefix = "platform.";
    set_at_path(resolved, change.key.starts_with(prefix) ? change.key.substr(prefix.size()) : change.key,
                change.value);
  }
  return resolved;
}

}  // namespace icsim
