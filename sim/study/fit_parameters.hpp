#pragma once

#include <map>
#include <string>
#include <vector>

#include "icsim/platform/platform.hpp"
#include "icsim/program/calibration.hpp"
#include "icsim/study/least_squares.hpp"

namespace icsim {

/// A value of a platform that a calibration may change.
struct FitParameter {
  enum class Kind { rate, overhead, duplex_share, device_figure, collective_figure };

  Kind kind = Kind::rate;
  /// Its `before` is the platform's own.
  FittedValue value;
  double least = 0;
  double most = 1;
  /// A link type, or an index into figures_of.
  std::string link_type;
  std::size_t figure = 0;

  bool is_of_a_link() const { return kind <= Kind::duplex_share; }
};

/// The most basic come first, and are fitted first.
std::vector<FitParameter> parameters_of(const Platform& platform, const std::vector<Comparison>& comparisons);
/// The links between the GPUs' side and their CPUs.
std::vector<const Link*> host_links(const Platform& platform);

/// By parameter.
using Estimates = std::map<std::size_t, Estimate>;

/// Simulated curves, from which others' times follow by pricing.
struct Evidence {
  /// These are the parameters, under the name that release 0.1.0 gave them.
  const std::vector<FitParameter>& knobs;
  /// Before any parameter is turned.
  Costs costs;
  std::vector<Comparison> comparisons;
  /// What the curves were simulated with.
  Estimates simulated;
  bool leaves_points_out = false;

  /// Every fourth point of a curve is left out.
  static bool is_left_out(std::size_t point) { return point % 4 == 2; }
  /// The logarithm of predicted over measured, for each point in use.
  std::vector<double> errors(const Estimates& estimates) const;
  /// What the fit makes least.
  double cost(const Estimates& estimates) const;
  /// The names of the curves whose times depend on a parameter.
  std::vector<std::string> sources_of(std::size_t parameter, const Estimates& estimates) const;
};

/// Fits the parameters up to a kind that the evidence determines. A figure of the collectives, of which there
/// are many with like effects, must also lower the error by more than chance would.
Estimates fit_parameters(const Evidence& evidence, FitParameter::Kind last_kind);

// Release 0.1.0 had these names.
using Knob = FitParameter;
inline constexpr auto& knobs_of = parameters_of;
inline constexpr auto& fit_knobs = fit_parameters;

}  // namespace icsim
