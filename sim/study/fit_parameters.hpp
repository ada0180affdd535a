#pragma once

#include <map>
#include <string>
#include <vector>

#include "icsim/platform/platform.hpp"
#include "icsim/program/calibration.hpp"
#include "icsim/study/least_squares.hpp"

namespace icsim {

/// A FitParameter is a value of a platform that a calibration may change.
struct FitParameter {
  enum class Kind { rate, overhead, duplex_share, device_figure, collective_figure };

  Kind kind = Kind::rate;
  /// The member `before` of this holds the platform's own value.
  FittedValue value;
  double least = 0;
  double most = 1;
  /// A parameter of a link names its link type. Any other has an index into the result of `figures_of`.
  std::string link_type;
  std::size_t figure = 0;

  bool is_of_a_link() const { return kind <= Kind::duplex_share; }
};

/// Lists the parameters that a calibration may fit. The most basic come first, and are fitted first.
std::vector<FitParameter> parameters_of(const Platform& platform, const std::vector<Comparison>& comparisons);
/// Gives the links by which the CPUs reach the GPUs: the first link of each GPU's route from its host.
std::vector<const Link*> host_links(const Platform& platform);

/// The key is the index of a parameter.
using Estimates = std::map<std::size_t, Estimate>;

/// Evidence holds simulated curves beside their measurements. Their times under other values of the
/// parameters follow by `price`, with no further simulation. The error of a point is log(predicted /
/// measured), and a fit minimises the sum of the squared errors, in which those beyond 3 % count only in
/// proportion.
struct Evidence {
  /// These are the parameters, under the name that release 0.1.0 gave them.
  const std::vector<FitParameter>& knobs;
  /// These are the software's figures before any parameter is changed.
  Costs costs;
  std::vector<Comparison> comparisons;
  /// The curves were simulated with these values.
  Estimates simulated;
  bool leaves_points_out = false;

  /// Every fourth point of a curve is left out of a first fit, so that the reported error is that of unseen
  /// points.
  static bool is_left_out(std::size_t point) { return point % 4 == 2; }
  /// Gives the logarithm of predicted over measured time, for each point in use.
  std::vector<double> errors(const Estimates& estimates) const;
  /// Gives the quantity that the fit minimises.
  double cost(const Estimates& estimates) const;
  /// Gives the names of the curves whose times depend on a parameter.
  std::vector<std::string> sources_of(std::size_t parameter, const Estimates& estimates) const;
};

/// Fits those parameters, of the kinds up to `last_kind`, that the evidence determines. The collectives have
/// many figures with like effects, so one of those must also lower the error by more than chance would.
Estimates fit_parameters(const Evidence& evidence, FitParameter::Kind last_kind);

// Release 0.1.0 had these names.
using Knob = FitParameter;
inline constexpr auto& knobs_of = parameters_of;
inline constexpr auto& fit_knobs = fit_parameters;

}  // namespace icsim
