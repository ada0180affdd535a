// This header is internal: it may change in any release.
#pragma once

#include <unordered_map>

#include "icsim/trace/rank_trace.hpp"

// These functions read the names that PyTorch gives to kernels, operators and data types.
namespace icsim::trace {

/// Gives the kind of call that a name like "nccl:_all_gather_base" or "ncclKernel_AllReduce_RING" mentions.
CallKind call_named(std::string_view name);

enum class KernelKind : std::uint8_t { compute, nccl, peer };
/// Tells NCCL's and RCCL's kernels, and the kernels of other libraries that communicate, from compute.
KernelKind kernel_named(std::string_view name);

/// Gives the size of an element of a type like "long int" or "c10::BFloat16", or nothing for any other name.
std::optional<Bytes> element_size(std::string_view type);

/// A NameTable keeps each distinct name of a trace once.
class NameTable {
 public:
  Index place_of(const std::string& name);
  const std::string& operator[](Index place) const { return *names_[place]; }
  /// Gives the names as the timeline shows them: without their template arguments and parameters.
  std::vector<std::string> labels() const;

 private:
  std::unordered_map<std::string, Index> places_;
  std::vector<const std::string*> names_;
};

}  // namespace icsim::trace
