#include "icsim/workload/layer.hpp"

#include <algorithm>

namespace icsim {
namespace {

double seen_of(const Layer& layer, std::size_t tokens) {
  return static_cast<double>(layer.window > 0 ? std::min(tokens, layer.window) : tokens);
}

}  // namespace

Layer::Mixing Layer::mixing(std::size_t context, bool decodes) const {
  if (decodes) return {decode_pair * seen_of(*this, context + 1), cache_elements(context + 1)};
  const auto tokens = static_cast<double>(context);
  const double seen = seen_of(*this, context);
  return {prefill_pair * (seen * (tokens - (seen - 1) / 2)), kv_elements * tokens, Bytes(),
          prefill_pair * (seen / static_cast<double>(heads))};
}

double Layer::cache_elements(std::size_t context) const { return kv_elements * seen_of(*this, context); }

Bytes Layer::state() const { return {}; }

}  // namespace icsim
