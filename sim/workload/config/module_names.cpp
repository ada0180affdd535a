#include "icsim/workload/config/module_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/core.h>
#include <fnmatch.h>

#include "icsim/core/text.hpp"

namespace icsim::config {
namespace {

constexpr std::size_t longest_pattern = 2000;

std::regex compile(const std::string& expression, const Location& at) {
  auto syntax = std::regex::ECMAScript | std::regex::nosubs;
#ifdef __GLIBCXX__
  // Without this, an expression like (.*)*x takes exponential time.
  syntax |= std::regex_constants::__polynomial;
#endif
  try {
    return std::regex(expression, syntax);
  } catch (const std::regex_error&) {
    reject(at, fmt::format("'{:.80}' is not a regular expression that icsim can read; simplify it",
                           printable(expression)));
  }
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool is_outside_language_model(std::string_view pattern) {
  return std::ranges::any_of(std::array{"vision", "visual", "audio", "projector", "mtp"},
                             [&](const char* part) { return pattern.find(part) != std::string_view::npos; });
}

}  // namespace

void ModulePatterns::add(const std::string& pattern, std::size_t value, const Location& at) {
  if (pattern.size() > longest_pattern) reject(at, "this name of a module is over 2,000 characters long");
  if (pattern.starts_with("re:")) {
    expressions_.emplace_back(compile(pattern.substr(3), at), value);
  } else if (pattern.find('*') != std::string::npos) {
    wildcards_.emplace_back(pattern, value);
    if (!pattern.ends_with('*')) wildcards_.emplace_back(pattern + ".*", value);
  } else {
    std::string_view run = pattern;
    if (run.starts_with('.')) run.remove_prefix(1);
    if (run.ends_with('.')) run.remove_suffix(1);
    if (run.ends_with(".weight")) run.remove_suffix(std::string_view(".weight").size());
    literals_.emplace(run, value);
  }
}

std::optional<std::size_t> ModulePatterns::match(const std::string& name) const {
  const auto end_of_part = [&](std::size_t from) { return std::min(name.find('.', from), name.size()); };
  for (std::size_t start = 0; start < name.size(); start = end_of_part(start) + 1) {
    for (std::size_t end = start; end < name.size();) {
      end = end_of_part(end + 1);
      const auto found = literals_.find(std::string_view(name).substr(start, end - start));
      if (found != literals_.end()) return found->second;
    }
  }
  for (const auto& [wildcard, value] : wildcards_) {
    if (fnmatch(wildcard.c_str(), name.c_str(), 0) == 0) return value;
  }
  for (const auto& [expression, value] : expressions_) {
    if (std::regex_search(name, expression, std::regex_constants::match_continuous)) return value;
  }
  return std::nullopt;
}

void ModuleNames::learn(const std::string& pattern) {
  if (is_outside_language_model(pattern)) return;
  std::string plain = pattern.substr(pattern.starts_with("re:") ? 3 : 0);
  std::erase_if(plain, [](char letter) { return letter == '\\' || letter == '^'; });
  for (auto start = plain.begin(); (start = std::find_if(start, plain.end(), is_in_word)) != plain.end();) {
    const auto end = std::find_if_not(start, plain.end(), is_in_word);
    words_.emplace(start, end);
    start = end;
  }
  const auto is_literal = [](std::string_view text) {
    return !text.starts_with('.') &&
           std::ranges::all_of(text, [](char letter) { return is_in_word(letter) || letter == '.'; });
  };
  if (is_literal(plain) && (plain == "head" || plain.ends_with(".lm_head"))) head_ = plain;
  for (const std::string_view list : {"layers.", ".h.", ".blocks."}) {
    const std::size_t at = plain.find(list);
    if (at != std::string::npos && is_literal(plain.substr(0, at)))
      ++stems_[plain.substr(0, at + list.size())];
  }
}

std::string ModuleNames::pick(std::initializer_list<std::string_view> names) const {
  return std::string(*std::find_if(names.begin(), names.end() - 1,
                                   [&](std::string_view name) { return words_.contains(name); }));
}

std::string ModuleNames::layer(std::size_t index) const {
  const auto commonest = std::ranges::max_element(stems_, {}, [](const auto& stem) { return stem.second; });
  return fmt::format("{}{}", commonest != stems_.end() ? commonest->first : "model.layers.", index);
}

std::string ModuleNames::head() const { return head_; }

}  // namespace icsim::config
