#include "icsim/program/timeline.hpp"

#include "support/check.hpp"

namespace icsim::test {
namespace {

Span span_of(Activity activity, double start, double end) {
  Span span{Seconds(start), Seconds(end)};
  span.split[activity] = span.end - span.start;
  return span;
}

TEST_CASE("a full track merges spans, and keeps its sums and its first stall exact") {
  SpanTrack track({64});
  for (int i = 0; i < 100'000; ++i) {
    track.add(span_of(Activity::wire, 5.0 * i, 5.0 * i + 3));
    if (i >= 50'000) track.add(span_of(Activity::stall, 5.0 * i + 3, 5.0 * i + 5));
  }
  const std::vector<Span> spans = track.take();
  CHECK(spans.size() <= 64);
  TimeSplit total;
  Seconds previous_end;
  for (const Span& span : spans) {
    if (total[Activity::stall] == Seconds() && span.split[Activity::stall] > Seconds()) {
      CHECK(span.start.value() == 250'003);
      CHECK(span.end.value() == 250'005);
    }
    CHECK(span.start >= previous_end);
    previous_end = span.end;
    total += span.split;
  }
  CHECK(total[Activity::wire].value() == 300'000);
  CHECK(total[Activity::stall].value() == 100'000);
}

}  // namespace
}  // namespace icsim::test
