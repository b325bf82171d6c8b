// The grammar of TensorRT's layer names is undocumented; docs/formats.md lists the forms known.
#include "tensorrt/layer_names.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_set>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "tensorrt/compiled_kernels.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

struct AffixRow {
  std::string_view text;
  Affix meaning;
  bool certain = false;  // no user would name a node so
};

// As seen in the layer names of TensorRT 7 to 10 and TensorRT-RTX.
constexpr auto kPrefixes = std::to_array<AffixRow>({
    {"copied_", Affix::kOfNode},
    {"reshape_before_", Affix::kOfHelper, true},
    {"transpose_before_", Affix::kOfHelper},
    {"unsqueeze_node_after_", Affix::kOfHelper, true},
    {"reshape_after_", Affix::kOfHelper, true},
    {"transpose_after_", Affix::kOfHelper},
    {"squeeze_after_", Affix::kOfHelper, true},
    {"unsqueeze_", Affix::kOfHelper},
    {"squeeze_", Affix::kOfHelper},
});
constexpr auto kSuffixes = std::to_array<AffixRow>({
    {"_dequantize_scale_node", Affix::kOfNode},
    {"_quantize_scale_node", Affix::kOfNode},
    {"_InputLayer", Affix::kOfNode},
    {"_OutputLayer", Affix::kOfNode},
    {" copy", Affix::kOfHelper},
});
constexpr auto kInternalBeginnings = std::to_array<std::string_view>({
    "(Unnamed",
    "ONNXTRT_",
    "_",
    "dummy_shape_call",
    "entry^",
    "exit^",
    "copy_",
    "tmp_weight",
    "[trainStation",
    "[ShapeHostToDeviceCopy",
    "[HostToDeviceCopy",
    "[DeviceToShapeHostCopy",
    "Reformatted ",
    "Reformatting ",
    "shuffle_between_",
    "Identity-",
    "(",
});

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// TF-TRT: TRTEngineOp_000_000/PartitionedCall/stem/Conv2D-conv:CONVOLUTION is the node stem/Conv2D.
std::string_view tensorflow_node(std::string_view part) {
  part = after(part, "/");
  while (consume(part, "PartitionedCall/") || consume(part, "StatefulPartitionedCall/")) {
  }
  return part.substr(0, part.find_first_of("-:", part.rfind('/') + 1));
}

// The user's node behind one part of a name; empty if TensorRT made the part up.
std::string_view own_node(std::string_view part) {
  if (contains(part, "_after_")) consume(part, "copied_");
  if (consume_numbered(part, "_clone_")) consume_numbered(part, "_output_");
  while (consume_affix(part, true)) {
  }
  if (starts_with_any(part, {"ONNXTRT_", "shuffle_between_"})) return {};
  if (part.starts_with("TRTEngineOp_") && contains(part, "/")) return tensorflow_node(part);
  // Torch-TensorRT: [RELU]-[aten_ops.relu.default]-[/features/1/relu]
  if (part.starts_with('[') && contains(after(part, "]-["), "]-[")) {
    const std::string_view node = after(after(part, "]-["), "]-[");
    return node.substr(0, node.rfind(']'));
  }
  return part;
}

// One pass with a stack. A separator counts only directly inside TensorRT's own brackets, since those of a
// user's name may hold anything.
class NameSplitter {
 public:
  NameSplitter(std::string_view name, bool compiled, const IsKnownName& is_known, bool heed_user_brackets)
      : name_(name), compiled_(compiled), is_known_(is_known), heed_user_brackets_(heed_user_brackets) {
    if (name.starts_with(kPerceptron)) start_ = at_ = kPerceptron.size();
  }

  NameParts parts;

  // False if a user's bracket was never closed, and so hid the rest of the name.
  bool split() {
    while (at_ < name_.size()) {
      // No mark begins inside a word.
      if (at_ != start_ &&
          (is_letter(name_[at_]) || is_digit(name_[at_]) || name_[at_] == '_' || name_[at_] == '/')) {
        ++at_;
        continue;
      }
      if (pass_known_name() || open() || close() || separate()) continue;
      if (heed_user_brackets_ && contains("([{", name_.substr(at_, 1))) push(Scope::kUser);
      if (inside(Scope::kUser) && contains(")]}", name_.substr(at_, 1))) scopes_.pop_back();
      ++at_;
    }
    end_part(0);
    return !inside(Scope::kUser);
  }

 private:
  static constexpr std::string_view kPerceptron = "2-layer MLP: ";
  enum class Scope : std::uint8_t { kPointwise, kForeign, kList, kUser };

  [[nodiscard]] bool inside(Scope scope) const { return !scopes_.empty() && scopes_.back() == scope; }
  [[nodiscard]] bool ahead(std::string_view mark) const { return name_.substr(at_).starts_with(mark); }

