// This header is internal: it may change in any release.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace icsim {

/// An HcaFilter models how NCCL picks NICs by the variable NCCL_IB_HCA. The value lists prefixes of names.
/// After "=" they are whole names, and after "^" they are the NICs to leave out. For example, "^=mlx5_1"
/// leaves out mlx5_1 but not mlx5_10. The model ignores the port after a colon.
struct HcaFilter {
  explicit HcaFilter(std::string_view text);

  /// Says whether NCCL would use a NIC that has any of these names.
  bool takes(const std::vector<std::string>& names) const;

  bool excludes = false;
  bool is_exact = false;
  std::vector<std::string> entries;
};

}  // namespace icsim
