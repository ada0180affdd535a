#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "icsim/import/curves.hpp"
#include "icsim/import/nccl_test.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

using Row = NcclTest::Row;

/// NCCL writes its messages into the middle of a row, starting with "host:pid:thread [device]". The column
/// that they are glued to keeps its letters, and the host's.
Words without_message(const std::string& line) {
  const std::size_t message = std::min(line.find(" NCCL INFO"), line.find(" NCCL WARN"));
  std::string own = line.substr(0, message);
  // A launcher's tag may touch the first column.
  if (const std::size_t tag = own.find(">:"); tag != std::string::npos) own.erase(0, tag + 2);
  Words words = words_of(own);
  if (message != std::string::npos && !words.empty()) words.pop_back();
  return words;
}

/// Reads "size count type [redop] [root]" wherever it starts, and leaves the words after the type.
std::optional<Row> read_row_start(Words& words) {
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    const std::optional<std::size_t> size = to_count(words[i]);
    const std::optional<std::size_t> elements = to_count(words[i + 1]);
    if (!size || !elements || element_bytes(words[i + 2]) == 0) continue;
    Row row{Bytes(static_cast<std::int64_t>(*size)), *elements, element_bytes(words[i + 2])};
    words.erase(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(i) + 3);
    for (const std::string_view name : {"sum", "prod", "max", "min", "avg", "mulsum"})
      row.reduces = row.reduces || (!words.empty() && words.front().starts_with(name));
    return row;
  }
  return std::nullopt;
}

/// Finds "time algbw busbw" by their agreeing with the size, whatever columns are around them.
bool read_times(const Words& words, Row& row) {
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    const double microseconds = to_number(words[i]).value_or(0);
    const double algbw = to_number(words[i + 1]).value_or(-1);
    const double busbw = to_number(words[i + 2]).value_or(-1);
    const double expected = row.size.real() / microseconds / 1000;
    if (microseconds < 1e-3 || microseconds > 1e12 || algbw < 0 || busbw < 0 ||
        !contains(words[i + 1], ".") || algbw > expected * 1.06 + 0.01 || algbw < expected * 0.45 - 0.01)
      continue;
    row.time = Seconds(microseconds / 1e6);
    row.algbw = algbw;
    // The last figure of a file that was cut off may lack digits.
    row.busbw = words[i + 2].size() > 3 && words[i + 2].rfind('.') == words[i + 2].size() - 3 ? busbw : 0;
    row.has_root = row.has_root || (i > 0 && to_count(words[i - 1]));
    const auto check = [&](std::size_t column) {
      return i + column < words.size() ? std::string_view(words[i + column]) : "";
    };
    row.is_wrong = to_count(check(3)).value_or(0) > 0;
    if (to_number(check(3)) && !check(7).empty()) row.checks_in_place = !check(7).starts_with("N/A");
    return true;
  }
  return false;
}

class LogReader {
 public:
  explicit LogReader(const TextFile& file) : file_(file) {}

  std::vector<NcclTest> read() {
    for (const std::string& line : file_.lines()) {
      ++line_;
      if (const std::size_t chosen = line.find(" Bytes -> Algo "); chosen != std::string::npos)
        algorithms_run_.emplace(word_after(words_of(line.substr(chosen)), "Algo"));
      Words words = without_message(line);
      if (std::optional<Row> row = read_row_start(words)) {
        give_up_row();
        row_ = row;
        row_line_ = line_;
        row_->has_root = contains(line, "NCCL INFO") && !words.empty() &&
                         std::isdigit(static_cast<unsigned char>(words.back().front())) != 0;
      } else {
        read_surroundings(line, words);
      }
      if (row_ && read_times(words, *row_)) add_row(*row_);
    }
    end_test();
    return std::move(tests_);
  }

 private:
  void add_row(const Row& row) {
    if (test_.rows.empty()) test_.known.at = file_.at(row_line_);
    if (row.size > Bytes()) test_.rows.push_back(row);
    row_.reset();
  }

  void give_up_row() {
    if (row_ && row_->size > Bytes())
      test_.known.notes.push_back(
          fmt::format("line {} has no time that fits its size, and is left out", row_line_));
    row_.reset();
  }

  void end_test() {
    give_up_row();
    if (test_.rows.empty()) return;
    test_.known.algorithm = forced_.algorithm;
    test_.known.protocol = forced_.protocol;
    if (forced_.algorithm.empty() && algorithms_run_.size() == 1)
      read_forced_choices("ALGO=" + *algorithms_run_.begin(), test_.known);
    algorithms_run_.clear();
    tests_.push_back(std::exchange(test_, {}));
  }

  void read_rank(const Words& words) {
    const std::optional<std::size_t> number = to_count(word_after(words, "Rank"));
    const std::optional<std::size_t> device = to_count(word_after(words, "device"));
    if (!number || !device) return;
    const std::string_view host =
        word_after(words, "on").empty() ? word_after(words, "(node") : word_after(words, "on");
    test_.ranks[*number] = {to_count(word_after(words, "Group")).value_or(0), std::string(host), *device};
    const auto bus = std::find_if(std::ranges::find(words, "device"), words.end(),
                                  [](const std::string& word) { return word.ends_with(']'); });
    if (bus != words.end()) test_.known.gpu = joined({bus + 1, std::find(bus, words.end(), "(node")});
  }

  void read_surroundings(const std::string& line, const Words& words) {
    Curve forced = forced_;
    read_forced_choices(line, forced);
    const std::optional<std::size_t> threads = to_count(word_after(words, "nThread"));
    const bool starts_test = threads || contains(line, "test starting") || contains(line, "(elements)");
    if (starts_test || forced.algorithm != forced_.algorithm || forced.protocol != forced_.protocol)
      end_test();
    forced_ = std::move(forced);

    if (threads)
      test_.set_launch(*threads, to_count(word_after(words, "nGpus")).value_or(1),
                       to_count(word_after(words, "graph:")).value_or(0) > 0);
    read_rank(words);
    if (contains(line, "Using network Socket") && test_.known.symptoms.empty())
      test_.known.symptoms.emplace_back("NCCL fell back to TCP sockets");
    const auto program = std::ranges::find_if(words, [](const std::string& word) {
      return word.ends_with("_perf") || word.ends_with("_perf_mpi");
    });
    const bool is_of_last_test = contains(line, "test concluded") && test_.rows.empty() && !tests_.empty();
    if (program != words.end())
      (is_of_last_test ? tests_.back() : test_).program = program->substr(program->rfind('/') + 1);
    if (contains(line, "Avg bus bandwidth")) end_test();
  }

  const TextFile& file_;
  std::size_t line_ = 0;
  std::vector<NcclTest> tests_;
  NcclTest test_;
  /// Holds from one test to the next.
  Curve forced_;
  /// As NCCL's tuning messages name them.
  std::set<std::string> algorithms_run_;
  /// Waits for its times.
  std::optional<Row> row_;
  std::size_t row_line_ = 0;
};

}  // namespace

std::vector<NcclTest> read_nccl_log(const TextFile& file) { return LogReader(file).read(); }

}  // namespace icsim
