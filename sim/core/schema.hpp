#pragma once

#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

struct KeyInfo {
  std::string_view name;
  std::string_view help;
  bool required = false;
  /// This names the type of a single value, such as "size" or "time". It is empty if the reader does not show
  /// it.
  std::string_view type;
};

template <class ReadValue>
constexpr std::string_view type_read_by() {
  using Value = std::invoke_result_t<ReadValue, const Node&>;
  // A closure that gives a bool may take other words than true and false, and a plain function that gives a
  // count may take a word too. So neither of them gets a type.
  constexpr bool is_function = std::is_pointer_v<ReadValue>;
  if (std::is_same_v<Value, Bytes>) return "size";
  if (std::is_same_v<Value, Seconds>) return "time";
  if (std::is_same_v<Value, Rate>) return "bandwidth";
  if (std::is_same_v<Value, FlopRate>) return "compute rate";
  if (std::is_same_v<Value, Watts>) return "power";
  if (std::is_same_v<Value, double> && is_function) return "number";
  if (std::is_same_v<Value, bool> && is_function) return "flag";
  return std::is_same_v<Value, std::size_t> && !is_function ? "whole number" : "";
}

/// A KeyObserver sees every map that is checked, with its keys. The JSON Schemas and the key reference are
/// generated from what it sees.
using KeyObserver =
    std::function<void(const Node& map, std::string_view noun, const std::vector<KeyInfo>& keys)>;
KeyObserver& key_observer();

/// Rejects a map with an unknown key or without a required one. It looks for unknown keys first, since a
/// missing key is most often a misspelt one.
void check_keys(const Node& map, std::string_view noun, const std::vector<KeyInfo>& keys);

/// Gives the value of a key, and rejects the map if the key is missing.
const Node& require_key(const Node& map, std::string_view noun, const KeyInfo& key);

/// A Schema lists the keys of one kind of YAML map, each declared once with its help and its reader. The
/// defaults are the member initialisers of T. Keys are read in the order declared.
template <class T>
class Schema {
 public:
  struct Key {
    using Reader = std::function<void(const Node&, T&)>;

    Key(std::string_view name, std::string_view help, Reader reader)
        : info{name, help}, read(std::move(reader)) {}

    template <class Member, class ReadValue>
    Key(std::string_view name, std::string_view help, Member T::*member, ReadValue read_value)
        : Key(name, help, [=](const Node& node, T& into) { into.*member = read_value(node); }) {
      info.type = type_read_by<ReadValue>();
    }

    /// Declares a key that the schema accepts and that the caller reads by itself.
    Key(std::string_view name, std::string_view help) : info{name, help} {}

    KeyInfo info;
    Reader read;
  };

  static Key required(Key key) {
    key.info.required = true;
    return key;
  }

  Schema(std::string_view noun, const std::vector<Key>& keys) : noun_(noun) { add(keys); }

  Schema with(std::string_view noun, const std::vector<Key>& more) const {
    Schema wider = *this;
    wider.noun_ = noun;
    wider.add(more);
    return wider;
  }

  std::string_view noun() const { return noun_; }

  T read(const Node& map, T into = T()) const {
    check_keys(map, noun_, infos_);
    for (std::size_t i = 0; i < infos_.size(); ++i) {
      const Node* value = map.find(infos_[i].name);
      if (value != nullptr && readers_[i]) readers_[i](*value, into);
    }
    return into;
  }

 private:
  void add(const std::vector<Key>& keys) {
    for (const Key& key : keys) {
      infos_.push_back(key.info);
      readers_.push_back(key.read);
    }
  }

  std::string_view noun_;
  std::vector<KeyInfo> infos_;
  std::vector<typename Key::Reader> readers_;
};

}  // namespace icsim
