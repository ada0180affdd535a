// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/step.hpp"

namespace icsim {

/// An ExpertPass models what the routed experts of one layer ask of the GPUs and the network, for one draw of
/// the routing. A *dispatch* takes tokens to their experts, and a *combine* brings the results back. A *row*
/// is a token at one of its experts. A rank with r rows on a active experts of w weights each has
///
///   arithmetic   2 w (r + min(r, 64 a))   since an expert's last tile, of up to 128 rows, is half empty
///   memory       a w, and each row's input and output
///
/// The `ideal` stack counts only 2 w r and a w. For example, 1,024 rows on 8 experts cost the arithmetic of
/// 1,536 rows. The model has no token limit for an expert, and no redundant experts. docs/experts.md has more
/// examples.
struct ExpertPass {
  Collective dispatch;
  /// This operator sorts the rows by expert and back, and applies their activation function.
  Compute permuting;
  Compute products;
  Collective combine;
  /// The fullest rank's rows have this size, which the GPUs that split its experts gather and reduce.
  Bytes rows;
};

ExpertPass expert_pass(const Step& step, const Platform& platform, Routing routing);

}  // namespace icsim
