#pragma once

#include "icsim/platform/inventory.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/run_report.hpp"
#include "icsim/report/table.hpp"

// These functions put a sweep's conclusions into words, which are the same in every kind of report.
namespace icsim {

/// These are the times of the points that differ only in a seed.
struct SeedSpread {
  std::string label;
  std::size_t seeds = 0;
  Seconds least;
  Seconds median;
  Seconds most;
};
std::vector<SeedSpread> seed_spreads(const SweepResult& sweep);

/// A calibration measured this round trip on a series' type of link, which bounds its BDP from above.
struct MeasuredBound {
  Seconds round_trip;
  Bytes bdp;
};
std::optional<MeasuredBound> measured_bound(const BufferSeries& series);

std::vector<Finding> sweep_findings(const SweepResult& sweep);

/// A PointTable has a heading and a row for each point, formatted for people to read.
struct PointTable {
  std::vector<Row> rows;
  std::string alignment;
};
PointTable point_table(const SweepResult& sweep);

std::string describe_deviations(const BufferFigures& figures);
/// Gives the link that was held up longest, or null if none was.
const ChannelUse* most_stalled(const RunResult& run);
std::vector<DeviceClass> switch_classes(const Platform& platform);

}  // namespace icsim
