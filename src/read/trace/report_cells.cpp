#include "read/trace/report_cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.hpp"

namespace layerscope {
namespace {

// Other releases' names for the same column.
constexpr auto kColumnAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"average", "avg"},
    {"median", "med"},
    {"minimum", "min"},
    {"maximum", "max"},
    {"operations", "count"},
    {"correlationid", "corrid"},
    {"stream", "strm"},
    {"srcmemtype", "srcmemkd"},
    {"dstmemtype", "dstmemkd"},
    {"size", "bytes"},
});

constexpr double kLargestCell = 4e18;

// "44,0087,8248", "1.234,5", "1 234". A lone mark is a decimal point unless the cell must be whole.
std::optional<double> parse_grouped(std::string_view cell, bool whole) {
  std::string digits;
  for (const char c : cell) {
    if (c != ' ' && c != '\'' && static_cast<unsigned char>(c) < 0x80) digits += c;
  }
  const std::size_t last = digits.find_last_of(".,");
  if (last != std::string::npos) {
    const bool repeats = digits.find(digits[last]) != last;
    const bool alone = digits.find_first_of(".,") == last;
    const std::string_view tail = std::string_view(digits).substr(last + 1);
    const bool groups = repeats || (alone && whole && tail.size() >= 3 && all_digits(tail));
    digits[last] = groups ? ',' : '\0';
    std::erase_if(digits, [](char c) { return c == '.' || c == ','; });
    std::replace(digits.begin(), digits.end(), '\0', '.');
  }
  const std::optional<double> number = parse_number(digits);
  return number && *number >= 0 && *number < kLargestCell ? number : std::nullopt;
}

// "1,500" is a whole number in a row that also has "75.0", and so is "1.500" beside "75,0".
bool lacks_decimal_mark(std::string_view number, const std::vector<std::string>& row) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos || number.size() - last != 4) return false;
  const std::string_view other_mark = number[last] == '.' ? "," : ".";
  return std::ranges::any_of(row, [&](std::string_view cell) {
    const std::string_view fraction = after(cell, other_mark);
    return all_digits(before(cell, other_mark)) && all_digits(fraction) && !fraction.empty() &&
           fraction.size() < 3;
  });
}

// "1.2ms" gives "1.2" and "ms".
std::pair<std::string_view, std::string_view> split_unit(std::string_view cell) {
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  return {cell.substr(0, end), trim(cell.substr(end))};
}

}  // namespace

ReportColumn parse_column_title(std::string_view written) {
  const std::string title = replace_all(replace_all(written, "（", "("), "）", ")");
  ReportColumn column{.key = {}, .unit = std::string(trim(before(after(title, "("), ")")))};
  for (const char c : before(title, "(")) {
    if (is_letter(c)) column.key += to_lower(c);
  }
  if (contains(title, "%")) column.key += "%";
  for (const auto& [alias, key] : kColumnAliases) {
    if (column.key == alias) column.key = key;
  }
  return column;
}

bool has_column(const std::vector<ReportColumn>& columns, std::string_view key) {
  return std::ranges::any_of(columns, [&](const ReportColumn& column) { return column.key == key; });
}

std::string_view ReportRow::text(std::string_view key) const {
  for (std::size_t index = 0; index < columns_.size() && index < cells_.size(); ++index) {
    if (columns_[index].key == key) return cells_[index];
  }
  return {};
}

std::string_view ReportRow::unit_of(std::string_view key) const {
  if (const std::string_view own = split_unit(text(key)).second; !own.empty()) return own;
  for (const ReportColumn& column : columns_) {
    if (column.key == key) return column.unit;
  }
  return {};
}

std::optional<double> ReportRow::number(std::string_view key) const {
  return parse_grouped(text(key), false);
}

std::optional<std::int64_t> ReportRow::count(std::string_view key) const {
  constexpr double kMostCounted = 1e12;
  const std::optional<double> value = parse_grouped(text(key), true);
  if (!value || *value > kMostCounted || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::optional<double> ReportRow::ms(std::string_view key) const {
  const std::string_view unit = unit_of(key);
  const std::optional<double> scale = ms_per_unit(unit.empty() ? "ns" : unit);
  if (!scale) return std::nullopt;
  const bool is_statistic = key.ends_with("avg") || key.ends_with("med") || key.ends_with("stddev");
  const bool in_ns = *scale < 1e-5;
  const std::string_view number = split_unit(text(key)).first;
  const std::optional<double> value =
      parse_grouped(number, (in_ns && !is_statistic) || lacks_decimal_mark(number, cells_));
  return value ? std::optional(*value * *scale) : std::nullopt;
}

std::optional<std::int64_t> ReportRow::ns(std::string_view key) const {
  const std::optional<double> time = ms(key);
  if (!time || *time * 1e6 >= kLargestCell) return std::nullopt;
  return std::llround(*time * 1e6);
}

std::uint64_t ReportRow::bytes(std::string_view key) const {
  const std::string_view unit = unit_of(key);
  const std::size_t power = unit.empty() ? 0 : std::string_view("BKMG").find(unit[0]);
  const std::optional<double> size = parse_grouped(split_unit(text(key)).first, power == 0);
  if (!size || power == std::string_view::npos) return 0;
  // nvprof, which has no "Ctx" column, means 1,024 bytes by KB; nsys means 1,000.
  const double step = contains(unit, "i") || !has_column(columns_, "ctx") ? 1024 : 1000;
  const double total = *size * std::pow(step, static_cast<double>(power));
  return total < kLargestCell ? static_cast<std::uint64_t>(std::llround(total)) : 0;
}

}  // namespace layerscope
