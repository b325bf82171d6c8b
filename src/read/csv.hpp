#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "read/lines.hpp"

namespace layerscope {

// The comma, semicolon, tab or bar that divides this line, judged outside quotes; 0 if none does.
char csv_separator(std::string_view line);
// The trimmed, unquoted cells of one line, less the empty ones that spreadsheets add at the end.
std::vector<std::string> csv_cells(std::string_view line, char separator);

// A row goes on past a line break that lies inside a quoted cell.
std::vector<std::string_view> csv_rows(std::string_view text);

class CsvLines {
 public:
  explicit CsvLines(const Input& input) : lines_(input) {}
  bool next(Line& row, char separator);  // with no separator, plain lines

 private:
  LineReader lines_;
  std::string joined_;
};

}  // namespace layerscope
