#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "icsim/core/error.hpp"

namespace icsim {

/// A Node is a YAML value that remembers where it was written, so that errors can point there.
struct Node {
  enum class Kind { empty, scalar, list, map };

  Kind kind = Kind::empty;
  std::string text;
  /// These are the items of a list, or the values of a map in the order written.
  std::vector<Node> children;
  /// This is the key of the value. An item of a list has the key of the list.
  std::string key;
  Location at;
  Location key_at;
  /// Input is merged in *layers*: a base file, the file built on it, and then the command line. This is the
  /// number of the value's layer, and a later layer has a higher one.
  int layer = 0;

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }

  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);
  /// Gives the place where the value of `name` is written, or the place of this map if it lacks that key.
  const Location& location_of(std::string_view name) const;
  void erase(std::string_view name);

  /// Each of these three accessors rejects a value of another shape as bad input.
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
