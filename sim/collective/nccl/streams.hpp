// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/nccl/tuner.hpp"
#include "icsim/collective/stream_plan.hpp"

// These functions model NCCL's algorithms as *chains*, which are streams whose slices wait for each other. An
// NCCL channel is a thread block on each GPU that moves a share of the message. A *connection* carries one
// NCCL channel's data from one rank to another, and like connections between the same ranks are one stream. A
// *slice* is the part that a block sends at once.
//
// A stream *follows* the streams whose data it passes on, and may *lead* them by m slices of its own data.
// With the hop's delay d and a window of W slices, slice k starts at
//
//   start(k) = max(departure(k - 1),
//                  d + arrival of slice k - m of each stream followed,
//                  d + acknowledgement + the time at which slice k - W was consumed)
//
// For example, a ring all-gather of 256 MiB on 8 GPUs and 24 NCCL channels has parts of 1.40 MB. Each is two
// slices with the Simple protocol, so the seven steps make 14 slices, with m = 2 and W = 4.
//
// The model omits CollNet, SHARP in the network, NCCL's symmetric-memory kernels and user buffer
// registration. docs/stacks.md has the time of a slice.
namespace icsim::nccl {

/// Gathers the streams of a plan.
class ChainWriter {
 public:
  using Follows = std::vector<Chain::Edge>;

  ChainWriter(std::string_view algorithm, const Choice& choice);

  Kernel& kernel() { return kernel_; }
  /// Sets the kind of the streams that are added next. With LL and LL128, it also sets the size of the pieces
  /// that the receiver passes on.
  void set_kind(Chain::Kind kind);
  /// Adds a stream with this much payload plus the protocol's flags, and returns its number.
  std::uint32_t add(Message message, double payload, Follows follows = {});
  std::uint32_t size() const { return static_cast<std::uint32_t>(messages_.size()); }
  StreamPlan finish();

 private:
  StreamPlan plan_;
  Protocol protocol_;
  Kernel kernel_;
  Messages messages_;
};

/// Gives how many NCCL channels take way number `index`, when `channels` of them are dealt over `ways` rings
/// or trees.
inline double channels_on(std::size_t index, std::size_t ways, std::size_t channels) {
  return as_real(channels / ways + (index < channels % ways ? 1 : 0));
}

/// Gives the number of slices in which a thread block moves this many bytes, if none is larger than `most`.
inline std::int64_t slices_for(double bytes, double most) {
  return std::max<std::int64_t>(1, std::llround(std::ceil(bytes / most - 1e-9)));
}

/// This is a tree whose vertices are ranks. A vertex passes up the sum of what it has and what its children
/// send, and passes down what it gets from above.
struct RankTree {
  /// Each vertex comes after its parent. The root is its own parent.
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

/// Gives one of NCCL's two binary trees over the islands, as `which` selects. The rank on `rail` stands for
/// each island, and `places` receives each island's vertex.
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
