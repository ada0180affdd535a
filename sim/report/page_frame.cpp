#include "icsim/report/page_frame.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/yaml.hpp"

namespace icsim {

std::span<const EmbeddedFile> page_files();
std::span<const EmbeddedFile> chart_library_files();

namespace {

std::string_view page_file(std::string_view name) {
  const auto file = std::ranges::find(page_files(), name, &EmbeddedFile::path);
  ensure(file != page_files().end(), "the page's files are built in");
  return file->content;
}

/// Gives the JSON with every '<' escaped, so that no name can end the script element that holds it.
std::string inert(const Json& data) {
  std::string text;
  for (const char letter : dump(data)) text += letter == '<' ? "\\u003c" : std::string(1, letter);
  return text;
}

/// A trace of requests can have millions of lines, and its file's name says enough.
Node without_traces(Node node) {
  if (node.key == "requests" && node.is_map()) node.erase("text");
  for (Node& child : node.children) child = without_traces(std::move(child));
  return node;
}

}  // namespace

std::string frame_page(Json data, const Node& inputs, std::initializer_list<std::string_view> scripts) {
  data["inputs"] = to_yaml(without_traces(inputs), false);
  std::string code = fmt::format("{}\n{}", page_file("page.js"), page_file("charts.js"));
  for (const std::string_view script : scripts) code += page_file(script);
  return fmt::format(fmt::runtime(page_file("frame.html")), fmt::arg("style", page_file("style.css")),
                     fmt::arg("library", chart_library_files().front().content),
                     fmt::arg("data", inert(data)), fmt::arg("code", code));
}

}  // namespace icsim
