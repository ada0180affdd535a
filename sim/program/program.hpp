#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "icsim/core/error.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

using TaskId = std::size_t;
/// An index into Program::groups.
using GroupId = std::size_t;

enum class ComputeKind { gemm, attention, other };
enum class Precision { bits16, bits8 };

/// An operator that every GPU of a group runs. The figures are for one GPU.
struct Compute {
  GroupId group = 0;
  ComputeKind kind = ComputeKind::other;
  Flops flops;
  Bytes bytes;
  Precision precision = Precision::bits16;
};

enum class Op { all_reduce };
inline constexpr std::array<std::string_view, 1> op_names{"all_reduce"};

struct AlgorithmChoice {
  std::string name = "auto";
  Location at;
};

struct Collective {
  GroupId group = 0;
  Op op = Op::all_reduce;
  /// As nccl-tests means it.
  Bytes size;
  AlgorithmChoice algorithm;
};

/// Raw data on the wire, with no software around it.
struct Transfer {
  /// Devices: the sender, any that it must pass, and the receiver.
  std::vector<std::size_t> stops;
  Bytes size;
  Seconds start;
  Location at;
};

struct Task {
  std::string label;
  std::variant<Compute, Collective, Transfer> work;
  /// Earlier tasks that must end first.
  std::vector<TaskId> after;
};

struct MemoryUse {
  Bytes weights;
  Bytes kv_cache;
  Bytes workspace;
  Bytes capacity;

  Bytes total() const { return weights + kv_cache + workspace; }
  bool fits() const { return total() <= capacity; }
};

/// The first tasks of a program that repeats them, which show more than the whole would.
struct Excerpt {
  std::string name;
  TaskId last_task = 0;
};

/// The work of one run, as plain data.
struct Program {
  std::string description;
  /// The devices of each group, in rank order.
  std::vector<std::vector<std::size_t>> groups;
  std::vector<Task> tasks;
  /// Of the fullest GPU, for a step of a model.
  std::optional<MemoryUse> memory;
  std::optional<Excerpt> excerpt;
  std::vector<std::string> warnings;
};

}  // namespace icsim
