#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/fabrics.hpp"

namespace icsim {
namespace {

constexpr std::size_t max_dimensions = 6;

/// Gives the shape that is as near to a cube as the factors of `gpus` allow, with its longest side first.
std::vector<std::size_t> evenest_shape(std::size_t gpus, std::size_t dimensions) {
  std::vector<std::size_t> shape;
  for (std::size_t left = dimensions; left > 0; --left) {
    auto side =
        static_cast<std::size_t>(std::pow(static_cast<double>(gpus), 1 / static_cast<double>(left)) + 1e-9);
    while (gpus % side != 0) --side;
    shape.push_back(side);
    gpus /= side;
  }
  std::ranges::sort(shape, std::greater());
  return shape;
}

std::vector<std::size_t> read_shape(const Node& list) {
  if (list.items().empty() || list.children.size() > max_dimensions)
    reject(list.at, "a shape has 1 to 6 sides, like [4, 4, 4]");
  std::vector<std::size_t> shape;
  for (const Node& side : list.children) shape.push_back(read_whole_number(side, 1, 1024));
  return shape;
}

std::vector<std::size_t> choose_shape(const Node& map, std::size_t gpus) {
  const Node* shape = map.find("shape");
  const Node* dimensions = map.find("dimensions");
  if (shape == nullptr)
    return evenest_shape(gpus, dimensions != nullptr ? read_whole_number(*dimensions, 1, max_dimensions) : 3);
  if (dimensions != nullptr && dimensions->layer >= shape->layer)
    reject(dimensions->key_at, "'dimensions' has no effect beside 'shape'; remove one of them");
  if (gpus_in_torus(map) != gpus) {
    reject(shape->at,
           fmt::format("this shape has {} places and the nodes have {} GPUs; change 'shape' or 'nodes'",
                       gpus_in_torus(map), gpus));
  }
  return read_shape(*shape);
}

}  // namespace

std::size_t gpus_in_torus(const Node& map) {
  const Node* shape = map.find("shape");
  if (shape == nullptr) return 0;
  std::size_t gpus = 1;
  for (const std::size_t side : read_shape(*shape)) gpus *= side;
  return gpus;
}

void add_torus(Hardware& hardware, const Node& map, const Node& link_types) {
  static constexpr std::array<std::string_view, 2> tie_rules{"split", "one_way"};
  check_keys(map, "a torus",
             {{"topology", "torus"},
              {"type", "the name of one of link_types"},
              {"shape", "GPUs along each side"},
              {"dimensions", "for the evenest shape that the GPUs fill"},
              {"ties", "split or one_way"}});
  LinkSpec type = generated_link_type(hardware, map, "a torus");
  const Node* channels = link_types.find(type.type)->find("virtual_channels");
  if (channels != nullptr && type.virtual_channels < 2)
    reject(channels->at, "a torus can deadlock on one virtual channel; give it 2 or more");
  type.virtual_channels = std::max<std::size_t>(type.virtual_channels, 2);
  const auto spec = std::make_shared<const LinkSpec>(std::move(type));

  std::vector<DeviceId> gpus;
  for (DeviceId id = 0; id < hardware.devices.all().size(); ++id) {
    if (hardware.devices[id].kind != DeviceKind::gpu) continue;
    hardware.devices[id].forwards = true;
    gpus.push_back(id);
  }
  if (gpus.empty()) reject(map.at, "a torus joins GPUs, and this node has none");
  const Node* ties = map.find("ties");
  Torus torus{choose_shape(map, gpus.size()), ties == nullptr || read_choice(*ties, tie_rules) == 0};
  std::erase(torus.shape, 1);
  std::size_t stride = 1;
  for (const std::size_t side : torus.shape) {
    std::vector<ChannelId>& forward = torus.forward.emplace_back();
    for (std::size_t rank = 0; rank < gpus.size(); ++rank) {
      const std::size_t next = rank / stride % side + 1 < side ? rank + stride : rank - (side - 1) * stride;
      forward.push_back(2 * hardware.links.size());
      hardware.links.push_back({gpus[rank], gpus[next], 1, spec, map.at});
    }
    stride *= side;
  }
  if (!torus.shape.empty()) hardware.torus = std::move(torus);
}

}  // namespace icsim
