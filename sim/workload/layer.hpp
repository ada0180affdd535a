// This header is internal: it may change in any release.
#pragma once

#include <compare>
#include <cstddef>
#include <string>

#include "icsim/program/program.hpp"

namespace icsim {

/// A Layer models what one layer of a decoder holds and does, before a parallel layout divides it among GPUs.
/// A layer is a *mixer*, which passes information between tokens, and then a feed-forward block. Either may
/// be missing. Weights, widths and caches are counted in elements.
///
/// For plain attention over a context of n tokens, one sequence costs
///
///   decode    n x decode_pair FLOPs, and reads n x kv_elements
///   prefill   n (n + 1) / 2 x prefill_pair FLOPs, and writes n x kv_elements
///
/// For example, 32 heads of 128 elements cost 4 x 32 x 128 = 16,384 FLOPs for each pair of a query and a key,
/// so one decoded token at a context of 4,096 costs 67 MFLOP. A window, compression or sparse selection
/// lowers the number of pairs, and a linear mixer updates a state of fixed size instead. Sparse attention
/// omits the search for the best entries and the cost of scattered reads. docs/models.md has the other
/// equations.
struct Layer {
  enum class Mixer { none, attention, latent, linear };

  /// This is the mixer's work for one sequence: for its next token in decode, and otherwise for all its
  /// tokens.
  struct Mixing {
    Flops flops;
    /// The mixer reads this many elements of the KV cache in decode, and writes this many in the other
    /// phases.
    double cache_elements = 0;
    /// A linear mixer has no cache, and moves this many bytes of its state. It reads and writes the whole
    /// state in decode, and writes it once in the other phases.
    Bytes state;
    /// One head does this much arithmetic for the query that sees the most keys.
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
    /// The indexer caches a key of `key_elements` for each entry, and spends `pair` on each pair of a query
    /// and a key. Both are 0 in a layer that reuses the selection of an earlier layer.
    double key_elements = 0;
    Flops pair;

    bool operator==(const Sparse&) const = default;
  };

  Mixer mixer = Mixer::attention;
  std::size_t heads = 0;
  /// TP can cut the KV cache into this many parts, and repeats them on further GPUs.
  std::size_t kv_parts = 1;
  /// These are the weights of the projections into and out of the mixer. TP cuts the first two by heads, and
  /// cuts `kv_weights` as it does the KV cache.
  double query_weights = 0;
  double output_weights = 0;
  double kv_weights = 0;
  /// A token enters the mixer as a query and its part of the cache, and leaves it as a value.
  double query_width = 0;
  double kv_elements = 0;
  double value_width = 0;
  /// One pair of a query and a key costs this much over all heads, in decode and in the other phases.
  Flops decode_pair;
  Flops prefill_pair;
  /// A query sees only this many recent tokens uncompressed. The value 0 means that there is no window.
  std::size_t window = 0;
  bool has_qk_norm = false;

  /// These are the width and the weights of the dense feed-forward block. In a layer with routed experts,
  /// they describe the shared part that every token passes.
  std::size_t feed_forward = 0;
  double feed_forward_weights = 0;
  bool has_experts = false;
  double norm_weights = 0;

  /// If this is set, the window does not slide: a query sees only the earlier tokens of its own chunk of
  /// `window` tokens.
  bool is_chunked = false;
  /// Unless this is 0, each run of this many tokens also becomes one entry of the cache, which outlasts the
  /// window.
  std::size_t compression = 0;
  Sparse sparse;
  /// A linear mixer keeps a state of this size in place of a cache, and updates it at this cost a token.
  Bytes state_size;
  Flops state_update;

  Mixing mixing(std::size_t context, bool decodes) const;
  /// Gives the elements that a sequence of this length keeps in the KV cache.
  double cache_elements(std::size_t context) const;
  /// Gives the part of `cache_elements` that is the indexer's keys, which TP does not cut.
  double index_elements(std::size_t context) const;
  /// Gives the state that a linear mixer keeps for a sequence, which TP cuts by heads.
  Bytes state() const;

  bool operator==(const Layer&) const = default;
};

/// A NumberFormat gives the precision in which some weights are stored, and the one in which their products
/// run. The two differ in a checkpoint that quantises only its weights, which are widened again for each
/// product.
struct NumberFormat {
  Precision stored = Precision::bits16;
  Precision computed = Precision::bits16;
  /// The weights take this many times the bytes that `stored` alone gives, because of their scales and of
  /// matrices among them that have another precision. NVFP4 has 4.5 bits a weight, so its factor is 1.125.
  double size_factor = 1;

  bool operator==(const NumberFormat&) const = default;
};

/// This says how each part of a checkpoint is quantised, according to the checkpoint's own files.
struct Quantization {
  NumberFormat mixer;
  /// Shared experts count as a feed-forward block.
  NumberFormat feed_forward;
  NumberFormat experts;
  /// This is the format of the embedding and the output head.
  NumberFormat vocabulary;
  std::optional<Precision> kv_cache;
  /// This describes the formats for the summary, like "experts in nvfp4 and the rest in bf16, by
  /// hf_quant_config.json".
  std::string text;
};

}  // namespace icsim
