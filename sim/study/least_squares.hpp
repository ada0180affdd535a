#pragma once

#include <functional>
#include <span>
#include <vector>

namespace icsim {

struct Unknown {
  double start = 0;
  double least = 0;
  double most = 1;
};

struct Estimate {
  double value = 0;
  /// This is one standard deviation. It is infinite if the residuals do not depend on the value.
  double deviation = 0;
};

/// A Residuals function must append the same number of residuals at each call.
using Residuals = std::function<void(std::span<const double> values, std::vector<double>& residuals)>;

/// Finds the values within their bounds that minimise the sum of squared residuals, by MINPACK's
/// Levenberg-Marquardt method. The method is local, so the result can depend on the start. MINPACK has no
/// bounds, so it moves a position x for each unknown, with
///
///   value = least + (most - least) / (1 + c exp(1 - x))
///
/// where c puts x = 1 at the start. The deviations assume independent residuals that scatter by at least
/// `least_noise`.
std::vector<Estimate> least_squares(const std::vector<Unknown>& unknowns, const Residuals& residuals,
                                    double least_noise = 0);

/// Gives a residual whose square grows only linearly beyond `scale`, so that outliers count for little. With
/// r the residual and s the scale, that square is 2 s^2 (hypot(1, r / s) - 1). So a residual of 10 s counts
/// 18 s^2 and not 100 s^2.
double softened(double residual, double scale);

}  // namespace icsim