  void push(Scope scope) {
    if (scopes_.size() >= static_cast<std::size_t>(limits::kNesting)) throw NameTooDeep(name_);
    scopes_.push_back(scope);
  }

  bool end_part(std::size_t mark_length) {
    if (const std::string_view piece = trim(name_.substr(start_, at_ - start_)); !piece.empty())
      parts.pieces.push_back(piece);
    start_ = at_ += mark_length;
    return true;
  }

  // A name in the model may hold any mark, so the longest that ends at one is taken whole.
  bool pass_known_name() {
    constexpr std::size_t kLongestName = 4'096;
    constexpr int kMostMarks = 16;
    if (!is_known_ || at_ != start_) return false;
    const std::string_view text = name_.substr(at_, kLongestName);
    int marks = 0;
    for (std::size_t end = 1; end <= text.size() && marks <= kMostMarks; ++end) {
      const std::string_view rest = text.substr(end);
      if (!rest.empty() && !contains(")]},+\x1e\x1f", rest.substr(0, 1)) &&
          !starts_with_any(rest, {" + ", " || ", " -> ", "..."}))
        continue;
      ++marks;
      if (is_known_(text.substr(0, end))) at_ = start_ + end;
    }
    return at_ != start_;
  }

  bool enter(std::string_view mark, Scope scope) {
    if (!ahead(mark)) return false;
    push(scope);
    return end_part(mark.size());
  }

  bool open() {
    if (at_ != start_ || inside(Scope::kUser)) return false;
    if (enter("{ForeignNode[", Scope::kForeign)) return parts.foreign = true;
    if (at_ == 0 && enter("{", Scope::kList)) return parts.dla_list = true;
    return enter("PWN(", Scope::kPointwise);
  }

  bool close() {
    static constexpr std::array<std::string_view, 3> kClosers{")", "]}", "}"};
    if (scopes_.empty() || inside(Scope::kUser)) return false;
    const std::string_view closer = kClosers[static_cast<std::size_t>(scopes_.back())];
    if (!ahead(closer)) return false;
    scopes_.pop_back();
    return end_part(closer.size());
  }

  bool separate() {
    if (inside(Scope::kUser)) return false;
    const auto at_mark = [this](std::string_view mark) { return ahead(mark) && end_part(mark.size()); };
    if (inside(Scope::kForeign) && at_mark("..."))
      return (parts.range_at = parts.range_at.value_or(parts.pieces.size())).has_value();
    return at_mark(" + ") || at_mark(" || ") || at_mark("\x1e") || at_mark("\x1f") ||
           (inside(Scope::kPointwise) && at_mark(", ")) || (inside(Scope::kList) && at_mark(",")) ||
           (compiled_ && at_mark("+")) || (name_.starts_with(kPerceptron) && at_mark(" -> "));
  }

  std::string_view name_;
  bool compiled_;
  const IsKnownName& is_known_;
  bool heed_user_brackets_;
  std::vector<Scope> scopes_;
  std::size_t start_ = 0, at_ = 0;
};

// Rows that TensorRT inserts. They bear a neighbour's or a tensor's name, and hold none of the user's nodes.
bool decode_inserted(std::string_view name, DecodedName& decoded) {
  if (name.ends_with(" finish")) {
    decoded.role = Role::kSync;
    return true;
  }
  if (consume(name, "Reformatting CopyNode for ")) {
    decoded.neighbour = after(name, " to ");
  } else if (consume_numbered(name, " input reformatter ") ||
             consume_numbered(name, " output reformatter ") || consume_suffix(name, "_copy_input") ||
             consume_suffix(name, "_copy_output")) {
    decoded.neighbour = name;
  } else if (!name.ends_with(" to nvm") && !name.ends_with(" from nvm") && !name.ends_with(" copy")) {
    return false;
  }
  decoded.role = Role::kReformat;
  return true;
}

}  // namespace

bool consume_numbered(std::string_view& name, std::string_view mark) {
  std::string_view rest = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (rest.size() == name.size() || !consume_suffix(rest, mark)) return false;
  name = rest;
  return true;
}

bool consume_compiler_step(std::string_view& name) {
  std::string_view rest = name;
  if (!consume_numbered(rest, "_myl") && !(consume_numbered(rest, "_") && consume_numbered(rest, "_myl")))
    return false;
  name = rest;
  return true;
}

std::string_view compiler_region(std::string_view name) {
  const std::size_t at = name.rfind("_myl");
  return at == std::string_view::npos ? std::string_view{} : before(name.substr(at + 1), "_");
}

std::string without_profile_mark(std::string_view name) {
  constexpr std::string_view kMark = " [profile ";
  std::string plain;
  for (std::size_t at = name.find(kMark); at != std::string_view::npos; at = name.find(kMark)) {
    const std::size_t number = at + kMark.size();
    const std::size_t end = name.find_first_not_of("0123456789", number);
    const bool marked = end != std::string_view::npos && end > number && name[end] == ']';
    plain += name.substr(0, marked ? at : number);
    name.remove_prefix(marked ? end + 1 : number);
  }
  return plain.append(name);
}

