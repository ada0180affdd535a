#include "icsim/study/least_squares.hpp"

#include <cmath>

#include "support/check.hpp"

namespace icsim::test {
namespace {

TEST_CASE(
    "least squares gives a mean with its standard error, keeps its bounds, and knows what it cannot tell") {
  const std::vector<Estimate> found =
      least_squares({{1, 0, 100}, {1, 0, 2}, {5, 0, 10}},
                    [](std::span<const double> values, std::vector<double>& residuals) {
                      for (int i = 0; i < 100; ++i) residuals.push_back(values[0] - (i % 2 == 0 ? 6 : 8));
                      residuals.push_back(0.1 * (values[1] - 3));
                    });
  CHECK(found[0].value == near(7, 1e-3));
  CHECK(found[0].deviation == near(0.1, 0.02));
  CHECK(found[1].value == near(2, 0.01));
  CHECK(found[2].value == near(5));
  CHECK(std::isinf(found[2].deviation));
}

}  // namespace

}  // namespace icsim::test
