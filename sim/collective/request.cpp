#include "icsim/collective/request.hpp"

#include <algorithm>

namespace icsim {

Piece Request::block(std::size_t from, std::size_t to) const {
  if (const auto& totals = collective.matrix_totals) {
    const std::size_t cell = from * ranks() + to;
    const Bytes before = cell > 0 ? (*totals)[cell - 1] : Bytes();
    return {before, (*totals)[cell] - before};
  }
  const Piece own{collective.size * from, collective.size};
  return op() == Op::send_recv ? own : own.part(to, ranks());
}

std::size_t Request::chunks(Bytes size, std::size_t depth) const {
  if (collective.chunks > 0) return collective.chunks;
  if (depth <= 1 || size == Bytes()) return 1;
  const double most = std::min(1024.0, std::ceil(size.real() / 4096));
  const double best = std::sqrt(static_cast<double>(depth - 1) * ((size / layout.rate) / layout.alpha));
  return static_cast<std::size_t>(std::clamp(std::round(best), 1.0, most));
}

}  // namespace icsim
