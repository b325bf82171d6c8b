// The reports of `nsys stats` and `nsys profile --stats`, as text or CSV. They are known by their columns,
// since their names changed in 2023 and CSV files do not carry them.
#include <algorithm>
#include <set>

#include "base/statistics.hpp"
#include "base/strings.hpp"
#include "read/csv.hpp"
#include "read/format.hpp"
#include "read/trace/report_run.hpp"

namespace layerscope {
namespace {

enum class NsysReport : std::uint8_t {
  kUnknown,
  kKernels,         // cuda_gpu_kern_sum, cuda_gpu_kern_gb_sum
  kCopies,          // cuda_gpu_mem_time_sum
  kMixed,           // cuda_gpu_sum, cuda_api_gpu_sum
  kCalls,           // cuda_api_sum, and osrt_sum, which has the same columns
  kHostRanges,      // nvtx_sum, nvtx_pushpop_sum, nvtx_startend_sum
  kProjectedSums,   // nvtx_gpu_proj_sum
  kProjectedTrace,  // nvtx_gpu_proj_trace
  kRangeKernels,    // nvtx_kern_sum
  kGpuTrace,        // cuda_gpu_trace
};

NsysReport classify_report(const ReportLayout& layout) {
  if (layout.has("totalprojtime") && layout.has("range")) return NsysReport::kProjectedSums;
  if (layout.has("projectedduration") && layout.has("name")) return NsysReport::kProjectedTrace;
  if (layout.has("start") && layout.has("ctx") && layout.has("strm")) return NsysReport::kGpuTrace;
  if (!layout.has("totaltime")) return NsysReport::kUnknown;
  if (layout.has("nvtxrange") && layout.has("kernelname")) return NsysReport::kRangeKernels;
  // Home-made layer tables have a name and a total too.
  if (!layout.has("min") || !layout.has("max")) return NsysReport::kUnknown;
  if (layout.has("category") && layout.has("operation")) return NsysReport::kMixed;
  if (layout.has("count") && layout.has("operation")) return NsysReport::kCopies;
  if (layout.has("instances") && layout.has("range")) return NsysReport::kHostRanges;
  if (layout.has("instances") && layout.has("name")) return NsysReport::kKernels;
  const bool has_calls = layout.has("numcalls") || (layout.has("calls") && layout.has("time%"));
  return has_calls && layout.has("name") ? NsysReport::kCalls : NsysReport::kUnknown;
}

// "TensorRT:conv1", ":conv1" or "conv1". A name may have colons of its own, so only known domains go.
std::string take_domain(std::string& name) {
  for (const std::string_view domain : {"TensorRT", "myelin-exec", "NCCL", "cuBLAS", "cuDNN", ""}) {
    const std::string prefix = std::string(domain) + ":";
    if (!name.starts_with(prefix) || name.starts_with(prefix + ":")) continue;
    name.erase(0, prefix.size());
    return std::string(domain);
  }
  return {};
}

// The instances of one range in nvtx_gpu_proj_trace.
struct ProjectedSamples {
  std::string name;
  std::vector<double> ms;
  double levels = 0, children = 0, operations = 0;
};

class NsysStatsReader {
 public:
  explicit NsysStatsReader(const Input& input) : input_(input) { runs_.emplace_back(input); }

  void read(const Options& options, Evidence& evidence) {
    CsvLines lines(input_);
    for (Line line; lines.next(line, report_ == NsysReport::kUnknown ? '\0' : layout_.separator());) {
      const std::string_view text = trim(line.text);
      if (std::optional<ReportLayout> layout = ReportLayout::of_header(line.text)) {
        begin_table(std::move(*layout));
      } else if ((contains(text, " Summary") && text.ends_with(':')) || text.ends_with(" stats report") ||
                 text.starts_with("Processing [") || text.starts_with("Generated:")) {
        end_table();
      } else if (report_ != NsysReport::kUnknown && !text.empty() && !layout_.absorb(line.text)) {
        if (!add_row(layout_.row(line.text))) note_unread_line(line, layout_, runs_.back());
        warn_if_cut(input_, line);
      }
    }
    end_table();
    deliver_run(input_, runs_, options,
                "Give the trace itself, or run nsys stats --report cuda_gpu_kern_sum,nvtx_kern_sum",
                evidence);
  }

 private:
  void begin_table(ReportLayout layout) {
    end_table();
    layout_ = std::move(layout);
    report_ = classify_report(layout_);
    // Several reports share the columns of calls and of ranges; any other that recurs is of a new run.
    const bool may_recur = report_ == NsysReport::kUnknown || report_ == NsysReport::kCalls ||
                           report_ == NsysReport::kHostRanges || report_ == NsysReport::kMixed;
    if (!may_recur && !seen_.insert(layout_.signature()).second) {
      seen_ = {layout_.signature()};
      runs_.emplace_back(input_);
      carry_over_leading_tables();
    }
    if (!may_recur) leading_ = {runs_.back().totals.host_ranges.size(), runs_.back().totals.api_calls.size()};
    // Two reports may both list the kernels.
    has_kernels_ = !runs_.back().totals.kernels.empty();
    has_copies_ = !runs_.back().totals.copies.empty();
  }

