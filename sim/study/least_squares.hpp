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
  /// One standard deviation; infinite if the residuals do not depend on it.
  double deviation = 0;
};

/// Appends the same number of residuals at each call.
using Residuals = std::function<void(std::span<const double> values, std::vector<double>& residuals)>;

/// The values within their bounds that make the sum of squared residuals least, by MINPACK's
/// Levenberg-Marquardt method. Deviations take the residuals to scatter by `least_noise` at least.
std::vector<Estimate> least_squares(const std::vector<Unknown>& unknowns, const Residuals& residuals,
                                    double least_noise = 0);

/// A residual whose square grows only in proportion beyond `scale`, so that outliers count for little.
double softened(double residual, double scale);

}  // namespace icsim
