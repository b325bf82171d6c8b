#include "read/csv.hpp"

#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr int kMostLinesInRow = 16;

// A quote opens a cell only at its start.
bool ends_inside_quotes(std::string_view row, char separator) {
  bool quoted = false, at_start = true, just_closed = false;
  for (const char c : row) {
    const bool toggles = c == '"' && (quoted || at_start || just_closed);
    just_closed = toggles && quoted;
    quoted = quoted != toggles;
    at_start = !quoted && (c == separator || (at_start && c == ' '));
  }
  return quoted;
}

}  // namespace

std::vector<std::string_view> csv_rows(std::string_view text) {
  std::vector<std::string_view> rows;
  int held = 0;
  for (const std::string_view line : split(text, "\n")) {
    const char separator = rows.empty() ? '\0' : csv_separator(rows.back());
    const bool goes_on =
        !rows.empty() && held < kMostLinesInRow && ends_inside_quotes(rows.back(), separator);
    held = goes_on ? held + 1 : 0;
    if (!goes_on) rows.push_back(line);
    rows.back() = {rows.back().data(), line.data() + line.size()};
  }
  return rows;
}

bool CsvLines::next(Line& row, char separator) {
  if (!lines_.next(row)) return false;
  if (separator == 0 || !ends_inside_quotes(row.text, separator)) return true;
  joined_ = row.text;
  Line more;
  for (int held = 0; held < kMostLinesInRow && ends_inside_quotes(joined_, separator) && lines_.next(more);
       ++held) {
    joined_.append("\n").append(more.text);
    row.terminated = more.terminated;
  }
  row.text = row.message = joined_;
  return true;
}

char csv_separator(std::string_view line) {
  // The comma is tried last: beside another separator it belongs to a name or a number.
  for (const char separator : {'\t', ';', '|', ','}) {
    bool quoted = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] == '"') quoted = !quoted;
      if (line.substr(i, 2) == "||") {
        ++i;  // TensorRT's mark for merged layers
      } else if (!quoted && line[i] == separator) {
        return separator;
      }
    }
  }
  return 0;
}

std::vector<std::string> csv_cells(std::string_view line, char separator) {
  std::vector<std::string> cells;
  if (separator == '|') consume(line, "|");
  while (!line.empty()) {
    while (line.starts_with(' ')) line.remove_prefix(1);
    std::string cell;
    if (consume(line, "\"")) {
      for (bool doubled = true; doubled;) {
        cell += before(line, "\"");
        line = after(line, "\"");
        doubled = consume(line, "\"");
        if (doubled) cell += '"';
      }
    }
    std::size_t end = line.find(separator);
    while (separator == '|' && end != std::string_view::npos && line.substr(end, 3) == "|| ") {
      end = line.find(separator, end + 2);
    }
    cell += line.substr(0, end);
    line = end == std::string_view::npos ? std::string_view{} : line.substr(end + 1);
    cells.emplace_back(trim(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace layerscope
