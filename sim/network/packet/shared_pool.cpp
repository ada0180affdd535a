#include "icsim/network/packet/shared_pool.hpp"

namespace icsim::packet {

void SharedPool::update(Lane& lane, Bytes change, bool wants) {
  Lane::Loan& loan = lane.loan();
  const auto uses = [&] { return loan.size > Bytes() || loan.is_wanted ? 1U : 0U; };
  users_ -= uses();
  loan = {loan.size + change, wants};
  users_ += uses();
  lent_ += change;
}

void SharedPool::collect(Picoseconds now) {
  for (; !returns_.empty() && returns_.top().arrives <= now; returns_.pop()) {
    const Return& back = returns_.top();
    update(*back.lane, Bytes() - back.credit, back.lane->loan().is_wanted);
    back.lane->note_holdup(back.holdup);
  }
}

bool SharedPool::can_lend(Lane& lane, Bytes credit, Picoseconds now) {
  collect(now);
  update(lane, {}, true);
  const Bytes held = lane.loan().size;
  return lent_ + credit <= size_ &&
         (alpha_ ? held.real() < (size_ - lent_).real() * *alpha_ : held * users_ < size_);
}

void SharedPool::send_back(Lane& lane, Bytes credit, Picoseconds arrives, const WaitCause& holdup) {
  returns_.push({arrives, &lane, credit, holdup});
  for (EventHandler* handler : waiting_) event_queue_.wake(*handler, arrives);
  waiting_.clear();
}

void SharedPool::wake_on_return(EventHandler& handler) {
  if (!returns_.empty()) event_queue_.wake(handler, returns_.top().arrives);
  if (std::ranges::find(waiting_, &handler) == waiting_.end()) waiting_.push_back(&handler);
}

}  // namespace icsim::packet
