#include "read/trace/report_run.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/trace/chrome_events.hpp"

namespace layerscope {
namespace {

// nvprof ends a kernel's name with " [128]", its correlation id.
std::uint32_t take_correlation(std::string_view& name) {
  const std::size_t open = name.rfind(" [");
  if (open == std::string_view::npos || !name.ends_with(']')) return 0;
  const std::string_view id = name.substr(open + 2, name.size() - open - 3);
  if (!all_digits(id)) return 0;
  name = name.substr(0, open);
  return parse_short_id(id);
}

bool has_totals(const TraceTotals& totals) {
  return !totals.kernels.empty() || !totals.copies.empty() || !totals.api_calls.empty() ||
         !totals.host_ranges.empty() || !totals.projected_ranges.empty() || !totals.range_kernels.empty();
}

}  // namespace

bool ReportRun::add_gpu_row(const ReportRow& row) {
  std::string_view name = row.text("name");
  const std::optional<EventSpan> span = span_of(row.ns("start"), row.ns("duration"));
  if (!span || name.empty()) return false;
  // With --print-api-trace or unified memory, nvprof lists calls and page faults among the work.
  if (row.text("strm") == "-" && !contains(name, "Memcpy")) return true;
  if (name.starts_with("[Unified Memory ")) {
    if (!contains(name, "Memcpy")) return true;
    name.remove_prefix(1);
  }
  GpuOp& op = timeline.add_op(*span);
  op.correlation = take_correlation(name);
  if (const std::optional<std::int64_t> id = row.count("corrid"))
    op.correlation = static_cast<std::uint32_t>(*id);
  op.name = timeline.intern_kernel(name);
  op.kind = kind_of_gpu_work(name);
  op.stream = static_cast<std::uint32_t>(row.count("strm").value_or(0));
  op.bytes = row.bytes("bytes");
  op.pageable = row.text("srcmemkd") == "Pageable" || row.text("dstmemkd") == "Pageable";
  const std::string_view device = row.text("device");  // "TITAN Xp (0)"
  const std::size_t index = device.rfind('(');
  if (index != std::string_view::npos) op.device = parse_short_id(device.substr(index));
  if (gpu.empty()) gpu = trim(device.substr(0, index));
  return true;
}

void ReportRun::add_gpu_total(Total total) {
  const bool is_kernel = kind_of_gpu_work(total.name) == GpuOpKind::kKernel;
  if (is_kernel) total.name = timeline.trace().strings[timeline.intern_kernel(total.name)];
  (is_kernel ? totals.kernels : totals.copies).push_back(std::move(total));
}

std::optional<Total> read_total(const ReportRow& row, std::string_view name, std::string_view sum,
                                std::string_view calls, std::string_view prefix) {
  const std::optional<double> sum_ms = row.ms(sum);
  const std::int64_t count = row.count(calls).value_or(0);
  if (!sum_ms || count == 0 || row.text(name).empty()) return std::nullopt;
  const auto statistic = [&](std::string_view key) { return row.ms(std::string(prefix) + std::string(key)); };
  return Total{
      std::string(row.text(name)), count, *sum_ms, statistic("med"), statistic("min"), statistic("max"),
      statistic("stddev")};
}

void note_unread_line(const Line& line, const ReportLayout& layout, ReportRun& run) {
  const std::string_view text = trim(line.text);
  const bool has_numbers = std::ranges::count_if(text, is_digit) >= 3;
  const bool is_row = layout.is_csv() ? std::ranges::count(text, ',') + std::ranges::count(text, ';') >= 3
                                      : !text.empty() && is_digit(text[0]);
  if (has_numbers && is_row && run.damaged_rows++ == 0) run.first_damaged_line = line.number;
}

void warn_if_cut(const Input& input, const Line& last_row) {
  if (last_row.terminated) return;
  input.warn(
      formatted("The table stops at line {} with no line end, so it may be cut short.", last_row.number));
}

bool has_report_table(const Input& input, bool (*test)(const ReportLayout& layout),
                      std::initializer_list<std::string_view> distant_marks) {
  if (!input.is_text()) return false;
  const auto passes = [&](std::string_view line) {
    const std::optional<ReportLayout> layout = ReportLayout::of_header(line);
    return layout && test(*layout);
  };
  const std::vector<std::string_view> head = split(input.clean_head(), "\n");
  if (std::ranges::any_of(head, passes)) return true;
  constexpr std::size_t kWholeInHead = 200U << 10U;
  const auto is_present = [&](std::string_view mark) { return input.contains(mark); };
  if (input.head().size() < kWholeInHead || std::ranges::none_of(distant_marks, is_present)) {
    return false;
  }
  LineReader lines(input);
  for (Line line; lines.next(line);) {
    if (passes(line.text)) return true;
  }
  return false;
}

void deliver_run(const Input& input, std::deque<ReportRun>& runs, const Options& options,
                 std::string_view remedy, Evidence& evidence) {
  const auto count = static_cast<int>(runs.size());
  const int number = count > 1 ? options.run.value_or(count) : count;
  if (number < 1 || number > count) {
    input.fail("", "it holds " + counted(count, "run"),
               "Give --run a number from 1 to " + std::to_string(count));
  }
  if (count > 1)
    input.warn(formatted("It holds {} runs; this is run {}. --run picks another.", count, number));
  ReportRun& run = runs[static_cast<std::size_t>(number - 1)];
  if (run.timeline.empty() && !has_totals(run.totals)) {
    input.fail(run.damaged_rows > 0 ? line_place(run.first_damaged_line) : "",
               "no table of kernels or ranges has a row that can be read", remedy);
  }
  if (run.damaged_rows > 0) {
    input.warn(formatted("Left out {} that could not be read, the first at line {}.",
                         counted(run.damaged_rows, "row"), run.first_damaged_line));
  }
  evidence.run.gpu.name = run.gpu;
  if (!run.timeline.empty()) run.timeline.finish(evidence, remedy);
  if (has_totals(run.totals)) evidence.trace_totals = std::make_shared<TraceTotals>(std::move(run.totals));
}

}  // namespace layerscope
