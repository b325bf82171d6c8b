#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace layerscope {

// What a run is held to. Null is not asked for.
struct Budgets {
  std::optional<double> latency_ms{}, p99_ms{}, throughput{}, memory_mb{};
};

struct BudgetRow {
  std::string name, unit;  // "p99" and "ms"
  double limit = 0, value = 0;
  std::string what;  // which figure it is, and how it is known
  bool is_least = false;

  [[nodiscard]] bool passed() const { return is_least ? value >= limit : value <= limit; }
};

struct BudgetCheck {
  std::vector<BudgetRow> rows;
  std::string point;  // of a sweep, whose figures these are
  std::vector<std::string> warnings;

  [[nodiscard]] bool passed() const { return std::ranges::all_of(rows, &BudgetRow::passed); }
};

}  // namespace layerscope
