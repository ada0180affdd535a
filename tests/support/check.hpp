#pragma once

#include <functional>
#include <string>

#include <doctest/doctest.h>

#include "icsim/core/error.hpp"

namespace icsim::test {

/// Equal to `value` within a fraction of it. The default suits a reference given to six digits.
inline doctest::Approx near(double value, double fraction = 1e-5) {
  return doctest::Approx(value).epsilon(fraction).scale(1e-30);
}

/// Marks a test that repeats others' paths at length, and would take minutes under the sanitizers.
inline const doctest::test_suite is_long("long");

/// The message of the error that `action` must raise.
inline std::string error_of(const std::function<void()>& action, ExitStatus status = ExitStatus::bad_input) {
  try {
    action();
  } catch (const Error& error) {
    CHECK_MESSAGE(error.status() == status, std::string(error.what()));
    return error.what();
  }
  return "no error";
}

inline void check_contains(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(text.find(part) != std::string::npos, "no '", part, "' in: ", text.substr(0, 3000));
}

}  // namespace icsim::test
