#include "icsim/trace/names.hpp"

#include <algorithm>

#include <boost/algorithm/string/erase.hpp>

#include "icsim/core/text.hpp"

namespace icsim::trace {
namespace {

/// Libraries spell one word in many ways, such as AllReduce, all_reduce and allreduce.
std::string folded(std::string_view name) {
  std::string text = lower_case(name);
  std::erase(text, '_');
  return text;
}

/// A kernel's arguments can name anything, so only the name of its function says what it does.
std::string function_of(std::string name) {
  for (const char* noise : {"void ", "(anonymous namespace)::"}) boost::erase_all(name, noise);
  return std::string(trimmed(name.substr(0, name.find_first_of("<(", 1))));
}

bool mentions(const std::string& text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != std::string::npos; });
}

bool exchanges_tokens(const std::string& function) {
  return mentions(function, {"deepep", "pplx"}) && mentions(function, {"dispatch", "combine"}) &&
         !mentions(function, {"layout"});
}

}  // namespace

CallKind call_named(std::string_view name) {
  using enum CallKind;
  // A word is listed before any shorter one that it contains.
  static constexpr std::array<std::pair<std::string_view, CallKind>, 14> words{
      {{"barrier", barrier},
       {"allreduce", all_reduce},
       {"crossdevicereduce", all_reduce},
       {"allgather", all_gather},
       {"reducescatter", reduce_scatter},
       {"alltoall", all_to_all},
       {"all2all", all_to_all},
       {"broadcast", broadcast},
       {"sendrecv", send_recv},
       {"send", send},
       {"recv", recv},
       {"gather", gather},
       {"scatter", scatter},
       {"reduce", reduce}}};
  const std::string text = folded(function_of(std::string(name)));
  for (const auto& [word, kind] : words) {
    if (mentions(text, {word})) return kind;
  }
  return exchanges_tokens(text) ? all_to_all : unknown;
}

KernelKind kernel_named(std::string_view name) {
  const std::string function = folded(function_of(std::string(name)));
  if (function.starts_with("nccl") || function.starts_with("rccl") || function.starts_with("mscclkernel"))
    return KernelKind::nccl;
  // torch.compile names a compute kernel after the operators around it, such as an all-gather.
  if (function.starts_with("triton")) return KernelKind::compute;
  // "small_reduce" and "small_gather" would be taken for collectives once their underscores are gone.
  const bool names_collective = mentions(boost::erase_all_copy(function, "small"),
                                         {"allreduce", "allgather", "reducescatter", "alltoall", "all2all",
                                          "crossdevicereduce", "multimem", "nvshmem"});
  return names_collective || exchanges_tokens(function) ? KernelKind::peer : KernelKind::compute;
}

std::optional<Bytes> element_size(std::string_view type) {
  static const std::unordered_map<std::string, int> sizes = [] {
    std::unordered_map<std::string, int> all;
    for (const auto& [size, names] :
         {std::pair(1, "bool,byte,char,signed char,unsigned char,int8,uint8,qint8,quint8"),
          std::pair(2,
                    "half,float16,bfloat16,short,short int,short unsigned int,unsigned short,int16,uint16"),
          std::pair(4, "float,float32,int,unsigned int,int32,uint32,complexhalf,complex<half>"),
          std::pair(8, "double,float64,long,long int,long long,long unsigned int,unsigned long,int64,uint64"),
          std::pair(8, "complexfloat,complex<float>"), std::pair(16, "complexdouble,complex<double>")}) {
      for (const std::string& name : split(names, ',')) all[name] = size;
    }
    return all;
  }();
  std::string name = lower_case(type);
  for (const char* prefix : {"c10::", "torch."}) boost::erase_all(name, prefix);
  // Two 4-bit numbers are one element.
  if (name.starts_with("float8") || name.starts_with("float4")) return Bytes(1);
  const auto found = sizes.find(name);
  return found != sizes.end() ? std::optional(Bytes(found->second)) : std::nullopt;
}

Index NameTable::place_of(const std::string& name) {
  const auto [entry, is_new] = places_.try_emplace(name, static_cast<Index>(names_.size()));
  if (is_new) names_.push_back(&entry->first);
  return entry->second;
}

std::vector<std::string> NameTable::labels() const {
  constexpr std::size_t longest = 80;
  std::vector<std::string> all;
  all.reserve(names_.size());
  for (const std::string* name : names_) all.push_back(printable(function_of(*name).substr(0, longest)));
  return all;
}

}  // namespace icsim::trace
