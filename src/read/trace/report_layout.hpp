#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/trace/report_cells.hpp"

namespace layerscope {

// How one table of nsys or nvprof is laid out: as CSV, or in columns of text, which pasting may have
// knocked out of line.
class ReportLayout {
 public:
  // Absent unless the line is the header of a table of times.
  static std::optional<ReportLayout> of_header(std::string_view line);

  [[nodiscard]] bool has(std::string_view key) const { return has_column(columns_, key); }
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] bool is_csv() const { return separator_ != 0; }
  [[nodiscard]] std::string signature() const;  // equal for two tables of one kind

  // Takes in the line under a header if it is a rule of dashes or a row of units, and says whether it was.
  bool absorb(std::string_view line);
  [[nodiscard]] ReportRow row(std::string_view line) const;

 private:
  struct Extent {
    std::size_t first = 0, last = 0;  // in characters
  };
  [[nodiscard]] std::optional<std::vector<std::string>> aligned_cells(std::string_view line) const;

  std::vector<ReportColumn> columns_;
  std::vector<Extent> extents_;
  char separator_ = 0;
};

}  // namespace layerscope
