#include "read/trtexec/exported_profile.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/layer_rows.hpp"
#include "read/trtexec/profile_table.hpp"

namespace layerscope {
namespace {

// The digits and marks after `"key" :` in a record's text. Empty if the text may be cut there.
std::string_view digits_after(std::string_view record, std::string_view quoted_key) {
  std::string_view value = trim(after(record, quoted_key));
  if (!consume(value, ":")) return {};
  value = trim(value);
  consume(value, "\"");
  const std::size_t end = value.find_first_of("}\" \t\n");
  if (end == std::string_view::npos && !value.ends_with(',')) return {};
  value = value.substr(0, end);
  consume_suffix(value, ",");
  return value;
}

// trtexec writes numbers in the user's locale: 1,25 or 1.234,5 or 1,234.5. A mark before exactly three digits
// may be either kind, so the first number that is not like that decides for the file.
char decimal_mark_of(std::string_view text) {
  for (constexpr std::string_view kKey = "Ms\""; contains(text, kKey); text = after(text, kKey)) {
    const std::string_view digits = before(digits_after(text, kKey), "e");
    const std::size_t last = digits.find_last_of(".,");
    if (last == std::string_view::npos) continue;
    const std::size_t first = digits.find_first_of(".,");
    if (digits.size() - last != 4 || digits.starts_with('0') || digits[first] != digits[last] || first > 3)
      return digits[last];
  }
  return '.';
}

std::optional<double> number_after(std::string_view record, std::string_view quoted_key, char decimal_mark) {
  std::string digits(digits_after(record, quoted_key));
  std::erase(digits, decimal_mark == '.' ? ',' : '.');
  std::ranges::replace(digits, ',', '.');
  return parse_number(digits);
}

template <typename NumberOf>
ProfileRow exported_row(const Input& input, std::string name, NumberOf number_of) {
  if (name.empty()) name = kUnnamedLayer;
  ProfileRow row{std::move(name), number_of("timeMs"), number_of("averageMs"), number_of("medianMs"),
                 number_of("percentage")};
  for (const auto& time : {row.sum_ms, row.average_ms}) {
    if (time && (*time < 0 || *time > 1e9)) checked_time(input, "layer " + quoted_name(row.name), *time);
  }
  // trtexec writes six significant digits.
  row.sum_rounding = 1e-5 * row.sum_ms.value_or(0);
  row.average_rounding = 5e-6 * row.average_ms.value_or(0);
  return row;
}

void finish_export(const Input& input, std::vector<ProfileRow> rows, std::optional<double> count, bool cut,
                   Evidence& evidence) {
  check_layer_count(input, rows.size());
  const bool has_count = count && *count >= 1 && *count < 1e15;
  double percent = 0;
  for (const ProfileRow& row : rows) {
    percent += row.percent.value_or(100);
    if (row.average_ms || (row.sum_ms && has_count)) continue;
    input.fail("layer " + quoted_name(row.name), "it has no number for \"averageMs\"",
               "Fix it there, or export the profile again");
  }
  LayerTable& table = evidence.times.emplace(layer_times_of(
      std::move(rows), has_count ? std::optional(static_cast<std::int64_t>(*count)) : std::nullopt));
  table.partial = cut || percent < 99.5;
  if (!table.partial) return;
  evidence.warnings.push_back(
      formatted("the profile is cut: its {} hold about {} of the whole, and shares are of those rows alone",
                counted(static_cast<std::int64_t>(table.layers.size()), "row"),
                format_percent(std::min(percent / 100, 1.0))));
}

bool is_exported_profile(const Input& input) {
  const std::string_view head = json_head(input);
  const std::string_view first_record = before(head, "}");
  return has_json_key(head, "averageMs") || has_json_key(head, "timeMs") ||
         (head.starts_with('[') && has_json_key(first_record, "count") && !contains(first_record, ","));
}

// Saved again by another tool, the file is true JSON, and its keys may be in any order.
bool read_resaved_profile(const Input& input, const std::string& text, Evidence& evidence) {
  if (contains(text, "\"name\" : \"")) return false;
  const JsonDocument document(text.substr(std::min(text.find('['), text.size())));
  std::vector<ProfileRow> rows;
  std::optional<double> count;
  for (const Json record : document.root().elements()) {
    if (record["name"].is_string()) {
      rows.push_back(exported_row(input, record["name"].text(),
                                  [&](std::string_view key) { return record[key].number(); }));
    } else if (record["averageMs"].exists()) {
      input.fail(formatted("record {}", rows.size() + 1), "it has times but no name",
                 "Fix it there, or export the profile again");
    } else if (!count) {
      count = record["count"].number();
    }
  }
  if (rows.empty()) return false;
  finish_export(input, std::move(rows), count, false, evidence);
  return true;
}

void read_exported_profile(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const std::string text = clean_text_of(input);
  if (read_resaved_profile(input, text, evidence) || read_profile_records(input, text, evidence)) return;
  input.fail("", "this exported profile holds no whole layer record",
             "Copy the whole file, or run trtexec again with --dumpProfile and --exportProfile");
}

}  // namespace

bool read_profile_records(const Input& input, std::string_view text, Evidence& evidence) {
  constexpr std::string_view kName = "\"name\"";
  constexpr std::string_view kSum = "\"timeMs\"";
  const char mark = decimal_mark_of(text);
  const std::optional<double> count = number_after(before(text, kName), "\"count\"", mark);
  std::vector<ProfileRow> rows;
  bool cut = false;
  while (contains(text, kName)) {
    text = after(text, kName);
    const bool as_written = text.starts_with(" :");  // other writers escape names, and put no blank there
    const std::size_t sum = text.find(kSum);
    const std::size_t open = text.substr(0, sum).find('"');
    const std::size_t close = text.substr(0, sum).rfind('"');
    if (sum == std::string_view::npos || open == close) {
      cut = true;
      break;
    }
    std::string name(text.substr(open + 1, close - open - 1));
    if (!as_written) {
      if (const JsonDocument quoted('"' + name + '"'); quoted.root().exists()) name = quoted.root().text();
    }
    text.remove_prefix(sum);
    // A paste may leave rows out, and the end of this one with them.
    const std::size_t next = text.find(kName);
    const std::string_view numbers =
        text.substr(0, std::min(before(text.substr(0, next), "}").size() + 1, next));
    ProfileRow row = exported_row(input, std::move(name), [&](std::string_view key) {
      return number_after(numbers, formatted("\"{}\"", key), mark);
    });
    const bool is_whole = numbers.ends_with('}');
    cut = cut || !is_whole;
    if (is_whole || row.average_ms) rows.push_back(std::move(row));
    text.remove_prefix(numbers.size());
    check_layer_count(input, rows.size());
  }
  if (rows.empty()) return false;
  finish_export(input, std::move(rows), count, cut, evidence);
  return true;
}

const Format kExportedProfile{"trtexec-profile", is_exported_profile, read_exported_profile};

}  // namespace layerscope
