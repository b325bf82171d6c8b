#include "read/trtexec/tensor_text.hpp"

#include "base/strings.hpp"
#include "read/trtexec/layer_fields.hpp"

namespace layerscope {
namespace {

// Fields written as "Key: value, Key: value", with nothing quoted. Names can hold any of those marks, so a
// name is taken up to the key known to follow it, and the rest is split at the top level of brackets.
class LineRecord {
 public:
  LineRecord() = default;
  LineRecord(std::string_view text, std::initializer_list<std::string_view> keys_after_name) {
    if (consume(text, "Name: ")) {
      std::size_t end = text.size();
      for (const std::string_view key : keys_after_name) end = std::min(end, text.find(key));
      fields_.emplace_back("Name", text.substr(0, end));
      text.remove_prefix(end);
      consume(text, ", ");
    }
    while (!text.empty()) {
      const std::string_view key = before(text, ":");
      text = after(text, ":");
      const std::size_t end = key == "Metadata" ? text.size() : value_length(text);
      fields_.emplace_back(unquoted(key), unquoted(text.substr(0, end)));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
  }

  [[nodiscard]] std::string_view text(std::string_view key) const {
    for (const auto& [name, value] : fields_) {
      if (name == key) return value;
    }
    return {};
  }
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key) const {
    return parse_integer(text(key));
  }
  [[nodiscard]] std::optional<Shape> shape(std::string_view key) const {
    return text(key).empty() ? std::nullopt : parse_dimensions(text(key));
  }
  [[nodiscard]] LineRecord child(std::string_view key) const {
    return {before(after(text(key), "{"), "}"), {}};
  }

  [[nodiscard]] std::vector<LineRecord> children(std::string_view key) const {
    std::vector<LineRecord> records;
    std::string_view list = text(key);
    if (!consume(list, "[ { ") || !consume_suffix(list, " }]")) return records;
    for (const std::string_view entry : split(list, " }, { ")) {
      records.push_back({entry, {", Location: ", ", Dimensions: "}});
    }
    return records;
  }

 private:
  static std::string_view unquoted(std::string_view text) {
    text = trim(text);
    if (consume(text, "\"")) consume_suffix(text, "\"");
    return text;
  }

  static std::size_t value_length(std::string_view text) {
    if (text.starts_with(" [ { Name: ")) return before(text, " }]").size() + (contains(text, " }]") ? 3 : 0);
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '[' || text[at] == '{') ++depth;
      if (text[at] == ']' || text[at] == '}') --depth;
      if (text[at] == ',' && depth <= 0) return at;
    }
    return text.size();
  }

  std::vector<std::pair<std::string_view, std::string_view>> fields_;
};

// Each tensor ends in "[Half(1,3,8,8)]" or, in later releases, " (Half[1,3,8,8])".
std::vector<Tensor> parse_built_tensors(std::string_view list) {
  constexpr std::size_t kLongestType = 200;
  std::vector<Tensor> tensors;
  std::size_t start = 0;
  for (std::size_t end = 2; end <= list.size(); ++end) {
    const std::string_view closer = list.substr(end - 2, 2);
    if ((closer != ")]" && closer != "])") || (end < list.size() && list[end] != ',')) continue;
    const std::size_t from = std::max(start, end > kLongestType ? end - kLongestType : 0);
    if (from + 2 > end) continue;
    const std::string_view tail = list.substr(from, end - 2 - from);
    const std::size_t dimensions = tail.rfind(closer == ")]" ? '(' : '[');
    const std::size_t type = tail.substr(0, dimensions).rfind(closer == ")]" ? '[' : '(');
    if (dimensions == std::string_view::npos || type == std::string_view::npos) continue;
    const std::string_view words = tail.substr(type + 1, dimensions - type - 1);
    if (dtype_in(words).empty()) continue;
    tensors.push_back({std::string(trim(list.substr(start, from + type - start))),
                       parse_dimensions(tail.substr(dimensions + 1)), dtype_in(words), ""});
    start = end + 1;
  }
  return tensors;
}

}  // namespace

std::optional<Layer> parse_dumped_layer(std::string_view line) {
  if (!line.starts_with("Name: ") || !contains(line, ", LayerType: ")) return std::nullopt;
  return layer_of(LineRecord(line, {", LayerType: "}));
}

std::optional<Layer> parse_built_layer(std::string_view line) {
  if (!consume(line, "Layer(") || !contains(after(line, "): "), ", Tactic: ")) return std::nullopt;
  Layer layer;
  layer.detail.layer_type = before(line, "): ");
  line = after(line, "): ");
  layer.name = before(line, ", Tactic: ");
  line = after(line, ", Tactic: ");
  layer.detail.tactic_value = before(line, ",");
  line = after(line, ",");
  // The arrow that follows a tensor, or starts the list; a name may hold one too.
  std::size_t arrow = std::min(line.find("] ->"), line.find(") ->"));
  arrow = arrow == std::string_view::npos || trim(line).starts_with("->") ? 0 : arrow + 1;
  layer.detail.inputs = parse_built_tensors(trim(line.substr(0, arrow)));
  layer.detail.outputs = parse_built_tensors(trim(after(line.substr(arrow), "->")));
  return layer;
}

}  // namespace layerscope
