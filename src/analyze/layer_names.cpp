// The grammar of TensorRT's layer names is undocumented; docs/formats.md lists the forms known.
#include "analyze/layer_names.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_set>

#include "analyze/match_names.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// Removes `mark` and the number after it from the end.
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

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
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
  static constexpr std::array kHelpers{"copied_", "reshape_before_", "reshape_after_", "squeeze_after_",
                                       "unsqueeze_node_after_"};
  part = trim(part);
  for (const char* const helper : kHelpers) {
    if (part.size() > std::string_view(helper).size() && (helper != kHelpers[0] || contains(part, "_after_")))
      consume(part, helper);
  }
  consume(part, "2-layer MLP: ");
  if (consume_numbered(part, "_clone_")) consume_numbered(part, "_output_");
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
  NameSplitter(std::string_view name, bool heed_user_brackets, DecodedName& decoded)
      : name_(name), heed_user_brackets_(heed_user_brackets), decoded_(decoded) {}

  // False if a user's bracket was never closed, and so hid the rest of the name.
  bool split() {
    while (at_ < name_.size()) {
      if (open() || close() || separate()) continue;
      if (heed_user_brackets_ && contains("([{", name_.substr(at_, 1))) push(Scope::kUser);
      if (inside(Scope::kUser) && contains(")]}", name_.substr(at_, 1))) scopes_.pop_back();
      ++at_;
    }
    end_part(0);
    return !inside(Scope::kUser);
  }

 private:
  enum class Scope : std::uint8_t { kPointwise, kForeign, kList, kUser };

  [[nodiscard]] bool inside(Scope scope) const { return !scopes_.empty() && scopes_.back() == scope; }
  [[nodiscard]] bool ahead(std::string_view mark) const { return name_.substr(at_).starts_with(mark); }

  void push(Scope scope) {
    if (scopes_.size() >= static_cast<std::size_t>(limits::kNesting)) {
      throw Error("layer " + quoted_name(name_), "",
                  formatted("its name is nested more than {} deep, the limit", limits::kNesting),
                  "Check that it is the right file");
    }
    scopes_.push_back(scope);
  }

  bool end_part(std::size_t mark_length) {
    if (const std::string_view node = own_node(name_.substr(start_, at_ - start_)); !node.empty()) {
      if (seen_.insert(node).second) decoded_.sources.emplace_back(node);
      if (decoded_.foreign)
        (decoded_.has_range ? decoded_.range_last : decoded_.range_first).emplace_back(node);
    }
    start_ = at_ += mark_length;
    return true;
  }

  bool enter(std::string_view mark, Scope scope) {
    if (!ahead(mark)) return false;
    push(scope);
    return end_part(mark.size());
  }

  bool open() {
    if (at_ != start_ || inside(Scope::kUser)) return false;
    if (enter("{ForeignNode[", Scope::kForeign)) return decoded_.foreign = true;
    if (at_ == 0 && enter("{", Scope::kList)) return decoded_.dla_list = true;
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
    if (inside(Scope::kForeign) && at_mark("...")) return decoded_.has_range = true;
    return at_mark(" + ") || at_mark(" || ") || at_mark("\x1e") || at_mark("\x1f") ||
           (inside(Scope::kPointwise) && at_mark(", ")) || (inside(Scope::kList) && at_mark(",")) ||
           (decoded_.compiled && at_mark("+")) || (name_.starts_with("2-layer MLP: ") && at_mark(" -> "));
  }

  std::string_view name_;
  bool heed_user_brackets_;
  DecodedName& decoded_;
  std::vector<Scope> scopes_;
  std::unordered_set<std::string_view> seen_;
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

DecodedName decode_layer_name(std::string_view name) {
  const std::string unmarked = without_profile_mark(name);
  name = trim(unmarked);
  DecodedName decoded;
  if (decode_inserted(name, decoded)) return decoded;
  decoded.compiled = consume_compiler_step(name) || name.starts_with("__myl_");
  if (decoded.compiled && starts_with_any(name, {"__mye", "dummy_shape_call", "entry^", "exit^"})) {
    decoded.role = Role::kOther;
    return decoded;
  }
  if (decoded.compiled && starts_with_any(name, {"__myl", "_gemm_mha", "_mha"})) return decoded;
  const DecodedName untouched = decoded;
  if (!NameSplitter(name, true, decoded).split()) {
    decoded = untouched;
    NameSplitter(name, false, decoded).split();
  }
  return decoded;
}

std::vector<std::string> metadata_sources(std::string_view metadata) {
  const std::vector<std::string_view> items = split(metadata, "[ONNX Layer: ");
  std::vector<std::string> sources;
  std::unordered_set<std::string_view> seen;
  for (std::size_t i = 1; i < items.size(); ++i) {
    const std::string_view node = before(items[i].substr(0, items[i].rfind(']')), " | ");
    if (!node.empty() && seen.insert(node).second) sources.emplace_back(node);
  }
  return sources;
}

}  // namespace layerscope
