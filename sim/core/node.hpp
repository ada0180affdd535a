#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "icsim/core/error.hpp"

namespace icsim {

/// A YAML value that remembers where it was written.
struct Node {
  enum class Kind { empty, scalar, list, map };

  Kind kind = Kind::empty;
  std::string text;
  /// The items of a list, or the values of a map in the order written.
  std::vector<Node> children;
  /// The key that this value, or the list that holds it, stands under.
  std::string key;
  Location at;
  Location key_at;
  /// Rises from a base file to the file built on it, and on to the command line.
  int layer = 0;

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }

  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);
  /// Where the value of `name` is written, or this map if it has none.
  const Location& location_of(std::string_view name) const;
  void erase(std::string_view name);

  /// Checked views: each rejects a value of another shape.
  const std::string& scalar() const;
  const std::vector<Node>& items() const;
  const std::vector<Node>& entries() const;
};

int top_layer(const Node& node);
void set_layer(Node& node, int layer);

/// Lays `top` over `base`: maps merge key by key, and any other value replaces the one below.
void overlay(Node& base, Node top);

/// Puts `value` at a dotted path, making maps on the way. A number picks an item of a list.
void set_at_path(Node& root, std::string_view path, Node value);

}  // namespace icsim
