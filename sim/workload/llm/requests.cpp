#include "icsim/workload/llm/requests.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "icsim/core/random.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_requests = 5'000'000;
constexpr std::size_t most_tokens = 1 << 28;

/// A number, or the least and the most of an even spread.
struct Lengths {
  std::size_t least = 0;
  std::size_t most = 0;

  std::size_t draw(std::uint64_t random) const { return least + random % (most - least + 1); }
};

auto lengths_from(std::size_t least) {
  return [least](const Node& node) {
    if (node.is_list() && node.children.size() != 2)
      reject(node.at, node.key + ": give a number of tokens, or the least and the most, like [100, 2000]");
    const std::size_t first = read_whole_number(node.is_list() ? node.children[0] : node, least, most_tokens);
    return Lengths{first, node.is_list() ? read_whole_number(node.children[1], first, most_tokens) : first};
  };
}

Seconds read_arrival(const Node& node) {
  try {
    return read_time(node);
  } catch (const Error& error) {
    throw Error(error.status(),
                fmt::format("{}. Count from the first request; a CSV heading like at_s gives the unit",
                            error.what()));
  }
}

double read_arrival_rate(const Node& node) {
  const NumberAndUnit rate = split_number(node.scalar()).value_or(NumberAndUnit());
  const double seconds = rate.unit == "/min"                      ? 60
                         : rate.unit == "/h"                      ? 3600
                         : rate.unit.empty() || rate.unit == "/s" ? 1
                                                                  : 0;
  if (rate.number <= 0 || seconds == 0)
    reject(node.at, "rate: give requests above 0 for a second, a minute or an hour, like 20/s");
  return rate.number / seconds;
}

std::vector<ServedRequest> draw_requests(const Node& map, std::size_t context) {
  struct Arrivals {
    Lengths context;
    Lengths prompt;
    Lengths output;
    std::size_t count = 0;
    double rate = HUGE_VAL;
    std::size_t seed = 0;
  };
  using Keys = Schema<Arrivals>;
  static const Keys schema(
      "Poisson arrivals",
      {Keys::required({"count", "of requests", &Arrivals::count, whole_number(1, most_requests)}),
       {"rate", "like 20/s; all come at once unless given", &Arrivals::rate, read_arrival_rate},
       {"context", "tokens already cached: a number, or [least, most]", &Arrivals::context, lengths_from(0)},
       {"prompt", "tokens to prefill, likewise", &Arrivals::prompt, lengths_from(0)},
       Keys::required({"output", "tokens to generate, likewise", &Arrivals::output, lengths_from(1)}),
       {"seed", "of the draws", &Arrivals::seed, whole_number(0, std::size_t{1} << 50U)}});
  const Arrivals arrivals = schema.read(map, {{context, context}});
  std::vector<ServedRequest> requests;
  Seconds at;
  for (std::uint64_t i = 0; i < arrivals.count; ++i) {
    const auto random = [&](std::uint64_t purpose) { return scramble(arrivals.seed, 4 * i + purpose); };
    requests.push_back({at, arrivals.context.draw(random(0)), arrivals.prompt.draw(random(1)),
                        arrivals.output.draw(random(2))});
    at += Seconds(-std::log(to_share(random(3))) / arrivals.rate);
  }
  if (requests.back().at > max_simulated_time / 2)
    reject(map.location_of("rate"),
           "these requests come over more than 500,000 seconds; raise 'rate' or lower 'count'");
  return requests;
}

/// A column's key, and the unit that its heading gives.
std::pair<std::string, std::string> column_of(const std::string& heading) {
  // The first that the heading starts with. In Azure's traces, ContextTokens is the prompt.
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 10> names{
      {{"at ", "at"},
       {"arriv", "at"},
       {"time", "at"},
       {"start", "at"},
       {"contexttokens", "prompt"},
       {"context", "context"},
       {"prompt", "prompt"},
       {"input", "prompt"},
       {"output", "output"},
       {"generated", "output"}}};
  std::string text = lower_case(heading);
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view("_()[]").find(letter) != std::string_view::npos; },
      ' ');
  const std::vector<std::string> words = words_of(text);
  for (const auto& [name, key] : names) {
    if (!words.empty() && (words.front() + ' ').starts_with(name))
      return {std::string(key),
              key == "at" && words.size() > 1 && words.back().size() <= 3 && words.back().ends_with('s')
                  ? words.back()
                  : ""};
  }
  return {};
}

}  // namespace

Node parse_request_table(const TextFile& file) {
  Node table = file.as_csv();
  const auto heading = std::ranges::find_if(table.children, [](const Node& row) {
    return std::ranges::any_of(row.children,
                               [](const Node& cell) { return column_of(cell.text).first == "output"; });
  });
  if (heading == table.children.end())
    reject(file.at(),
           "found no heading with a column 'output'; expected columns like at_s, prompt and output");
  std::vector<std::pair<std::string, std::string>> columns;
  for (const Node& cell : heading->children) {
    const auto column = column_of(cell.text);
    if (!column.first.empty() &&
        std::ranges::count(columns, column.first, &std::pair<std::string, std::string>::first) > 0)
      reject(cell.at, fmt::format("two columns give '{}'; rename one", column.first));
    columns.push_back(column);
  }
  const auto has_column = [&](std::string_view key) {
    return std::ranges::count(columns, key, &std::pair<std::string, std::string>::first) > 0;
  };
  if (has_column("") && !(has_column("at") && (has_column("prompt") || has_column("context"))))
    reject(heading->at,
           "some columns are not understood, and may be the arrival or the prompt; name those like at_s and "
           "prompt, or remove the others");
  table.children.erase(table.children.begin(), heading + 1);
  for (Node& row : table.children) {
    row.kind = Node::Kind::map;
    row.children.resize(columns.size(), {.kind = Node::Kind::scalar, .at = row.at});
    for (std::size_t i = 0; i < columns.size(); ++i) {
      Node& cell = row.children[i];
      cell.key = columns[i].first;
      if (split_number(cell.text).value_or(NumberAndUnit{0, "?"}).unit.empty())
        cell.text += columns[i].second;
    }
    std::erase_if(row.children, [](const Node& cell) { return cell.key.empty(); });
  }
  return table;
}

std::vector<ServedRequest> read_requests(const Node& node, std::size_t context) {
  if (node.is_map()) return draw_requests(node, context);
  using Keys = Schema<ServedRequest>;
  static const Keys schema(
      "a request",
      {{"at", "when it arrives", &ServedRequest::at, read_arrival},
       {"context", "tokens already cached", &ServedRequest::context, whole_number(0, most_tokens)},
       {"prompt", "tokens to prefill", &ServedRequest::prompt, whole_number(0, most_tokens)},
       Keys::required(
           {"output", "tokens to generate", &ServedRequest::output, whole_number(1, most_tokens)})});
  if (node.items().empty())
    reject(node.at, "there are no requests; add one like {at: 0s, prompt: 1000, output: 100}");
  std::vector<ServedRequest> requests;
  for (const Node& map : node.children) requests.push_back(schema.read(map, {.context = context}));
  std::ranges::stable_sort(requests, {}, &ServedRequest::at);
  return requests;
}

}  // namespace icsim
