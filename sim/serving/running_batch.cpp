#include "icsim/serving/running_batch.hpp"

namespace icsim::serving {

void RunningBatch::add(const ServedModel& model, const Sequence& sequence, double kv) {
  const auto steps = static_cast<double>(sequence.output);
  Entry entry{sequence, steps_, added_++, model.decoding(sequence.cached), {}, kv};
  if (sequence.output > 1) {
    entry.work_growth.add(model.decoding(sequence.cached + sequence.output - 1), 1 / (steps - 1));
    entry.work_growth.add(entry.work, -1 / (steps - 1));
  }
  entry.kv_growth = (model.kv_share(sequence.cached + sequence.output) - kv) / steps;
  work_.add(entry.work);
  work_growth_.add(entry.work_growth);
  context_ += static_cast<double>(sequence.cached);
  kv_growth_ += entry.kv_growth;
  entries_.push_back(entry);
  std::ranges::push_heap(entries_, ends_later);
}

void RunningBatch::take_step() {
  ++steps_;
  work_.add(work_growth_);
  context_ += static_cast<double>(size());
}

RunningBatch::Entry RunningBatch::take_first_to_end() {
  std::ranges::pop_heap(entries_, ends_later);
  return take_last();
}

RunningBatch::Entry RunningBatch::take_youngest() {
  std::swap(*std::ranges::max_element(entries_, {}, &Entry::order), entries_.back());
  const Entry entry = take_last();
  std::ranges::make_heap(entries_, ends_later);
  return entry;
}

RunningBatch::Entry RunningBatch::take_last() {
  Entry entry = entries_.back();
  entries_.pop_back();
  const std::size_t taken = steps_ - entry.start;
  entry.sequence.cached += taken;
  entry.sequence.output -= taken;
  entry.sequence.has_first_token = entry.sequence.has_first_token || taken > 0;
  entry.kv += entry.kv_growth * static_cast<double>(taken);
  work_.add(entry.work, -1);
  work_.add(entry.work_growth, -static_cast<double>(taken));
  work_growth_.add(entry.work_growth, -1);
  context_ -= static_cast<double>(entry.sequence.cached);
  kv_growth_ -= entry.kv_growth;
  // An empty batch resets its sums, so that no rounding error outlasts the sequences.
  if (entries_.empty()) *this = {};
  return entry;
}

}  // namespace icsim::serving
