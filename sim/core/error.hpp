#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace icsim {

/// A Location is a place in the user's input. Line 0 stands for a whole file or a command-line argument.
struct Location {
  std::shared_ptr<const std::string> source;
  int line = 0;
  int column = 0;

  static Location of(std::string source) { return {std::make_shared<const std::string>(std::move(source))}; }
};

std::string to_text(const Location& location);

enum class ExitStatus { done = 0, failed = 1, bad_input = 2, cannot_finish = 3 };

/// An Error is a failure whose message is meant for the user.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// The message of a run that overflows a buffer begins with these words.
inline constexpr std::string_view overflow_words = "buffer overflow";

/// Throws an Error for bad input. The message should say what is wrong and how to fix it.
[[noreturn]] void reject(const Location& where, std::string_view message);

/// Stops at a broken invariant, because every figure after it would be wrong.
[[noreturn]] void fail_invariant(std::string_view invariant);
inline void ensure(bool holds, std::string_view invariant) {
  if (!holds) fail_invariant(invariant);
}

/// Gives the end of a message about an unknown word. It suggests the nearest valid word, or lists the choices
/// if none is near.
std::string suggest(std::string_view word, const std::vector<std::string>& valid);

}  // namespace icsim
