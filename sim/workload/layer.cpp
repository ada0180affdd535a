#include "icsim/workload/layer.hpp"

#include <algorithm>

// docs/models.md gives the equations of this file, with an example.
namespace icsim {
namespace {

/// Gives min(tokens, most), where 0 stands for no limit.
double capped(std::size_t tokens, std::size_t most) {
  return static_cast<double>(most > 0 ? std::min(tokens, most) : tokens);
}

/// Gives the sum of min(t, most) for t from 1 to `tokens`.
double capped_sum(std::size_t tokens, std::size_t most) {
  const double seen = capped(tokens, most);
  return seen * (static_cast<double>(tokens) - (seen - 1) / 2);
}

/// Gives the sum of min(floor(t / stride), most) for t from 1 to `tokens`.
double strided_sum(std::size_t tokens, std::size_t stride, std::size_t most) {
  const std::size_t entries = tokens / stride;
  const std::size_t missing = stride - 1 - tokens % stride;
  return static_cast<double>(stride) * capped_sum(entries, most) -
         static_cast<double>(missing) * capped(entries, most);
}

/// An indexer chooses among the compressed entries if there are any, and otherwise among the tokens.
std::size_t stride_of(const Layer& layer) { return std::max<std::size_t>(1, layer.compression); }

/// Gives the entries that the last query of a sequence attends to, if it selects at most `selected`.
double entries_seen(const Layer& layer, std::size_t tokens, std::size_t selected) {
  const double recent = capped(tokens, layer.window);
  if (layer.compression > 0) return recent + capped(tokens / layer.compression, selected);
  return std::min(recent, capped(tokens, selected));
}

/// Gives the sum of `entries_seen` over all queries of the sequence.
double pairs_seen(const Layer& layer, std::size_t tokens, std::size_t selected) {
  if (layer.is_chunked) {
    const std::size_t chunks = tokens / layer.window;
    return static_cast<double>(chunks) * capped_sum(layer.window, 0) + capped_sum(tokens % layer.window, 0);
  }
  const double recent = capped_sum(tokens, layer.window);
  if (layer.compression > 0) return recent + strided_sum(tokens, layer.compression, selected);
  return std::min(recent, capped_sum(tokens, selected));
}

Layer::Mixing decode_mixing(const Layer& layer, std::size_t tokens) {
  const double seen = entries_seen(layer, tokens, layer.sparse.selected);
  const Flops index = layer.sparse.pair * (tokens / stride_of(layer));
  const double keys = layer.index_elements(tokens);
  return {.flops = layer.decode_pair * seen + index,
          .cache_elements = layer.kv_elements * seen + keys,
          .index_flops = index,
          .index_elements = keys};
}

Layer::Mixing prefill_mixing(const Layer& layer, std::size_t tokens) {
  // Selected entries are gathered from the cache, so a pair costs what it does in decode. Attending to all
  // entries under a mask is cheaper for a short sequence, and then that is done.
  const Flops masked = layer.prefill_pair * pairs_seen(layer, tokens, 0);
  const Flops gathered = layer.decode_pair * pairs_seen(layer, tokens, layer.sparse.selected);
  const bool gathers = layer.sparse.selected > 0 && gathered < masked;
  const Flops longest = gathers ? layer.decode_pair * entries_seen(layer, tokens, layer.sparse.selected)
                                : layer.prefill_pair * entries_seen(layer, tokens, 0);
  const Flops index = layer.sparse.pair * strided_sum(tokens, stride_of(layer), 0);
  const std::size_t written = tokens + (layer.compression > 0 ? tokens / layer.compression : 0);
  const double keys = layer.index_elements(tokens);
  return {.flops = (gathers ? gathered : masked) + index,
          .cache_elements = layer.kv_elements * static_cast<double>(written) + keys,
          .longest_query = longest / layer.heads,
          .index_flops = index,
          .index_elements = keys};
}

}  // namespace

Layer::Mixing Layer::mixing(std::size_t context, bool decodes) const {
  if (mixer == Mixer::none) return {};
  if (mixer != Mixer::linear)
    return decodes ? decode_mixing(*this, context + 1) : prefill_mixing(*this, context);
  if (decodes) return {.flops = state_update, .state = state_size * 2};
  return {.flops = state_update * context, .state = state_size, .longest_query = state_update / heads};
}

double Layer::cache_elements(std::size_t context) const {
  return kv_elements * entries_seen(*this, context, 0) + index_elements(context);
}

double Layer::index_elements(std::size_t context) const {
  const std::size_t entries = context / stride_of(*this);
  return sparse.key_elements * static_cast<double>(entries);
}

Bytes Layer::state() const { return state_size; }

}  // namespace icsim
