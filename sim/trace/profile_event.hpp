// This header is internal: it may change in any release.
#pragma once

#include <bitset>

#include "icsim/trace/profile.hpp"

namespace icsim::trace {

/// This is one element of `traceEvents`, or one record of the file's header, while it is read. One object
/// serves all the events of a file, so that its strings keep their memory.
class ProfileEvent {
 public:
  enum class Field : std::uint8_t {
    phase,
    category,
    name,
    process,
    thread,
    start,
    duration,
    correlation,
    stream,
    operator_number,
    collective,
    input_elements,
    output_elements,
    type,
    group_size,
    group_name,
    group_ranks,
    splits,
    rank,
    peer,
    sequence,
    input_shapes,
    input_types,
    other
  };
  static Field of_event_key(std::string_view key);
  static Field of_argument_key(std::string_view key);

  void clear();
  void set(Field field, std::string_view text);
  void set(Field field, double number);
  /// A field that is a list takes its items one by one. An operator's shapes are a list of lists.
  void append(Field field, std::string_view text);
  void append(Field field, double number);
  void begin_shape();

  bool has(Field field) const { return (has_text_ | has_number_)[place(field)]; }
  /// Some versions of the profiler quote their numbers, so these two convert between text and number as
  /// needed.
  const std::string& text(Field field);
  std::optional<double> number(Field field) const;
  /// Gives nothing unless the number lies between 0 and `most`.
  std::optional<std::size_t> count(Field field, double most) const;

  /// Gives what the event says of a call, if it is a communication kernel or an operator that launches one.
  CallDetails details();

 private:
  static constexpr std::size_t fields = static_cast<std::size_t>(Field::other) + 1;
  static std::size_t place(Field field) { return static_cast<std::size_t>(field); }
  std::vector<Bytes> tensor_sizes() const;
  void read_shapes(CallDetails& details);

  std::array<std::string, fields> texts_;
  std::array<double, fields> numbers_{};
  std::bitset<fields> has_text_;
  std::bitset<fields> has_number_;
  /// This gives the number of elements of each of an operator's inputs. Their types are in a text field, one
  /// a line.
  std::vector<double> input_elements_;
};

/// Reads a list like "[0, 1, 2]". PyTorch cuts a long one short with "...", and only its start is then given.
std::vector<std::size_t> numbers_in(std::string_view list);

}  // namespace icsim::trace
