// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/nccl/tuner.hpp"
#include "icsim/collective/stream_plan.hpp"

// NCCL's algorithms as chained streams. A *connection* carries one channel's data from one rank to another,
// and like connections between the same ranks are one stream. docs/stacks.md has the equations.
namespace icsim::nccl {

/// Gathers the streams of a plan.
class ChainWriter {
 public:
  using Follows = std::vector<Chain::Edge>;

  ChainWriter(std::string_view algorithm, const Choice& choice);

  Kernel& kernel() { return kernel_; }
  /// The streams that are added next are of this kind, which gets the protocol's own pieces.
  void set_kind(Chain::Kind kind);
  /// Adds a stream of so much payload, to which the protocol's flags are added, and returns its number.
  std::uint32_t add(Message message, double payload, Follows follows = {});
  std::uint32_t size() const { return static_cast<std::uint32_t>(messages_.size()); }
  StreamPlan finish();

 private:
  StreamPlan plan_;
  Protocol protocol_;
  Kernel kernel_;
  Messages messages_;
};

/// Gives how many of so many channels take the `index`th of `ways` in turn.
inline double channels_on(std::size_t index, std::size_t ways, std::size_t channels) {
  return as_real(channels / ways + (index < channels % ways ? 1 : 0));
}

/// Gives the slices in which a thread block moves so many bytes, if none is larger than `most`.
inline std::int64_t slices_for(double bytes, double most) {
  return std::max<std::int64_t>(1, std::llround(std::ceil(bytes / most - 1e-9)));
}

/// A tree whose vertices are ranks. A vertex passes up the sum of what it has and what its children send, and
/// passes down what it gets from above.
struct RankTree {
  /// Each vertex comes after its parent, and the root is its own.
  struct Vertex {
    std::size_t rank = 0;
    std::size_t parent = 0;
  };
  std::vector<Vertex> vertices;

  /// Hangs a vertex under another, and returns its place.
  std::size_t add(std::size_t rank, std::size_t parent);
  /// Adds the streams towards the root. `inputs` gives, by vertex, the streams that its own data comes from.
  /// Returns the streams that the root's sum is made from.
  ChainWriter::Follows write_up(double payload, std::vector<ChainWriter::Follows> inputs,
                                ChainWriter& writer) const;
  /// Adds the streams away from the root, and returns by vertex the streams that its data comes from.
  std::vector<ChainWriter::Follows> write_down(double payload, ChainWriter::Follows at_root,
                                               ChainWriter& writer) const;
};

/// Gives NCCL's two binary trees over the islands, with the rank on `rail` for each. `places` gets each
/// island's vertex.
RankTree island_tree(const Layout& layout, std::size_t which, std::size_t rail,
                     std::vector<std::size_t>& places);

StreamPlan ring_streams(const Request& request, const Choice& choice);
/// Plans a broadcast or a reduce, which is a ring cut open at the root.
StreamPlan pipeline_streams(const Request& request, const Choice& choice);
StreamPlan tree_streams(const Request& request, const Choice& choice);
StreamPlan nvls_streams(const Request& request, const Choice& choice);
StreamPlan pat_streams(const Request& request, const Choice& choice);
StreamPlan send_streams(const Request& request, bool samples_waves);

}  // namespace icsim::nccl
