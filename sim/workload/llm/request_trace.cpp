#include "icsim/workload/llm/request_trace.hpp"

#include <algorithm>
#include <ctime>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

struct Column {
  std::string heading;
  /// The key is "at", "context", "prompt" or "output". It is empty for a column that is not read.
  std::string key;
  /// If the heading names a unit, this is that unit in seconds.
  std::optional<double> unit;
};

/// The unit may be a word of its own, or end the last one, as in timestampMs.
std::optional<double> unit_of(const std::string& word) {
  static constexpr std::array<std::pair<std::string_view, double>, 10> endings{{{"ms", 1e-3},
                                                                                {"millis", 1e-3},
                                                                                {"milliseconds", 1e-3},
                                                                                {"us", 1e-6},
                                                                                {"µs", 1e-6},
                                                                                {"microseconds", 1e-6},
                                                                                {"ns", 1e-9},
                                                                                {"minutes", 60},
                                                                                {"min", 60},
                                                                                {"hours", 3600}}};
  if (word == "mins" || word == "h") return word == "h" ? 3600 : 60;
  const auto* const found =
      std::ranges::find_if(endings, [&](const auto& ending) { return word.ends_with(ending.first); });
  return found != endings.end() ? std::optional(found->second) : std::nullopt;
}

Column column_of(const std::string& heading) {
  // A heading takes the key of the first name here that it starts with. In Azure's traces, ContextTokens is
  // the prompt.
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 19> names{
      {{"at ", "at"},
       {"arriv", "at"},
       {"time to", ""},
       {"time per", ""},
       {"time", "at"},
       {"start", "at"},
       {"contexttokens", "prompt"},
       {"context", "context"},
       {"prompt", "prompt"},
       {"input", "prompt"},
       {"request tokens", "prompt"},
       {"prefill", "prompt"},
       {"isl ", "prompt"},
       {"output", "output"},
       {"generated", "output"},
       {"response tokens", "output"},
       {"decode", "output"},
       {"completion", "output"},
       {"osl ", "output"}}};
  std::string text = lower_case(heading);
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view("_()[]").find(letter) != std::string_view::npos; },
      ' ');
  std::vector<std::string> words = words_of(text);
  if (words.size() > 1 && words.front() == "num") words.erase(words.begin());
  text = fmt::format("{} ", fmt::join(words, " "));
  for (const auto& [name, key] : names) {
    if (text.starts_with(name) && !text.ends_with(" id ") && !text.ends_with(" text "))
      return {heading, std::string(key), key == "at" ? unit_of(words.back()) : std::nullopt};
  }
  return {heading};
}

/// A Moment is a time in two parts, because one double would round the fractions of a date's seconds.
struct Moment {
  double whole = 0;
  double fraction = 0;
};

/// Reads a date and time like 2025-03-01 09:00:00.25, with or without a T and a zone.
std::optional<Moment> read_date(const Node& cell) {
  std::tm parts{};
  const char* rest = strptime(cell.text.c_str(), "%Y-%m-%d", &parts);
  if (rest != nullptr && (*rest == ' ' || *rest == 'T')) rest = strptime(rest + 1, "%H:%M:%S", &parts);
  if (rest == nullptr || cell.text.find('-') != 4) return std::nullopt;
  std::string_view tail = rest;
  double fraction = 0;
  if (tail.starts_with('.') || tail.starts_with(',')) {
    const std::size_t end = std::min(tail.size(), tail.find_first_not_of("0123456789", 1));
    fraction = std::stod(fmt::format("0.{}0", tail.substr(1, end - 1)));
    tail = trimmed(tail.substr(end));
  }
  std::tm zone{};
  if (!tail.empty() && tail != "UTC" && strptime(tail.data(), "%z", &zone) != tail.data() + tail.size())
    return std::nullopt;
  return Moment{static_cast<double>(timegm(&parts) - zone.tm_gmtoff), fraction};
}

/// A TraceReader builds requests from the rows of a table, which it takes one by one.
class TraceReader {
 public:
  TraceReader(const TextFile& file, std::size_t context, std::size_t count)
      : file_(file), context_(context), count_(count), has_semicolons_(file.has(";")) {}

