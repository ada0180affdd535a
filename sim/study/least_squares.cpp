#include "icsim/study/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <cminpack.h>

namespace icsim {
namespace {

/// MINPACK has no bounds, so it moves a *position* that a logistic curve maps between an unknown's bounds.
/// MINPACK also scales its first step and its differences by the position, which therefore starts at 1.
struct Problem {
  const std::vector<Unknown>& unknowns;
  const Residuals& residuals;
  std::vector<double> values;
  std::vector<double> found;

  double share(std::size_t i, double position) const {
    const Unknown& unknown = unknowns[i];
    const double first =
        std::clamp((unknown.start - unknown.least) / (unknown.most - unknown.least), 1e-5, 0.995);
    return 1 / (1 + (1 - first) / first * std::exp(1 - position));
  }

  void evaluate(const double* positions) {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = std::lerp(unknowns[i].least, unknowns[i].most, share(i, positions[i]));
    found.clear();
    residuals(values, found);
    found.resize(std::max(found.size(), values.size()));
  }
};

int call(void* data, int /*residuals*/, int /*unknowns*/, const double* positions, double* residuals,
         int /*purpose*/) {
  Problem& problem = *static_cast<Problem*>(data);
  problem.evaluate(positions);
  std::ranges::copy(problem.found, residuals);
  return 0;
}

}  // namespace

double softened(double residual, double scale) {
  return std::copysign(scale * std::sqrt(2 * (std::hypot(1, residual / scale) - 1)), residual);
}

std::vector<Estimate> least_squares(const std::vector<Unknown>& unknowns, const Residuals& residuals,
                                    double least_noise) {
  const std::size_t count = unknowns.size();
  if (count == 0) return {};
  Problem problem{unknowns, residuals, std::vector<double>(count)};
  std::vector<double> positions(count, 1);
  problem.evaluate(positions.data());
  const std::size_t rows = problem.found.size();

  const auto m = static_cast<int>(rows);
  const auto n = static_cast<int>(count);
  std::vector<double> last(rows);
  std::vector<double> jacobian(rows * count);
  std::vector<double> scales(count, 1);
  std::vector<double> work(4 * count + rows);
  std::vector<int> pivots(count);
  int calls = 0;
  lmdif(call, &problem, m, n, positions.data(), last.data(), 1e-7, 1e-7, 0, 200 * (n + 1), 1e-10,
        scales.data(), 2, 0.3, 0, &calls, jacobian.data(), m, pivots.data(), work.data(), &work[count],
        &work[2 * count], &work[3 * count], &work[4 * count]);
  covar(n, jacobian.data(), m, pivots.data(), 1e-7, work.data());
  problem.evaluate(positions.data());

  const double variance =
      std::max(least_noise * least_noise, std::inner_product(last.begin(), last.end(), last.begin(), 0.0) /
                                              static_cast<double>(std::max<std::size_t>(1, rows - count)));
  std::vector<Estimate> estimates;
  for (std::size_t i = 0; i < count; ++i) {
    const double share = problem.share(i, positions[i]);
    const double slope = (unknowns[i].most - unknowns[i].least) * share * (1 - share);
    const double spread = jacobian[i * rows + i];
    estimates.push_back({problem.values[i], spread > 0 ? slope * std::sqrt(spread * variance)
                                                       : std::numeric_limits<double>::infinity()});
  }
  return estimates;
}

}  // namespace icsim
