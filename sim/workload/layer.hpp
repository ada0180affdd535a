// This header is internal: it may change in any release.
#pragma once

#include <compare>
#include <cstddef>
#include <string>

#include "icsim/program/program.hpp"

namespace icsim {

/// What one layer of a model holds and does, before any layout cuts it. A layer is a *mixer*, which passes
/// information between tokens, and then a feed-forward block. Either may be missing. Weights, widths and
/// caches are counted in elements.
struct Layer {
  enum class Mixer { none, attention, latent, linear };

  /// What the mixer does for one sequence: for its next token in decode, and otherwise for all its tokens.
  struct Mixing {
    Flops flops;
    /// It reads so many elements of the KV cache in decode, and otherwise writes them.
    double cache_elements = 0;
    /// A linear mixer moves so many bytes of its state instead: it reads and writes all of it in decode, and
    /// otherwise writes it once.
    Bytes state;
    /// One head does this much for the query that sees the most keys.
    Flops longest_query;
    /// These parts of `flops` and `cache_elements` are the indexer's. TP cuts its work as it does the KV
    /// cache, and every GPU holds and reads all its keys.
    Flops index_flops;
    double index_elements = 0;
  };

  /// Sparse attention scores every entry of the cache with a small *indexer*, and attends only to the best.
  struct Sparse {
    /// A query attends to this many entries, or to all if it is 0.
    std::size_t selected = 0;
    /// The indexer caches a key of so many elements for each entry, and a query and a key cost it this much.
    /// Both are 0 in a layer that takes over the selection of an earlier one.
    double key_elements = 0;
    Flops pair;

    bool operator==(const Sparse&) const = default;
  };

  Mixer mixer = Mixer::attention;
  std::size_t heads = 0;
  /// TP can cut the KV cache into this many parts, and repeats them on further GPUs.
  std::size_t kv_parts = 1;
  /// TP cuts the projections into and out of the mixer by heads, and those of `kv_weights` as the KV cache.
  double query_weights = 0;
  double output_weights = 0;
  double kv_weights = 0;
  /// A token enters the mixer as a query and its part of the cache, and leaves it as a value.
  double query_width = 0;
  double kv_elements = 0;
  double value_width = 0;
  /// A query and a key cost this much over all heads, in decode and otherwise.
  Flops decode_pair;
  Flops prefill_pair;
  /// A query sees only this many tokens as they are, unless it is 0.
  std::size_t window = 0;
  bool has_qk_norm = false;

  /// These are of the dense feed-forward block, or beside routed experts of what every token passes.
  std::size_t feed_forward = 0;
  double feed_forward_weights = 0;
  bool has_experts = false;
  double norm_weights = 0;

  /// The window does not slide: a query sees only the earlier tokens of its own chunk of `window` tokens.
  bool is_chunked = false;
  /// Unless this is 0, every so many tokens also become one entry of the cache, which outlasts the window.
  std::size_t compression = 0;
  Sparse sparse;
  /// A linear mixer keeps a state of this size in place of a cache, and updates it at this cost a token.
  Bytes state_size;
  Flops state_update;

  Mixing mixing(std::size_t context, bool decodes) const;
  /// Gives the elements that a sequence of this length keeps in the KV cache.
  double cache_elements(std::size_t context) const;
  /// Gives the part of those that are the indexer's keys, which TP does not cut.
  double index_elements(std::size_t context) const;
  /// Gives the state that a linear mixer keeps for a sequence, which TP cuts by heads.
  Bytes state() const;

  bool operator==(const Layer&) const = default;
};

/// The precision in which some weights are stored, and that in which their products run. A checkpoint that
/// narrows only its weights widens them again for each product.
struct NumberFormat {
  Precision stored = Precision::bits16;
  Precision computed = Precision::bits16;
  /// The weights take this many times the bytes that `stored` alone gives, because of their scales and of
  /// matrices among them that have another precision. NVFP4 has 4.5 bits a weight, so its factor is 1.125.
  double size_factor = 1;

  bool operator==(const NumberFormat&) const = default;
};

/// How a checkpoint is quantised, by its own account.
struct Quantization {
  NumberFormat mixer;
  /// Shared experts count as a feed-forward block.
  NumberFormat feed_forward;
  NumberFormat experts;
  /// This is of the embedding and the output head.
  NumberFormat vocabulary;
  std::optional<Precision> kv_cache;
  /// Says the same for the summary, like "experts in nvfp4 and the rest in bf16, by hf_quant_config.json".
  std::string text;
};

}  // namespace icsim