  /// Takes a row, and says whether more are wanted. Rows before the heading are left out.
  bool take(Node row) {
    if (columns_.empty()) {
      if (std::ranges::any_of(row.children,
                              [](const Node& cell) { return column_of(cell.text).key == "output"; }))
        take_heading(row);
      return true;
    }
    const auto is_total = [](const Node& cell) {
      const std::string word = cell.text.size() <= 12 ? lower_case(cell.text) : "";
      return word.starts_with("total") || word == "grand total" || word == "sum" || word == "average" ||
             word == "mean";
    };
    std::ranges::any_of(row.children, is_total) ? totals_.push_back(std::to_string(row.at.line))
                                                : take_request(row);
    return trace_.requests.size() < count_;
  }

  RequestTrace finish() {
    if (columns_.empty())
      reject(file_.at(),
             "found no heading with a column 'output'; expected columns like at_s, prompt and output");
    if (trace_.requests.empty()) reject(file_.at(), "there are no requests; add a row for each");
    if (!totals_.empty())
      remark(fmt::format("line {} sums up the others, and is not served", join_some(totals_, 4)));
    if (!failed_.empty())
      remark(fmt::format("{} with no output tokens had failed, and {} not served: line {}",
                         counted(failed_.size(), "request"), failed_.size() == 1 ? "is" : "are",
                         join_some(failed_, 4)));
    warn_of_unnamed_total();
    set_arrivals();
    return std::move(trace_);
  }

 private:
  void remark(const std::string& text) {
    trace_.remarks.push_back(fmt::format("{}: {}", printable(file_.name), text));
  }
  bool has_column(std::string_view key) const { return std::ranges::count(columns_, key, &Column::key) > 0; }

  void take_heading(const Node& row) {
    std::vector<std::string> unread;
    for (const Node& cell : row.children) {
      const Column column = column_of(cell.text);
      if (!column.key.empty() && has_column(column.key))
        reject(cell.at, fmt::format("two columns give '{}': '{}' and '{}'; rename one", column.key,
                                    printable(std::ranges::find(columns_, column.key, &Column::key)->heading),
                                    printable(cell.text)));
      if (column.key.empty()) unread.push_back(fmt::format("'{}'", printable(cell.text)));
      columns_.push_back(column);
    }
    // Azure's heading of the prompt may have been respelled, as in "Context Tokens".
    for (Column& column : columns_) {
      if (column.key == "context" && !has_column("prompt") && lower_case(column.heading).ends_with("tokens"))
        column.key = "prompt";
    }
    const auto has_heading = [&](std::string_view name) {
      return std::ranges::count(columns_, name, &Column::heading) > 0;
    };
    const bool is_vidurs = has_heading("num_prefill_tokens");
    if (!unread.empty() &&
        !((has_column("at") || is_vidurs) && (has_column("prompt") || has_column("context"))))
      reject(row.at,
             "some columns are not understood, and may be the arrival or the prompt; name those like at_s "
             "and prompt, or remove the others");
    if (!unread.empty())
      remark(fmt::format("nothing is read from {}{}", join_some(unread, 8),
                         has_heading("hash_ids") ? ", since prefix caching is not modelled" : ""));
    if (!has_heading("timestamp") || !has_heading("input_length")) return;
    std::ranges::find(columns_, "timestamp", &Column::heading)->unit = 1e-3;
    remark(
        "its timestamps are taken for milliseconds, as in Mooncake's traces; a name like timestamp_s gives "
        "another unit");
  }

  Moment read_moment(const Node& cell, std::optional<double> unit) {
    if (const std::optional<Moment> date = read_date(cell)) {
      has_dates_ = true;
      return *date;
    }
    if (cell.text.find_first_of(":/") != std::string::npos)
      reject(
          cell.at,
          fmt::format("at: '{}' is no time and no whole date; write it like 12.5 or 2025-03-01 09:00:00.25",
                      printable(cell.text)));
    const std::optional<NumberAndUnit> parts = split_number(cell.text);
    if (parts && parts->unit.empty() && parts->number >= 0) {
      if (!unit && parts->number > 1e11)
        reject(
            cell.at,
            "at: this is too large for seconds since 1970; give the unit in the heading, like timestamp_ms");
      return {parts->number * unit.value_or(1)};
    }
    return {read_time(cell).value()};
  }

