// Nsight Compute's CSV: a row for each metric, or with `--page raw` a column. The program's output is around
// it.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/csv.hpp"
#include "read/format.hpp"
#include "read/layer_rows.hpp"
#include "read/ncu/counted_layers.hpp"
#include "read/ncu/metrics.hpp"
#include "read/trtexec/run_facts.hpp"

namespace layerscope {
namespace {

bool is_ncu_header(std::string_view line) {
  return contains_nocase(line, "Process ID") && contains_nocase(line, "Kernel Name") &&
         csv_separator(line) != 0;
}

// "(32, 8, 1)".
std::optional<double> product_in(std::string_view text) {
  if (!consume(text, "(") || !consume_suffix(text, ")")) return std::nullopt;
  double product = 1;
  for (const std::string_view size : split(text, ","))
    product *= static_cast<double>(parse_integer(size).value_or(0));
  return product > 0 && product < 1e18 ? std::optional(product) : std::nullopt;
}

class NcuTable {
 public:
  explicit NcuTable(const Input& input) : input_(input) {}

  [[nodiscard]] char separator() const { return separator_; }

  // False for a line that is not the table's.
  bool take(const Line& line) {
    if (is_ncu_header(line.text)) {
      titles_ = csv_cells(line.text, separator_ = csv_separator(line.text));
      for (std::string& title : titles_) {
        if (contains_nocase(title, "Push/Pop")) title = "Ranges";
      }
      raw_metrics_.clear();
      latest_id_.clear();
      return true;
    }
    cells_ = separator_ == 0 ? std::vector<std::string>() : csv_cells(line.text, separator_);
    if (cells_.size() < 5) return false;
    if (cell("ID").empty() && cell("Kernel Name").empty()) {
      for (std::size_t at = 0; at < titles_.size(); ++at) {
        if (const auto metric = find_metric(titles_[at], cell_at(at))) raw_metrics_.emplace_back(at, *metric);
      }
      return true;
    }
    if (!parse_local_number(cell("ID")) || cell("Kernel Name").empty()) return false;
    const bool is_cut = !line.terminated && line.text.starts_with('"') && !line.text.ends_with('"') &&
                        !line.text.ends_with(separator_);
    if (is_cut) input_.warn("its last row is cut short, and was left out");
    if (!is_cut) take_row();
    return true;
  }

  void finish(Evidence& evidence) {
    if (rows_.empty())
      input_.fail("", "Nsight Compute profiled no kernel", "Look at its messages, and at its filters");
    GpuFacts& gpu = evidence.run.gpu;
    if (gpu.name.empty()) gpu.name = gpu_.name;
    if (gpu.compute_capability.empty()) gpu.compute_capability = gpu_.compute_capability;
    std::vector<CountedKernel> kernels;
    kernels.reserve(rows_.size());
    for (Row& row : rows_) kernels.push_back(complete(row, gpu));
    evidence.counted = counted_layers(std::move(kernels));
  }

 private:
  struct Value {
    std::string text;
    double scale = 1;
  };
  struct Row {
    CountedKernel kernel;
    std::optional<double> threads;  // in a block
    std::array<Value, static_cast<std::size_t>(Metric::kCount)> values{};
  };

  [[nodiscard]] std::string_view cell_at(std::size_t at) const {
    return at < cells_.size() ? std::string_view(cells_[at]) : "";
  }

  [[nodiscard]] std::string_view cell(std::string_view title) const {
    const auto found =
        std::ranges::find_if(titles_, [&](const std::string& own) { return equals_nocase(own, title); });
    return found == titles_.end() ? "" : cell_at(static_cast<std::size_t>(found - titles_.begin()));
  }

  void take_row() {
    if (std::exchange(latest_id_, cell("ID")) != cell("ID")) {
      check_layer_count(input_, rows_.size());
      Row& row = rows_.emplace_back();
      row.kernel.name = cell("Kernel Name");
      take_ranges(cell("Ranges"), row.kernel);
      row.kernel.counters.blocks = product_in(cell("Grid Size"));
      row.threads = product_in(cell("Block Size"));
      gpu_ = {std::string(cell("device__attribute_display_name")), replace_all(cell("CC"), ",", ".")};
    }
    for (const auto& [at, metric] : raw_metrics_) take_value(metric, cell_at(at));
    if (const auto metric = find_metric(cell("Metric Name"), cell("Metric Unit")))
      take_value(*metric, cell("Metric Value"));
  }

  void take_value(MetricScale metric, std::string_view text) {
    if (text.empty() || !is_digit(text.front())) return;  // "n/a"
    numbers_.learn_from(text);
    rows_.back().values.at(static_cast<std::size_t>(metric.metric)) = {std::string(text), metric.scale};
  }

  CountedKernel complete(Row& row, GpuFacts& gpu) const {
    const auto value = [&](Metric metric) {
      const Value& given = row.values.at(static_cast<std::size_t>(metric));
      const std::optional<double> number = numbers_.read(given.text);
      return number ? std::optional(*number * given.scale) : std::nullopt;
    };
    // Passes that are replayed can differ, which takes a share a little past its peak.
    const auto share = [&](Metric metric) { return std::min(value(metric), std::optional(1.0)); };
    if (const auto ms = value(Metric::kMs)) row.kernel.ms = checked_time(input_, row.kernel.name, *ms);
    if (!gpu.multiprocessors) gpu.multiprocessors = value(Metric::kSms);
    Counters& counters = row.kernel.counters;
    counters = {value(Metric::kDramRead), value(Metric::kDramWrite), value(Metric::kL2),
                share(Metric::kSm),       share(Metric::kTensor),    share(Metric::kOccupancy),
                share(Metric::kMemory),   counters.blocks,           value(Metric::kWaves)};
    const double room = value(Metric::kWarpsPerSm).value_or(0) * gpu.multiprocessors.value_or(0);
    constexpr double kWarpThreads = 32;
    if (!counters.waves && counters.blocks && row.threads && room >= 1)
      counters.waves = *counters.blocks * std::ceil(*row.threads / kWarpThreads) / room;
    return std::move(row.kernel);
  }

  const Input& input_;
  char separator_ = 0;
  std::vector<std::string> titles_, cells_;
  std::vector<std::pair<std::size_t, MetricScale>> raw_metrics_;  // by column
  std::string latest_id_;
  std::vector<Row> rows_;
  LocalNumbers numbers_;
  GpuFacts gpu_;
};

bool is_ncu_csv(const Input& input) {
  const std::string_view head = input.clean_head();
  const std::size_t title = find_nocase(head, "Process ID");
  if (title == std::string_view::npos)
    return contains(head, "==PROF==") && input.contains("\"ID\",\"Process ID\"");
  const std::string_view rest = head.substr(head.rfind('\n', title) + 1);
  return is_ncu_header(before(rest, "\n"));
}

void read_ncu_csv(const Input& input, const Options& /*options*/, Evidence& evidence) {
  NcuTable table(input);
  RunFactsScanner facts;
  CsvLines lines(input);
  for (Line line; lines.next(line, table.separator());) {
    if (!table.take(line)) facts.take(line);
  }
  // The rest of what the program printed is of a run that was replayed and slowed.
  Evidence program;
  facts.finish(program);
  evidence.run.gpu = program.run.gpu;
  evidence.run.tensorrt = program.run.tensorrt;
  table.finish(evidence);
}

}  // namespace

const Format kNcuCsv{"ncu-csv", is_ncu_csv, read_ncu_csv};

}  // namespace layerscope