  // A run's ranges and calls are printed before its kernels, and so were taken for the last run's.
  void carry_over_leading_tables() {
    TraceTotals& last = runs_[runs_.size() - 2].totals;
    const auto move_tail = [](auto& from, std::size_t kept, auto& to) {
      if (kept == 0) return;
      to.assign(from.begin() + static_cast<std::ptrdiff_t>(kept), from.end());
      from.resize(kept);
    };
    move_tail(last.host_ranges, leading_.first, runs_.back().totals.host_ranges);
    move_tail(last.api_calls, leading_.second, runs_.back().totals.api_calls);
  }

  void end_table() {
    report_ = NsysReport::kUnknown;
    std::vector<RangeTotal>& ranges = runs_.back().totals.projected_ranges;
    if (!samples_.empty()) ranges.clear();
    for (ProjectedSamples& samples : samples_) {
      const auto count = static_cast<double>(samples.ms.size());
      const Spread spread = spread_of(samples.ms);
      const std::string domain = take_domain(samples.name);
      ranges.push_back(
          {{samples.name, static_cast<std::int64_t>(samples.ms.size()), spread.mean.value_or(0) * count,
            spread.median, spread.min, spread.max, spread.stddev},
           domain,
           samples.levels / count,
           samples.children / count,
           samples.operations});
    }
    runs_.back().totals.in_order |= !samples_.empty();
    samples_.clear();
    sample_index_.clear();
  }

  bool add_row(const ReportRow& row) {
    ReportRun& run = runs_.back();
    switch (report_) {
      case NsysReport::kGpuTrace:
        run.timeline.trace().coarse_starts |=
            contains_nocase(row.text("start"), "e+");  // a spreadsheet's doing
        return run.add_gpu_row(row);
      case NsysReport::kProjectedTrace:
        return add_projected_instance(row);
      case NsysReport::kRangeKernels:
        return add_range_kernel(row);
      case NsysReport::kHostRanges:
        return add_range(row, read_total(row, "range", "totaltime", "instances"), run.totals.host_ranges);
      case NsysReport::kProjectedSums:
        return run.totals.in_order ||
               add_range(row, read_total(row, "range", "totalprojtime", "rangeinstances", "proj"),
                         run.totals.projected_ranges);
      default:
        return add_total(row);
    }
  }

  bool add_total(const ReportRow& row) {
    const auto first_of = [&](std::initializer_list<std::string_view> keys) {
      const auto* key = std::ranges::find_if(keys, [&](auto each) { return layout_.has(each); });
      return key == keys.end() ? std::string_view() : *key;
    };
    std::optional<Total> total = read_total(row, first_of({"name", "operation"}), "totaltime",
                                            first_of({"instances", "count", "numcalls", "calls"}));
    if (!total) return false;
    if (report_ == NsysReport::kCalls || row.text("category") == "CUDA_API") {
      if (total->name.starts_with("cu")) runs_.back().totals.api_calls.push_back(std::move(*total));
    } else if (!(kind_of_gpu_work(total->name) == GpuOpKind::kKernel ? has_kernels_ : has_copies_)) {
      runs_.back().add_gpu_total(std::move(*total));
    }
    return true;
  }

  static bool add_range(const ReportRow& row, std::optional<Total> total, std::vector<RangeTotal>& ranges) {
    if (!total) return false;
    const std::string domain = take_domain(total->name);
    ranges.push_back({std::move(*total), domain, row.number("avgrangelvl"), row.number("avgnumchild"),
                      row.count("totalgpuops")});
    return true;
  }

  bool add_range_kernel(const ReportRow& row) {
    std::optional<Total> kernel = read_total(row, "kernelname", "totaltime", "kerninst");
    if (!kernel) return false;
    std::string range(row.text("nvtxrange"));
    const std::string domain = take_domain(range);
    runs_.back().totals.range_kernels.push_back(
        {range, domain, row.count("nvtxinst").value_or(0), std::move(*kernel)});
    return true;
  }

  bool add_projected_instance(const ReportRow& row) {
    const std::optional<double> ms = row.ms("projectedduration");
    if (!ms || row.text("name").empty()) return false;
    const auto [entry, is_new] = sample_index_.try_emplace(std::string(row.text("name")), samples_.size());
    if (is_new) samples_.push_back({.name = entry->first, .ms = {}});
    ProjectedSamples& samples = samples_[entry->second];
    samples.ms.push_back(*ms);
    samples.levels += row.number("lvl").value_or(0);
    samples.children += static_cast<double>(row.count("numchild").value_or(0));
    samples.operations += static_cast<double>(row.count("numgpuops").value_or(0));
    return true;
  }

  const Input& input_;
  std::deque<ReportRun> runs_;
  ReportLayout layout_;
  NsysReport report_ = NsysReport::kUnknown;
  std::set<std::string> seen_;
  std::pair<std::size_t, std::size_t> leading_;  // the ranges and calls that came before the latest GPU table
  bool has_kernels_ = false, has_copies_ = false;
  std::vector<ProjectedSamples> samples_;
  std::map<std::string, std::size_t> sample_index_;
};

bool recognise_nsys_stats(const Input& input) {
  const auto is_report = [](const ReportLayout& layout) {
    return classify_report(layout) != NsysReport::kUnknown;
  };
  return has_report_table(input, is_report, {"StdDev"});
}

void read_nsys_stats(const Input& input, const Options& options, Evidence& evidence) {
  NsysStatsReader(input).read(options, evidence);
}

}  // namespace

const Format kNsysStats{"nsys-stats", recognise_nsys_stats, read_nsys_stats};

}  // namespace layerscope
