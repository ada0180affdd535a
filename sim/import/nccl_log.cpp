#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/lists.hpp"
#include "icsim/import/curves.hpp"
#include "icsim/import/nccl_test.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

using Row = NcclTest::Row;

/// Gives the words of a line without NCCL's message. NCCL writes its messages into the middle of a row,
/// starting with "host:pid:thread [device]". The column that a message is glued to keeps its own letters and
/// the host's name.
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

/// Says whether the columns "time algbw busbw" start at word `i`, by checking that they agree with the size.
bool has_times_at(const Words& words, std::size_t i, Bytes size) {
  if (i + 2 >= words.size()) return false;
  const double microseconds = to_number(words[i]).value_or(0);
  const double algbw = to_number(words[i + 1]).value_or(-1);
  const double expected = size.real() / microseconds / 1000;
  return microseconds >= 1e-3 && microseconds <= 1e12 && algbw >= 0 &&
         to_number(words[i + 2]).value_or(-1) >= 0 && contains(words[i + 1], ".") &&
         algbw <= expected * 1.06 + 0.01 && algbw >= expected * 0.45 - 0.01;
}

/// Reads the columns that count wrong results, after the first run's times at `first`. Options add columns
/// between the two runs, and people cut some away.
void read_checks(const Words& words, std::size_t first, Row& row) {
  std::size_t second = first + 3;
  while (second < words.size() && !has_times_at(words, second, row.size)) ++second;
  const auto check_at = [&](std::size_t i) { return i < words.size() ? std::string_view(words[i]) : ""; };
  const bool is_cut_time =
      second == words.size() &&
      std::abs(to_number(check_at(first + 3)).value_or(0) / (row.time.value() * 1e6) - 1) < 0.3;
  const std::string_view out_of_place = second == first + 3 || is_cut_time ? "" : check_at(first + 3);
  const std::string_view in_place = check_at(second + 3);
  row.is_wrong = shows_wrong_results(out_of_place) || shows_wrong_results(in_place);
  if (to_number(out_of_place) && !in_place.empty()) row.checks_in_place = !in_place.starts_with("N/A");
}

bool read_times(const Words& words, Row& row) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!has_times_at(words, i, row.size)) continue;
    row.time = Seconds(to_number(words[i]).value_or(0) / 1e6);
    row.algbw = to_number(words[i + 1]).value_or(0);
    // The last figure of a file that was cut off may lack digits.
    const std::string& busbw = words[i + 2];
    row.busbw = busbw.size() > 3 && busbw.rfind('.') == busbw.size() - 3 ? to_number(busbw).value_or(0) : 0;
    row.has_root = row.has_root || (i > 0 && to_count(words[i - 1]));
    read_checks(words, i, row);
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
      if (row_ && read_times(words, *row_)) add_row(Row(*row_));
    }
    end_test();
    return std::move(tests_);
  }

 private:
  void add_row(const Row& row) {
    // A paste may lack the lines between two tests, but their sizes start again.
    if (!test_.rows.empty() && row.size > Bytes() && row.size < test_.rows.back().size && !test_.runs_apart) {
      NcclTest next = test_;
      next.rows.clear();
      next.known.notes.clear();
      row_.reset();
      end_test();
      test_ = std::move(next);
    }
    if (test_.rows.empty()) {
      test_.known.at = file_.at(row_line_);
      command_of_test_ = command_;
    }
    if (row.size > Bytes()) test_.rows.push_back(row);
    row_.reset();
  }

  NcclTest& latest_test() { return test_.rows.empty() && !tests_.empty() ? tests_.back() : test_; }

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
    test_.command = command_of_test_;
    tests_.push_back(std::exchange(test_, {}));
  }

  void read_rank(const Words& words) {
    const std::optional<std::size_t> number = to_count(word_after(words, "Rank"));
    const std::optional<std::size_t> device = to_count(word_after(words, "device"));
    if (!number || !device) return;
    const std::string_view host =
        word_after(words, "on").empty() ? word_after(words, "(node") : word_after(words, "on");
    test_.add_rank(*number, {to_count(word_after(words, "Group")).value_or(0), std::string(host), *device});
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
    if (const std::size_t grouped = line.find("agg iters:"); grouped != std::string::npos)
      test_.known.grouped = to_count(word_after(words_of(line.substr(grouped)), "iters:")).value_or(1);
    if (contains(line, "cputime"))
      reject(file_.at(line_),
             "this test printed the host's time to launch, and not the operation's; run it without -C");
    if (contains(line, "Out of bounds values") && contains(line, "FAILED"))
      latest_test().has_failed_checks = true;
    if (contains(line, " Test ") && (contains(line, " failure ") || contains(line, " timeout")))
      find_or_append(latest_test().known.notes,
                     "the program reported a failure, so sizes may be missing; see its last lines");
    command_.read(line);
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
  /// The forced algorithm and protocol hold from one test to the next.
  Curve forced_;
  CommandLine command_;
  /// The next test's command may come before this one is known to have ended.
  CommandLine command_of_test_;
  /// These are the algorithms that ran, as NCCL's tuning messages name them.
  std::set<std::string> algorithms_run_;
  /// This row has been started, and its times are still to come.
  std::optional<Row> row_;
  std::size_t row_line_ = 0;
};

}  // namespace

std::vector<NcclTest> read_nccl_log(const TextFile& file) { return LogReader(file).read(); }

}  // namespace icsim
