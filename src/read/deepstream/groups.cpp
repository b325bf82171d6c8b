#include "read/deepstream/groups.hpp"

#include <ini.h>
#include <yaml.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <optional>
#include <utility>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kSecretKey = "tlt-model-key";
constexpr std::size_t kMostConfigGroups = 1'000;

bool is_config_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_';
  });
}

std::string_view without_comment(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '#' && (i == 0 || is_space(text[i - 1]))) return trim(text.substr(0, i));
  }
  return trim(text);
}

// A key file has no comments after a value, but GLib's numbers end at the first blank.
std::optional<std::int64_t> config_integer(std::string_view value) {
  const auto words = split_words(value);
  if (words.empty()) return std::nullopt;
  if (equals_nocase(words.front(), "true")) return 1;
  if (equals_nocase(words.front(), "false")) return 0;
  return parse_integer(words.front());
}

bool bears_on_inference(std::string_view group) {
  return group == "property" || group == "streammux" || is_inference_group(group) || is_source_group(group);
}

// The text of those groups alone, on the same lines, since a paste has other words around them.
std::string wanted_yaml(const std::vector<std::string>& lines) {
  std::string text;
  std::optional<std::size_t> group_indent;
  for (const std::string& line : lines) {
    const std::size_t indent = line.find_first_not_of(" \t");
    if (!without_comment(line).empty() && indent <= group_indent.value_or(indent))
      group_indent = bears_on_inference(opened_group(line)) ? std::optional(indent) : std::nullopt;
    if (group_indent && !without_comment(line).empty())
      text += replace_all(line.substr(*group_indent), "\t", " ");
    text += '\n';
  }
  return valid_utf8(text);
}

class GroupCollector {
 public:
  explicit GroupCollector(const Input& input) : input_(input) {}

  void add(std::string_view group, std::string_view key, std::string value, std::int64_t line) {
    const std::string name = to_lower(trim(group));
    if (!is_config_name(key) || !bears_on_inference(name)) return;
    // Of a source only its kind and number are kept, as its address may hold a password.
    if (is_source_group(name) && equals_nocase(key, "list")) {
      const std::vector<std::string_view> addresses = split(value, ";");
      const auto count =
          std::ranges::count_if(addresses, [](std::string_view one) { return !trim(one).empty(); });
      return add(group, "num-source-bins", std::to_string(count), line);
    }
    if (is_source_group(name) && !is_one_of(to_lower(key), "enable type num-sources num-source-bins")) return;
    const auto known =
        std::ranges::find_if(groups, [&](const ConfigGroup& other) { return other.name == name; });
    if (known == groups.end() && groups.size() == kMostConfigGroups) {
      excess_line_ = excess_line_.value_or(line);
      return;
    }
    ConfigSetting& setting =
        (known != groups.end() ? *known : groups.emplace_back(ConfigGroup{name, {}})).settings[to_lower(key)];
    // The secret goes wherever it stands, as when two lines were pasted as one.
    setting.value =
        equals_nocase(key, kSecretKey) || contains_nocase(value, kSecretKey) ? "" : std::move(value);
    setting.integer = config_integer(setting.value);
    setting.file = input_.name();
    setting.line = line;
  }

  // Apart from `add`, which a C library calls.
  void refuse_excess() const {
    if (excess_line_)
      input_.fail(line_place(*excess_line_), formatted("more than {} groups", kMostConfigGroups),
                  "Give the nvinfer config itself");
  }

  std::vector<ConfigGroup> groups;

 private:
  const Input& input_;
  std::optional<std::int64_t> excess_line_;
};

void read_key_file(const std::vector<std::string>& lines, GroupCollector& collector) {
  // As in GLib, a semicolon parts a list and starts no comment. These settings are the whole process's.
  [[maybe_unused]] static const bool configured = [] {
    ini_allow_inline_comments = false;
    ini_max_line = 2 * PATH_MAX;
    return true;
  }();
  struct Reading {
    const std::vector<std::string>& lines;
    GroupCollector& collector;
    std::size_t line = 0;
  } reading{lines, collector};
  const auto next_line = [](char* buffer, int size, void* state) -> char* {
    auto& own = *static_cast<Reading*>(state);
    if (own.line == own.lines.size()) return nullptr;
    buffer[trim(own.lines[own.line++]).copy(buffer, static_cast<std::size_t>(size) - 1)] = 0;
    return buffer;
  };
  const auto take = [](void* state, const char* group, const char* key, const char* value) {
    auto& own = *static_cast<Reading*>(state);
    own.collector.add(group, key, replace_all(value, "\\s", " "), static_cast<std::int64_t>(own.line));
    return 1;
  };
  ini_parse_stream(next_line, &reading, take, &reading);  // it passes over the lines that it cannot read
}

// Takes the scalars of the second level: GROUP: {KEY: VALUE}.
void read_yaml(const Input& input, const std::string& text, GroupCollector& collector) {
  yaml_parser_t parser{};
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> closer(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  struct Level {
    bool is_map = false, at_value = false;
    std::string key{};
  };
  std::vector<Level> levels;
  for (yaml_event_type_t type{}; type != YAML_STREAM_END_EVENT;) {
    yaml_event_t event{};
    if (yaml_parser_parse(&parser, &event) == 0 || std::ssize(levels) > limits::kNesting) {
      input.fail(line_place(static_cast<std::int64_t>(parser.problem_mark.line) + 1),
                 formatted("this is not valid YAML ({})",
                           parser.problem != nullptr ? parser.problem : "nested too deep"),
                 "DeepStream will refuse it too: fix that line");
    }
    type = event.type;
    const auto line = static_cast<std::int64_t>(event.start_mark.line) + 1;
    std::string scalar =
        type == YAML_SCALAR_EVENT ? reinterpret_cast<const char*>(event.data.scalar.value) : "";
    yaml_event_delete(&event);
    if (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) {
      levels.push_back({type == YAML_MAPPING_START_EVENT});
      continue;
    }
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) levels.pop_back();
    if (levels.empty() || !levels.back().is_map) continue;
    Level& level = levels.back();
    if (!std::exchange(level.at_value, !level.at_value)) {
      level.key = std::move(scalar);
    } else if (levels.size() == 2) {
      collector.add(levels[0].key, level.key, std::move(scalar), line);
    }
  }
}

}  // namespace

std::string opened_group(std::string_view line) {
  std::string_view text = without_comment(line);
  if (consume(text, "[") ? !consume_suffix(text, "]") : !consume_suffix(text, ":")) return {};
  return is_config_name(trim(text)) ? to_lower(trim(text)) : std::string();
}

bool is_inference_group(std::string_view name) {
  return name.starts_with("primary-gie") || name.starts_with("secondary-gie");
}

bool is_source_group(std::string_view name) {
  return consume(name, "source") && (name == "-list" || all_digits(name));
}

std::vector<ConfigGroup> read_config_groups(const Input& input) {
  input.check_document_size(0);
  std::vector<std::string> lines;
  bool is_key_file = false;
  LineReader reader(input);
  for (Line line; reader.next(line);) {
    lines.resize(std::max(lines.size(), static_cast<std::size_t>(line.number)));
    lines.back() = line.text;
    is_key_file = is_key_file || (trim(line.text).starts_with('[') && !opened_group(line.text).empty());
  }
  GroupCollector collector(input);
  is_key_file ? read_key_file(lines, collector) : read_yaml(input, wanted_yaml(lines), collector);
  collector.refuse_excess();
  return std::move(collector.groups);
}

}  // namespace layerscope
