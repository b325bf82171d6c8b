// Nsight Compute's CSV: a row for each metric, or with `--page raw` a column. The program's output is around
// it.
#include <algorithm>
#include <cmath>
#include <map>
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

constexpr std::string_view kCutRow = "its last row is cut short, and was left out";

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
      ++tables_;
      return true;
    }
    if (line.text.starts_with("==ERROR==") && cut_by_.empty())
      cut_by_ = formatted("Nsight Compute failed ({})", trim(after(line.text, "==ERROR==")));
    launches_ += line.text.starts_with("==PROF== Profiling \"") ? 1 : 0;
    cells_ = separator_ == 0 ? std::vector<std::string>() : csv_cells(line.text, separator_);
    if (cells_.size() < 5) {
      if (!line.terminated && !rows_.empty() && line.text.starts_with('"')) cut_by_ = kCutRow;
      return false;
    }
    if (cell("ID").empty() && cell("Kernel Name").empty()) {
      for (std::size_t at = 0; at < titles_.size(); ++at) {
        if (const auto metric = find_metric(titles_[at], cell_at(at))) raw_metrics_.emplace_back(at, *metric);
      }
      return true;
    }
    if (!parse_local_number(cell("ID"))) return false;
    const bool is_cut = !line.terminated && line.text.starts_with('"') && !line.text.ends_with('"') &&
                        !line.text.ends_with(separator_);
    if (is_cut || (!line.terminated && cell("Kernel Name").empty())) {
      cut_by_ = kCutRow;
    } else if (!cell("Kernel Name").empty()) {
      take_row();
    }
    return true;
  }

  void finish(Evidence& evidence) {
    if (rows_.empty())
      input_.fail("", "Nsight Compute profiled no kernel", "Look at its messages, and at its filters");
    GpuFacts& gpu = evidence.run.gpu;
    if (gpu.name.empty()) gpu.name = gpu_.name;
    if (gpu.compute_capability.empty()) gpu.compute_capability = gpu_.compute_capability;
    drop_unfinished_kernel();
    if (cut_by_.empty() && launches_ > rows_.size())
      cut_by_ = formatted("it has {} of the {} that were profiled", rows_.size(),
                          counted(static_cast<std::int64_t>(launches_), "kernel"));
    std::vector<CountedKernel> kernels;
    kernels.reserve(rows_.size());
    for (auto& [id, row] : rows_) kernels.push_back(complete(row, gpu));
    LayerTable& table = evidence.counted.emplace(counted_layers(std::move(kernels), evidence.warnings));
    if (cut_by_.empty()) return;
    table.partial = table.iterations == 1;
    input_.warn(cut_by_ +
                (table.partial ? ", so kernels may be missing" : ", but whole inferences came before that"));
  }

 private:
  struct Value {
    std::string text;
    double scale = 1;
  };
  struct Row {
    CountedKernel kernel;
    std::optional<double> threads;  // in a block
    int lines = 0;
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

  // A number from 1,000 up has its digits grouped, in the machine's locale.
  [[nodiscard]] std::int64_t launch_number() const {
    std::string digits(cell("ID"));
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    return parse_integer(digits).value_or(0);
  }

  // Every kernel has a line for each metric, so a file that stops between lines shows in its last one.
  void drop_unfinished_kernel() {
    if (rows_.size() < 2) return;
    const auto last = std::prev(rows_.end());
    const auto has_more = [&](const auto& row) { return row.second.lines > last->second.lines; };
    if (!std::all_of(rows_.begin(), last, has_more)) return;
    rows_.erase(last);
    if (cut_by_.empty()) cut_by_ = "its last kernel is cut short, and was left out";
  }

  void take_row() {
    const auto [entry, is_new] =
        rows_.try_emplace({tables_, std::string(cell("Process ID")), launch_number()});
    latest_ = &entry->second;
    if (!cell("Metric Name").empty()) ++latest_->lines;  // the lines of advice differ in number
    if (is_new) {
      check_layer_count(input_, rows_.size());
      Row& row = *latest_;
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
    numbers_.learn_from(text, metric.is_whole);
    latest_->values.at(static_cast<std::size_t>(metric.metric)) = {std::string(text), metric.scale};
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
  // By table, process and ID, which is the order of their launch however the file is sorted.
  std::map<std::tuple<int, std::string, std::int64_t>, Row> rows_;
  Row* latest_ = nullptr;
  int tables_ = 0;
  std::size_t launches_ = 0;  // that its progress messages count
  std::string cut_by_;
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
