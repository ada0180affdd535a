#include "icsim/trace/profile_event.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim::trace {
namespace {

using Field = ProfileEvent::Field;

template <std::size_t Count>
Field field_in(const std::array<std::pair<std::string_view, Field>, Count>& table, std::string_view key) {
  const auto found = std::ranges::find(table, key, &std::pair<std::string_view, Field>::first);
  return found != table.end() ? found->second : Field::other;
}

std::optional<Bytes> size_of(std::optional<double> elements, std::optional<Bytes> each) {
  if (!elements || !each || *elements < 0 ||
      !(*elements * each->real() <= max_size.real() / most_ranks * 1024))
    return std::nullopt;
  return scaled(*each, *elements);
}

}  // namespace

std::vector<std::size_t> numbers_in(std::string_view list) {
  std::vector<std::size_t> numbers;
  list = list.substr(0, list.find("..."));
  for (std::size_t at = 0; (at = list.find_first_of("0123456789", at)) != std::string_view::npos;)
    at = std::from_chars(&list[at], list.end(), numbers.emplace_back()).ptr - list.data();
  return numbers;
}

Field ProfileEvent::of_event_key(std::string_view key) {
  using enum Field;
  static constexpr std::array<std::pair<std::string_view, Field>, 7> table{{{"ph", phase},
                                                                            {"cat", category},
                                                                            {"name", name},
                                                                            {"pid", process},
                                                                            {"tid", thread},
                                                                            {"ts", start},
                                                                            {"dur", duration}}};
  return field_in(table, key);
}

Field ProfileEvent::of_argument_key(std::string_view key) {
  using enum Field;
  static constexpr std::array<std::pair<std::string_view, Field>, 18> table{
      {{"correlation", correlation},
       {"stream", stream},
       {"Ev Idx", operator_number},
       {"Collective name", collective},
       {"In msg nelems", input_elements},
       {"Out msg nelems", output_elements},
       {"dtype", type},
       {"Group size", group_size},
       {"Process Group Name", group_name},
       {"Process Group Ranks", group_ranks},
       {"In split size", splits},
       {"Rank", rank},
       {"Src Rank", peer},
       {"Dst Rank", peer},
       {"Seq", sequence},
       {"Input Dims", input_shapes},
       {"Input dims", input_shapes},
       {"Input type", input_types}}};
  return field_in(table, key);
}

void ProfileEvent::clear() {
  has_text_.reset();
  has_number_.reset();
  input_elements_.clear();
}

void ProfileEvent::set(Field field, std::string_view text) {
  if (field == Field::other) return;
  texts_.at(place(field)) = text;
  has_text_.set(place(field));
}

void ProfileEvent::set(Field field, double number) {
  numbers_.at(place(field)) = number;
  has_number_.set(place(field));
}

void ProfileEvent::append(Field field, std::string_view text) {
  if (field == Field::other) return;
  if (!has_text_[place(field)]) set(field, "");
  texts_.at(place(field)).append(text).push_back('\n');
}

void ProfileEvent::append(Field field, double number) {
  if (field == Field::input_shapes && !input_elements_.empty()) {
    input_elements_.back() *= number;
  } else if (field != Field::other) {
    append(field, fmt::format("{:.0f}", number));
  }
}

void ProfileEvent::begin_shape() { input_elements_.push_back(1); }

const std::string& ProfileEvent::text(Field field) {
  const std::size_t at = place(field);
  if (!has_text_[at]) texts_.at(at) = has_number_[at] ? fmt::format("{}", numbers_.at(at)) : "";
  return texts_.at(at);
}

std::optional<double> ProfileEvent::number(Field field) const {
  const std::size_t at = place(field);
  if (has_number_[at]) return numbers_.at(at);
  const std::string_view words = has_text_[at] ? texts_.at(at) : std::string_view();
  double value = 0;
  const bool is_number = std::from_chars(words.begin(), words.end(), value).ec == std::errc();
  return is_number ? std::optional(value) : std::nullopt;
}

std::optional<std::size_t> ProfileEvent::count(Field field, double most) const {
  const std::optional<double> value = number(field);
  return value && *value >= 0 && *value <= most ? std::optional(static_cast<std::size_t>(*value))
                                                : std::nullopt;
}

std::vector<Bytes> ProfileEvent::tensor_sizes() const {
  std::vector<Bytes> sizes;
  if (!has_text_[place(Field::input_types)]) return sizes;
  const std::vector<std::string> types = split(texts_.at(place(Field::input_types)), '\n');
  for (std::size_t i = 0; i < std::min(types.size(), input_elements_.size()); ++i) {
    if (const std::optional<Bytes> size = size_of(input_elements_[i], element_size(types[i])))
      sizes.push_back(*size);
  }
  return sizes;
}

/// Older files give a call's size only by the shapes of its operator's inputs.
void ProfileEvent::read_shapes(CallDetails& details) {
  const std::vector<Bytes> tensors = tensor_sizes();
  if (tensors.empty()) return;
  const std::string& name = text(Field::name);
  Call& call = details.call;
  call.size = tensors.front();
  if (name.starts_with("nccl:"))
    call.size = std::accumulate(tensors.begin(), tensors.end(), Bytes(),
                                [](Bytes sum, Bytes more) { return std::min(sum + more, max_size / 1024); });
  if (!name.starts_with("c10d::") || tensors.size() != 2) return;
  // These operators take their output and then their input, and one is a part of the other for each rank.
  call.size = tensors.back();
  if (call.kind == CallKind::all_to_all) call.output = tensors.front();
  const auto [part, whole] = std::ranges::minmax(tensors);
  if ((call.kind == CallKind::all_gather || call.kind == CallKind::reduce_scatter) && part > Bytes())
    details.group.size = std::min<std::size_t>(whole_pieces(whole, part), most_ranks);
}

CallDetails ProfileEvent::details() {
  constexpr double most_exact = 9e15;
  CallDetails details;
  Call& call = details.call;
  call.kind = call_named(text(has(Field::collective) ? Field::collective : Field::name));
  if (has(Field::input_elements)) {
    const bool has_only_output = number(Field::input_elements) == 0 && call.kind == CallKind::recv;
    call.size = size_of(number(has_only_output ? Field::output_elements : Field::input_elements),
                        element_size(text(Field::type)));
    if (call.kind == CallKind::all_to_all)
      call.output = size_of(number(Field::output_elements), element_size(text(Field::type)));
  } else {
    read_shapes(details);
  }
  details.group.name = text(Field::group_name);
  details.group.size = count(Field::group_size, most_ranks).value_or(details.group.size);
  details.group.ranks = numbers_in(text(Field::group_ranks));
  for (const std::size_t share : numbers_in(text(Field::splits)))
    call.splits.push_back(static_cast<double>(share));
  call.peer = count(Field::peer, most_ranks);
  call.sequence = count(Field::sequence, most_exact);
  details.peer_in_group = count(Field::rank, most_ranks);
  // A message's operator is named like "nccl:send 0->1" or "nccl:recv 1<-0".
  const std::string& name = text(Field::name);
  if (const std::vector<std::size_t> ends = numbers_in(name); name.starts_with("nccl:") && ends.size() == 2)
    details.peer_in_group = ends.back();
  return details;
}

}  // namespace icsim::trace
