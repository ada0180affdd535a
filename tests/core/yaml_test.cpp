#include "icsim/core/yaml.hpp"

#include "support/check.hpp"

namespace icsim::test {
namespace {

std::string yaml_error(const std::string& text) {
  return error_of([&] { parse_yaml(text, "a.yaml"); });
}

TEST_CASE("a repeated key is rejected with both lines") {
  CHECK(yaml_error("a: 1\nb: 2\na: 3\n") ==
        "a.yaml:3:1: the key 'a' is repeated (first on line 1); keep one");
}

TEST_CASE("a merge key fills in only what the map lacks") {
  const Node root = parse_yaml("a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}\n", "a.yaml");
  CHECK(to_yaml(*root.find("b"), true) == "{y: 3, x: 1}");
}

TEST_CASE("broken, cyclic and exploding documents are bad input") {
  check_contains(yaml_error("a: [1, 2\nb: 3\n"), "not valid YAML");
  check_contains(yaml_error("a: &a [*a]\n"), "inside the value");
  check_contains(yaml_error("a: 1\n---\nb: 2\n"), "second YAML document");
  check_contains(yaml_error(std::string(100, '[') + std::string(100, ']')), "nested");
  std::string doubling = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 30; ++i) {
    const std::string name = "k" + std::to_string(i);
    const std::string before = "*k" + std::to_string(i - 1);
    doubling.append(name)
        .append(": &")
        .append(name)
        .append(" [")
        .append(before)
        .append(", ")
        .append(before)
        .append("]\n");
  }
  check_contains(yaml_error(doubling), "expands to more than");
}

TEST_CASE("a dotted path reaches into maps and lists") {
  Node root = parse_yaml("a: {list: [{x: 1}, {x: 2}]}", "a.yaml");
  set_at_path(root, "a.list.1.x", parse_yaml_argument("5", {}));
  set_at_path(root, "b.c", parse_yaml_argument("6", {}));
  CHECK(to_yaml(root, true) == "{a: {list: [{x: 1}, {x: 5}]}, b: {c: 6}}");
  check_contains(error_of([&] { set_at_path(root, "a.list.2", {}); }), "no item '2'");
}

}  // namespace
}  // namespace icsim::test
