#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "icsim/program/program.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// One test's measured times by size. What its file does not say is left empty or 0.
struct Curve {
  struct Point {
    Bytes size;
    Seconds time;
  };

  std::string name;
  Location at;
  std::optional<Op> op;
  std::size_t ranks = 0;
  std::size_t nodes = 0;
  std::optional<Launch> launch;
  std::optional<Stack> stack;
  /// Forced.
  std::string algorithm;
  std::optional<Protocol> protocol;
  /// Its product name.
  std::string gpu;
  std::vector<Point> points;
  /// What was assumed or left out in reading it.
  std::vector<std::string> notes;
  /// Signs of trouble in the log itself.
  std::vector<std::string> symptoms;
};

/// Of relative errors, whatever their signs.
struct ErrorSummary {
  std::size_t points = 0;
  double median = 0;
  double p90 = 0;
  double worst = 0;
  /// The median with signs: above 0 if the model is slow.
  double bias = 0;

  static ErrorSummary of(std::vector<double> errors);
};

/// Interpolates between the two nearest values; 0 if there are none.
double quantile(std::vector<double> values, double share);

struct SizeBand {
  std::string_view name;
  Bytes from;
  Bytes below;

  bool holds(Bytes size) const { return size >= from && size < below; }
};
inline constexpr std::array<SizeBand, 4> size_bands{{{"below 1 KiB", Bytes(0), Bytes(1000)},
                                                     {"1 to 512 KiB", Bytes(1000), Bytes(1'000'000)},
                                                     {"1 to 16 MiB", Bytes(1'000'000), Bytes(32'000'000)},
                                                     {"from 32 MiB", Bytes(32'000'000), max_size}}};
inline constexpr SizeBand all_sizes{"all", Bytes(0), max_size};

/// A curve beside what the model says.
struct Comparison {
  enum class Verdict { agrees, differs, sick };
  static constexpr std::array<std::string_view, 3> verdict_names{"agrees", "differs", "sick"};
  struct Prediction {
    Seconds time;
    CollectiveResult how;
  };

  Curve curve;
  /// By point.
  std::vector<Prediction> predictions;
  Verdict verdict = Verdict::agrees;
  std::vector<std::string> findings;

  double error(std::size_t point) const { return predictions[point].time / curve.points[point].time - 1; }
};

ErrorSummary errors_in(std::span<const Comparison> comparisons, const SizeBand& band = all_sizes);

struct Validation {
  std::string platform;
  Fidelity fidelity = Fidelity::packet;
  std::vector<Comparison> comparisons;
};

}  // namespace icsim
