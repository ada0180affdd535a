#include "icsim/core/node.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

[[noreturn]] void reject_shape(const Node& node, std::string_view expected) {
  const std::string subject = node.key.empty() ? "the file" : fmt::format("'{}'", node.key);
  if (node.kind == Node::Kind::empty)
    reject(node.at, fmt::format("{} is empty; give it {}", subject, expected));
  const std::string found = node.is_scalar() ? fmt::format("'{:.60}'", node.text)
                            : node.is_list() ? "a list"
                                             : "a map";
  reject(node.at, fmt::format("{} needs {}, not {}", subject, expected, found));
}

Node& item_named(Node& list, const std::string& step, const Location& asked_at) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(step.data(), step.data() + step.size(), index);
  if (error != std::errc() || end != step.data() + step.size() || index >= list.children.size()) {
    reject(asked_at, fmt::format("'{}' is a list of {}, numbered from 0; it has no item '{}'", list.key,
                                 list.children.size(), step));
  }
  return list.children[index];
}

}  // namespace

const Node* Node::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

Node* Node::find(std::string_view name) { return const_cast<Node*>(std::as_const(*this).find(name)); }

const Location& Node::location_of(std::string_view name) const {
  const Node* value = find(name);
  return value != nullptr ? value->at : at;
}

void Node::erase(std::string_view name) {
  std::erase_if(children, [name](const Node& child) { return child.key == name; });
}

const std::string& Node::scalar() const {
  if (!is_scalar()) reject_shape(*this, "a single value");
  return text;
}

const std::vector<Node>& Node::items() const {
  if (!is_list()) reject_shape(*this, "a list, like [a, b]");
  return children;
}

const std::vector<Node>& Node::entries() const {
  if (!is_map()) reject_shape(*this, "keys and values, like {key: value}");
  return children;
}

int top_layer(const Node& node) {
  int top = node.layer;
  for (const Node& child : node.children) top = std::max(top, top_layer(child));
  return top;
}

void set_layer(Node& node, int layer) {
  node.layer = layer;
  for (Node& child : node.children) set_layer(child, layer);
}

void overlay(Node& base, Node top) {
  if (!base.is_map() || !top.is_map()) {
    base = std::move(top);
    return;
  }
  for (Node& entry : top.children) {
    if (Node* below = base.find(entry.key)) {
      overlay(*below, std::move(entry));
    } else {
      base.children.push_back(std::move(entry));
    }
  }
}

void set_at_path(Node& root, std::string_view path, Node value) {
  set_layer(value, top_layer(root) + 1);
  const std::vector<std::string> steps = split(path, '.');
  if (steps.size() > 16)
    reject(value.at, "the key has more than 16 parts; write it like workload.parallel.tp");
  Node* place = &root;
  for (const std::string& step : steps) {
    if (step.empty()) reject(value.at, "the key has an empty part; write it like workload.parallel.tp");
    if (place->is_list()) {
      place = &item_named(*place, step, value.at);
      continue;
    }
    if (place->is_scalar()) {
      reject(value.at, fmt::format("'{}' is a single value and has no key '{}'", place->key, step));
    }
    place->kind = Node::Kind::map;
    if (place->find(step) == nullptr) {
      place->children.push_back({.key = step, .at = value.at, .key_at = value.at, .layer = value.layer});
    }
    place = place->find(step);
  }
  value.key = place->key;
  value.key_at = value.at;
  if (value.is_list()) {
    for (Node& item : value.children) item.key = value.key;
  }
  overlay(*place, std::move(value));
}

}  // namespace icsim
