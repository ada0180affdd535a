#include "icsim/collective/schedule.hpp"

#include <algorithm>

namespace icsim {

Piece Piece::part(std::size_t index, std::size_t parts) const {
  const Bytes least = size / parts;
  const auto longer_parts = static_cast<std::size_t>((size - least * parts).value());
  return {offset + least * index + Bytes(1) * std::min(index, longer_parts),
          least + Bytes(index < longer_parts ? 1 : 0)};
}

}  // namespace icsim