  void take_request(Node& row) {
    if (row.children.size() > columns_.size())
      reject(row.children[columns_.size()].at,
             "this cell has no heading; name its column, or quote a text that has a comma");
    row.children.resize(columns_.size(), {.kind = Node::Kind::scalar, .at = row.at});
    ServedRequest request{.context = context_};
    Moment moment;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Node& cell = row.children[i];
      cell.key = columns_[i].key;
      if (cell.key.empty()) continue;
      if (cell.key == "at") {
        moment = read_moment(cell, columns_[i].unit);
        continue;
      }
      if (has_semicolons_) refuse_thousands_point(cell);
      (cell.key == "context"  ? request.context
       : cell.key == "prompt" ? request.prompt
                              : request.output) = read_whole_number(cell, 0, most_request_tokens);
    }
    if (request.output == 0) return failed_.push_back(std::to_string(row.at.line));
    if (trace_.requests.size() == most_requests)
      reject(row.at,
             "this is over the limit of 5 million requests; take the first with {file: NAME, count: N}");
    trace_.requests.push_back(request);
    moments_.push_back(moment);
  }

  void warn_of_unnamed_total() {
    const std::span others = std::span(trace_.requests).first(trace_.requests.size() - 1);
    ServedRequest sum{.output = 0};
    for (const ServedRequest& each : others)
      sum = {{}, 0, sum.prompt + each.prompt, sum.output + each.output};
    if (others.size() > 1 && sum.prompt == trace_.requests.back().prompt &&
        sum.output == trace_.requests.back().output)
      remark("the last request has the tokens of all the others together; remove it if it is a total");
  }

  /// Dates, and numbers that can only be times since 1970, count from the first request.
  void set_arrivals() {
    trace_.has_arrivals = has_column("at");
    const Moment first = std::ranges::min(
        moments_, {}, [](const Moment& each) { return std::pair(each.whole, each.fraction); });
    const Moment origin = has_dates_ || first.whole > max_simulated_time.value() / 2 ? first : Moment();
    for (std::size_t i = 0; i < moments_.size(); ++i)
      trace_.requests[i].at =
          Seconds(moments_[i].whole - origin.whole + (moments_[i].fraction - origin.fraction));
    std::ranges::stable_sort(trace_.requests, {}, &ServedRequest::at);
  }

  const TextFile& file_;
  std::size_t context_;
  std::size_t count_;
  bool has_semicolons_;
  std::vector<Column> columns_;
  RequestTrace trace_;
  std::vector<Moment> moments_;
  bool has_dates_ = false;
  /// These are the numbers of the lines that were left out, as totals or as failed requests.
  std::vector<std::string> totals_;
  std::vector<std::string> failed_;
};

/// The keys of all lines make the heading, so the lines are read twice.
void read_json_lines(const TextFile& file, TraceReader& reader) {
  using Json = nlohmann::ordered_json;
  const std::vector<std::string> lines = file.lines();
  const auto for_each_object = [&](const std::function<bool(const Json&, const Location&)>& visit) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (trimmed(lines[i]).empty()) continue;
      const Json object = Json::parse(lines[i], nullptr, false);
      if (!object.is_object())
        reject(
            file.at(i + 1),
            R"(this line is no JSON object; write one on each, like {"at_s": 0, "prompt": 100, "output": 10})");
      if (!visit(object, file.at(i + 1))) return;
    }
  };
  Node heading{.kind = Node::Kind::list, .at = file.at()};
  for_each_object([&](const Json& object, const Location& at) {
    for (const auto& field : object.items()) {
      if (std::ranges::count(heading.children, field.key(), &Node::text) == 0)
        heading.children.push_back({.kind = Node::Kind::scalar, .text = field.key(), .at = at});
    }
    return true;
  });
  reader.take(heading);
  for_each_object([&](const Json& object, const Location& at) {
    Node row{.kind = Node::Kind::list, .at = at};
    for (const Node& name : heading.children) {
      const auto value = object.find(name.text);
      const bool is_plain = value != object.end() && value->is_primitive();
      row.children.push_back({.kind = Node::Kind::scalar,
                              .text = !is_plain            ? ""
                                      : value->is_string() ? value->get<std::string>()
                                                           : value->dump(),
                              .at = at});
    }
    return reader.take(std::move(row));
  });
}

}  // namespace

RequestTrace read_request_trace(const TextFile& file, std::size_t context, std::size_t count) {
  TraceReader reader(file, context, count);
  const std::size_t first = file.text.find_first_not_of(" \t\n");
  if (first != std::string::npos && file.text[first] == '{') {
    read_json_lines(file, reader);
  } else {
    file.for_each_row([&](Node row) { return reader.take(std::move(row)); });
  }
  return reader.finish();
}

}  // namespace icsim
