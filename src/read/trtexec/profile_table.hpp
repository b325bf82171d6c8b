#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/evidence.hpp"
#include "read/lines.hpp"

namespace layerscope {

// One row as printed. Any of its numbers may be absent, by version.
struct ProfileRow {
  std::string name;
  std::optional<double> sum_ms, average_ms, median_ms, percent;
  double sum_rounding = 0, average_rounding = 0;
  std::optional<std::int64_t> invocations;
};

// Per-inference times from rows of sums and averages, by the more exact of the two. With no `iterations`,
// their ratio gives it, if it allows one whole number only.
LayerTable layer_times_of(std::vector<ProfileRow> rows, std::optional<std::int64_t> iterations);

// --dumpProfile's table, in each of its forms from TensorRT 5 on.
class ProfileTableScanner {
 public:
  explicit ProfileTableScanner(const Input& input) : input_(&input) {}
  [[nodiscard]] bool starts_another(const Line& line) const;
  [[nodiscard]] bool has_rows() const { return !rows_.empty(); }
  bool take(const Line& line);  // true if the line was part of the table
  void finish(Evidence& evidence);

 private:
  const Input* input_;
  std::vector<ProfileRow> rows_;
  std::optional<std::int64_t> iterations_;
  std::optional<bool> name_last_;  // set by the header
  bool has_median_ = false, has_title_ = false, closed_ = false;
  double sum_so_far_ms_ = 0;
  std::int64_t first_line_ = 0;
};

}  // namespace layerscope