std::string compiler_spelling(std::string_view name) {
  std::string spelling(name);
  for (char& c : spelling) {
    if (!is_letter(c) && !is_digit(c) && c != '/') c = '_';
  }
  return spelling;
}

std::optional<Affix> consume_affix(std::string_view& piece, bool only_certain) {
  const auto strip = [&](const auto& rows, auto take) -> std::optional<Affix> {
    for (const AffixRow& row : rows) {
      if ((row.certain || !only_certain) && piece.size() > row.text.size() && take(piece, row.text))
        return row.meaning;
    }
    return std::nullopt;
  };
  if (const std::optional<Affix> suffix = strip(kSuffixes, consume_suffix)) return suffix;
  return consume_numbered(piece, "_clone_") ? Affix::kOfNode : strip(kPrefixes, consume);
}

bool is_internal_name(std::string_view piece) {
  return piece.empty() || all_digits(piece) || contains(piece, "(Unnamed") ||
         std::ranges::any_of(kInternalBeginnings,
                             [&](std::string_view beginning) { return piece.starts_with(beginning); });
}

bool has_tensorrt_mark(std::string_view name) {
  for (const std::string_view mark :
       {"Reformatting CopyNode", "put reformatter ", "PWN(", "{ForeignNode[", "(Unnamed Layer* ", "__myl_"}) {
    if (contains(name, mark)) return true;
  }
  const std::string_view first = before(before(name, " + "), " || ");
  return first.size() < name.size() && !contains(first, " ") && guess_operation(first) != Operation::kUnknown;
}

bool reformats_an_output(std::string_view name) {
  return name.starts_with("Reformatting CopyNode for Output Tensor") ||
         contains(name, " output reformatter") || name.ends_with("_copy_output");
}

bool is_pointwise_fusion(std::string_view name) {
  return name.starts_with("PWN(") && !contains(name, ") + ");
}

NameTooDeep::NameTooDeep(std::string_view name) : Error("layer " + quoted_name(name)) {}

Error NameTooDeep::in(std::string_view file) const {
  return {file, what(), formatted("its name is nested more than {} deep, the limit", limits::kNesting),
          "Check that it is the right file"};
}

NameParts split_layer_name(std::string_view name, bool compiled, const IsKnownName& is_known) {
  if (NameSplitter splitter(name, compiled, is_known, true); splitter.split())
    return std::move(splitter.parts);
  NameSplitter splitter(name, compiled, is_known, false);
  splitter.split();
  return std::move(splitter.parts);
}

DecodedName decode_layer_name(std::string_view name) {
  const std::string unmarked = without_profile_mark(name);
  name = trim(unmarked);
  DecodedName decoded;
  if (decode_inserted(name, decoded)) return decoded;
  decoded.compiled = consume_compiler_step(name) || is_generated_kernel(name);
  if (decoded.compiled && !generated_words(name).empty()) return decoded;
  if (decoded.compiled && starts_with_any(name, {"__mye", "dummy_shape_call", "entry^", "exit^"})) {
    decoded.role = Role::kOther;
    return decoded;
  }
  if (decoded.compiled && starts_with_any(name, {"__myl", "_gemm_mha", "_mha"})) return decoded;
  const NameParts parts = split_layer_name(name, decoded.compiled);
  decoded.dla_list = parts.dla_list;
  decoded.foreign = parts.foreign;
  decoded.has_range = parts.range_at.has_value();
  std::unordered_set<std::string_view> seen;
  std::array<bool, 2> is_end_named{};
  for (const std::string_view& piece : parts.pieces) {
    const std::string_view node = own_node(piece);
    const auto at = static_cast<std::size_t>(&piece - parts.pieces.data());
    if (!node.empty()) is_end_named.at(at >= parts.range_at.value_or(0) ? 1 : 0) = true;
    if (!node.empty() && seen.insert(node).second) decoded.sources.emplace_back(node);
  }
  decoded.names_both_ends = is_end_named[0] && is_end_named[1];
  return decoded;
}

std::vector<std::string_view> metadata_items(std::string_view metadata) {
  std::vector<std::string_view> items = split(metadata, "[ONNX Layer: ");
  if (!items.empty()) items.erase(items.begin());
  for (std::string_view& item : items) item = item.substr(0, item.rfind(']'));
  return items;
}

std::vector<std::string> metadata_sources(std::string_view metadata) {
  std::vector<std::string> sources;
  std::unordered_set<std::string_view> seen;
  for (const std::string_view item : metadata_items(metadata)) {
    const std::string_view node = before(item, " | ");
    if (!node.empty() && seen.insert(node).second) sources.emplace_back(node);
  }
  return sources;
}

}  // namespace layerscope
