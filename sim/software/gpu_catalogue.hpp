// This header is internal: it may change in any release.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "icsim/software/software.hpp"

namespace icsim {

/// A GpuProduct is an entry of presets/gpus.yaml, which explains the keys.
struct GpuProduct {
  enum class Form { module, card, superchip };

  std::string key;
  std::vector<std::string> names;
  std::vector<std::size_t> device_ids;
  Form form = Form::module;
  /// This is the compute capability, such as 90 for 9.0. It is 0 for a GPU that is not NVIDIA's.
  std::size_t capability = 0;
  Generation generation = Generation::hopper;
  std::size_t pcie_generation = 0;
  std::size_t nvlinks = 0;
  Rate nvlink_rate;
  bool is_typical = false;
  Node platform;
  Node figures;
  std::vector<std::string> unchecked;

  /// Says whether the GPU borrows the software figures of the nearest data-centre GPU. The figures were
  /// measured only on those.
  bool borrows_software() const;
};

const std::vector<GpuProduct>& gpu_catalogue();

/// These find a GPU by its key or whole name, or by its PCI device id. They give null for an unknown GPU. A
/// MIG slice counts as the GPU that it is cut from.
const GpuProduct* product_named(std::string_view name);
const GpuProduct* product_with_id(std::size_t device_id);
/// Finds a GPU as `product_named` does. For an unknown variant, such as "H100 96GB", it gives the first GPU
/// of the same model.
const GpuProduct* product_like(std::string_view name);

}  // namespace icsim
