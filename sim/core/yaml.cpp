#include "icsim/core/yaml.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <unordered_map>

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

namespace icsim {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t most_yaml_values = 2'000'000;
constexpr std::size_t max_text_bytes = std::size_t{128} << 20;

void apply_merge_keys(Node& map) {
  const Node* merge = map.find("<<");
  if (merge == nullptr) return;
  const std::vector<Node> sources = merge->is_list() ? merge->children : std::vector<Node>{*merge};
  map.erase("<<");
  for (const Node& source : sources) {
    for (const Node& entry : source.entries()) {
      if (map.find(entry.key) == nullptr) map.children.push_back(entry);
    }
  }
}

[[noreturn]] void reject_expansion(const Location& where) {
  reject(where, "the file expands to more than 2 million values or 128 MiB; use counts and ranges");
}

/// Builds Nodes from yaml-cpp's events. The library's own tree will not do, since it keeps repeated keys and
/// allows cycles.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(Location source, bool has_lines) : source_(std::move(source)), has_lines_(has_lines) {}

  Node take_root() { return root_ ? std::move(*root_) : Node{.at = locate(YAML::Mark())}; }

  Location locate(const YAML::Mark& mark) const {
    if (!has_lines_) return source_;
    return {source_.source, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_leaf({.at = locate(mark)}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add_leaf({.kind = Node::Kind::scalar, .text = value, .at = locate(mark)}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) reject(locate(mark), "this alias is inside the value that it refers to");
    charge(found->second, open_.size(), locate(mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenNode {
    Node node;
    YAML::anchor_t anchor{};
    std::optional<Node> pending_key;
    std::unordered_map<std::string, int> key_lines;
  };

  void charge(const Node& node, std::size_t depth, const Location& where) {
    text_bytes_ += node.text.size() + node.key.size();
    if (depth > max_depth) reject(where, fmt::format("values are nested more than {} deep", max_depth));
    if (++values_ > most_yaml_values || text_bytes_ > max_text_bytes) reject_expansion(where);
    for (const Node& child : node.children) charge(child, depth + 1, where);
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    Node node{.kind = kind, .at = locate(mark)};
    charge(node, open_.size(), node.at);
    open_.push_back({std::move(node), anchor});
  }

  void close() {
    OpenNode closed = std::move(open_.back());
    open_.pop_back();
    apply_merge_keys(closed.node);
    add(std::move(closed.node), closed.anchor);
  }

  void add_leaf(Node node, YAML::anchor_t anchor) {
    charge(node, open_.size(), node.at);
    add(std::move(node), anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, 0, node.at);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (!root_) {
        root_ = std::move(node);
      } else if (node.kind != Node::Kind::empty) {
        reject(node.at, "a second YAML document starts here; keep one in a file");
      }
    } else if (open_.back().node.is_list()) {
      open_.back().node.children.push_back(std::move(node));
    } else {
      add_to_map(open_.back(), std::move(node));
    }
  }

  static void add_to_map(OpenNode& map, Node node) {
    if (!map.pending_key) {
      if (!node.is_scalar()) reject(node.at, "a key must be a plain word");
      if (node.text.size() > 200) reject(node.at, "this key is over 200 characters long");
      const auto [first, is_new] = map.key_lines.emplace(node.text, node.at.line);
      if (!is_new) {
        reject(node.at, fmt::format("the key '{}' is repeated (first on line {}); keep one", node.text,
                                    first->second));
      }
      map.pending_key = std::move(node);
      return;
    }
    node.key = map.pending_key->text;
    node.key_at = map.pending_key->at;
    // The parser places a missing value at whatever follows it.
    if (node.kind == Node::Kind::empty) node.at = node.key_at;
    if (node.is_list()) {
      for (Node& item : node.children) item.key = node.key;
    }
    map.pending_key.reset();
    map.node.children.push_back(std::move(node));
  }

  Location source_;
  bool has_lines_;
  std::optional<Node> root_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

/// Rejects a text that is nested too deeply or has too many values, which the parser would take seconds or
/// gigabytes to find out. Each comma, colon or list dash counts as one value.
void check_extent(const std::string& text, const Location& where) {
  constexpr std::size_t most_open_brackets = 10'000;
  std::size_t marks = 0;
  std::size_t open = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '[' || letter == '{') ++open;
    if ((letter == ']' || letter == '}') && open > 0) --open;
    if (letter == ',' || letter == ':' || (letter == '-' && text[i + 1] == ' ')) ++marks;
    if (open > most_open_brackets)
      reject(where, fmt::format("values are nested more than {} deep", max_depth));
    if (marks > most_yaml_values)
      reject(where, "the file has more than 2 million values; use counts and ranges");
  }
}

/// Counts the values that aliases expand to. Copying them up to the limit would take most of a second.
class AliasCounter final : public YAML::EventHandler {
 public:
  explicit AliasCounter(const TreeBuilder& builder) : builder_(builder) {}

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override { add_leaf(anchor); }
  void OnScalar(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& /*value*/) override {
    add_leaf(anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    values_ += sizes_[anchor];
    if (values_ > most_yaml_values) reject_expansion(builder_.locate(mark));
  }
  void OnSequenceStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(anchor, values_++);
  }
  void OnMapStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(anchor, values_++);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  void add_leaf(YAML::anchor_t anchor) {
    ++values_;
    sizes_[anchor] = 1;
  }

  void close() {
    sizes_[open_.back().first] = values_ - open_.back().second;
    open_.pop_back();
  }

  const TreeBuilder& builder_;
  std::size_t values_ = 0;
  std::unordered_map<YAML::anchor_t, std::size_t> sizes_;
  /// Each open list or map has its anchor here, and the number of values that came before it.
  std::vector<std::pair<YAML::anchor_t, std::size_t>> open_;
};

/// Rejects aliases that expand too far, before any is copied. Only a short text is read twice for this, since
/// a long one costs more to read than its aliases do to copy.
void check_aliases(const std::string& text, const TreeBuilder& builder) {
  constexpr std::size_t short_text = 100'000;
  if (text.size() > short_text || text.find('&') == std::string::npos) return;
  std::istringstream stream(text);
  AliasCounter counter(builder);
  YAML::Parser(stream).HandleNextDocument(counter);
}

Node parse(const std::string& text, TreeBuilder builder) {
  check_extent(text, builder.locate(YAML::Mark()));
  std::istringstream stream(text);
  try {
    check_aliases(text, builder);
    YAML::Parser parser(stream);
    // On a stray comma yaml-cpp reports empty documents for ever.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents > 8) reject(builder.locate(YAML::Mark()), "not valid YAML: look for a stray comma");
    }
  } catch (const YAML::Exception& error) {
    reject(builder.locate(error.mark), fmt::format("not valid YAML: {}; check brackets, quotes and "
                                                   "indentation (plain spaces, no tabs or no-break spaces)",
                                                   error.msg));
  }
  return builder.take_root();
}

void emit(YAML::Emitter& out, const Node& node, bool one_line) {
  if (node.is_scalar()) {
    out << node.text;
  } else if (node.kind == Node::Kind::empty) {
    out << YAML::Null;
  } else {
    const bool is_flat = std::ranges::none_of(node.children, &Node::is_map);
    if (one_line || (is_flat && node.children.size() <= 6 && !node.key.empty())) out << YAML::Flow;
    out << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (const Node& child : node.children) {
      if (node.is_map()) out << YAML::Key << child.key << YAML::Value;
      emit(out, child, one_line);
    }
    out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

Node parse_yaml(const std::string& text, const std::string& file_name) {
  return parse(text, TreeBuilder(Location::of(file_name), true));
}

Node parse_yaml_argument(const std::string& text, const Location& argument) {
  return parse(text, TreeBuilder(argument, false));
}

std::string to_yaml(const Node& node, bool one_line) {
  YAML::Emitter out;
  emit(out, node, one_line);
  return out.c_str();
}

}  // namespace icsim
