#include "icsim/core/json.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"

namespace icsim {
namespace {

constexpr std::size_t deepest_json = 32;
constexpr std::size_t most_json_values = 2'000'000;
constexpr std::string_view between_tokens = " \t\n,:";

/// Gives the end of the string, bracket or bare word that begins at `start`.
std::size_t token_end(std::string_view text, std::size_t start) {
  if (std::string_view("[]{}").find(text[start]) != std::string_view::npos) return start + 1;
  if (text[start] != '"') return std::min(text.find_first_of(" \t\n,:[]{}\"", start), text.size());
  std::size_t end = start + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

/// Puts a zero of the same length in place of each number that only Python's JSON has.
std::string with_finite_numbers(std::string text) {
  for (std::size_t start = 0; (start = text.find_first_not_of(between_tokens, start)) != std::string::npos;) {
    const std::size_t size = token_end(text, start) - start;
    const std::string_view token = std::string_view(text).substr(start, size);
    if (token == "NaN" || token == "Infinity" || token == "-Infinity")
      text.replace(start, size, fmt::format("{:<{}}", 0, size));
    start += size;
  }
  return text;
}

/// Builds Nodes from the parser's events. The parser tells no positions, but it reports one event for each
/// token in order, so the builder follows it through the text.
class JsonBuilder final : public nlohmann::json::json_sax_t {
 public:
  // The parser skips a byte-order mark, which a file that was saved with two still has.
  explicit JsonBuilder(const TextFile& file)
      : file_(file), end_(file.text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

  Node root;
  Location fault_at;
  std::string fault;

  bool null() override {
    next_token();
    return add({.at = here()});
  }
  bool boolean(bool /*value*/) override { return add_as_written(); }
  bool number_integer(number_integer_t /*value*/) override { return add_as_written(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return add_as_written(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return add_as_written(); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool string(string_t& value) override {
    next_token();
    return add({.kind = Node::Kind::scalar, .text = value, .at = here()});
  }
  bool start_object(std::size_t /*size*/) override { return open(Node::Kind::map); }
  bool start_array(std::size_t /*size*/) override { return open(Node::Kind::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    next_token();
    Open& map = open_.back();
    if (name.size() > 200) reject(here(), "this key is over 200 characters long");
    if (const auto [first, is_new] = map.key_lines.emplace(name, line_); !is_new)
      reject(here(), fmt::format("the key '{}' is repeated (first on line {}); keep one", printable(name),
                                 first->second));
    map.key = name;
    map.key_at = here();
    return true;
  }

  bool parse_error(std::size_t letters_read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    move_to(std::clamp(letters_read, start_ + 1, file_.text.size() + 1) - 1);
    fault_at = here();
    // The library's message begins with its own name for the error and its own count of lines.
    const std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    fault = message.substr(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
    fault = fault.substr(0, std::min<std::size_t>(fault.find("; last read"), 200));
    const std::string_view rest = std::string_view(file_.text).substr(start_);
    if (rest.starts_with('/') || rest.starts_with('#')) fault = "JSON has no comments";
    if (rest.starts_with("```")) fault = "the Markdown fence around it must go";
    return false;
  }

 private:
  struct Open {
    Node node;
    /// The next value of a map stands under this key.
    std::string key;
    Location key_at;
    std::unordered_map<std::string, std::size_t> key_lines;
  };

  void move_to(std::size_t offset) {
    for (; start_ < offset; ++start_) {
      if (file_.text[start_] != '\n') continue;
      ++line_;
      line_start_ = start_ + 1;
    }
  }
  Location here() const { return file_.at(line_, start_ - line_start_ + 1); }

  void next_token() {
    move_to(std::min(file_.text.find_first_not_of(between_tokens, end_), file_.text.size() - 1));
    end_ = token_end(file_.text, start_);
  }

  bool add_as_written() {
    next_token();
    return add({.kind = Node::Kind::scalar, .text = file_.text.substr(start_, end_ - start_), .at = here()});
  }

  bool open(Node::Kind kind) {
    next_token();
    if (open_.size() > deepest_json)
      reject(here(), fmt::format("values are nested more than {} deep", deepest_json));
    open_.push_back({{.kind = kind, .at = here()}});
    return true;
  }

  bool close() {
    next_token();
    Node node = std::move(open_.back().node);
    open_.pop_back();
    return add(std::move(node));
  }

  bool add(Node node) {
    if (++values_ > most_json_values) reject(node.at, "the file has more than 2 million values");
    if (open_.empty()) {
      root = std::move(node);
      return true;
    }
    Open& parent = open_.back();
    node.key = parent.key;
    node.key_at = parent.key_at;
    if (node.is_list()) {
      for (Node& item : node.children) item.key = node.key;
    }
    parent.node.children.push_back(std::move(node));
    return true;
  }

  const TextFile& file_;
  std::vector<Open> open_;
  /// The latest token lies between these offsets.
  std::size_t start_ = 0;
  std::size_t end_;
  std::size_t line_ = 1;
  std::size_t line_start_ = 0;
  std::size_t values_ = 0;
};

}  // namespace

Node parse_json_file(const TextFile& file) {
  JsonBuilder builder(file);
  if (nlohmann::json::sax_parse(with_finite_numbers(file.text), &builder)) return std::move(builder.root);
  // Release 0.1 read JSON as YAML, and what it read must stay readable. YAML forbids tabs as indentation.
  std::string text = file.text;
  std::ranges::replace(text, '\t', ' ');
  try {
    return parse_yaml(text, file.name);
  } catch (const Error&) {
    reject(builder.fault_at,
           fmt::format("not valid JSON: {}; check brackets, quotes and commas", printable(builder.fault)));
  }
}

}  // namespace icsim
