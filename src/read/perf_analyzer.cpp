// Triton's perf_analyzer, as text or as its CSV: for each load, where a request's time goes.
#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/csv.hpp"
#include "read/doctor/scan_log.hpp"
#include "read/format.hpp"
#include "read/layer_rows.hpp"

namespace layerscope {
namespace {

struct Level {
  std::string label;  // "request concurrency: 4"
  Latency latency{};
  std::optional<double> server_inferences{}, executions{};  // which differ where the server batches requests
};

// "7719 usec" at the start of a text.
std::optional<double> leading_usec(std::string_view text) {
  text = trim(text);
  const std::optional<double> usec =
      contains(text, " usec") ? parse_number(before(text, " usec")) : std::nullopt;
  return usec >= 0.0 && usec < 1e15 ? std::optional(usec.value_or(0) / 1000) : std::nullopt;
}

// "7296 usec (overhead 31 usec + queue 44 usec + compute input 5286 usec + …)". Old releases have one
// "compute".
void take_breakdown(std::string_view text, Latency& latency) {
  const auto part = [&](std::string_view name) { return leading_usec(after(text, name)); };
  latency.server_ms = leading_usec(text);
  latency.queue_ms = part("queue ");
  latency.h2d.mean = part("compute input ");
  latency.d2h.mean = part("compute output ");
  latency.gpu.mean = latency.h2d.mean ? part("compute infer ") : part("compute ");
}

void take_text_line(std::string_view text, std::vector<Level>& loads) {
  const std::string_view key = before(text, ":"), value = trim(after(text, ":"));
  if (equals_nocase(key, "Request concurrency") || equals_nocase(key, "Request Rate"))
    loads.push_back({to_lower(text)});
  if (loads.empty() && (key == "Client" || key == "Avg request latency")) loads.emplace_back();
  if (loads.empty()) return;
  Latency& latency = loads.back().latency;
  if (key == "Throughput") latency.throughput_qps = parse_number(before(value, " "));
  if (key == "Request count") latency.inferences = parse_integer(value);
  if (key == "Inference count" && !latency.server_ms) loads.back().server_inferences = parse_number(value);
  if (key == "Execution count" && !latency.server_ms) loads.back().executions = parse_number(value);
  if (key == "Avg latency") {
    latency.host.mean = leading_usec(value);
    latency.host.stddev = leading_usec(after(value, "deviation "));
  }
  for (const auto& [name, member] :
       {std::pair("p50 latency", &Spread::median), std::pair("p90 latency", &Spread::p90),
        std::pair("p95 latency", &Spread::p95), std::pair("p99 latency", &Spread::p99)}) {
    if (key == name) latency.host.*member = leading_usec(value);
  }
  // An ensemble's own line comes first, and then its models'.
  if (key == "Avg request latency" && !latency.server_ms) take_breakdown(value, latency);
}

Level load_of_row(const std::vector<std::string>& titles, const std::vector<std::string>& cells) {
  const auto cell = [&](std::string_view title) {
    const auto at = static_cast<std::size_t>(
        std::ranges::find_if(titles, [&](const std::string& own) { return equals_nocase(own, title); }) -
        titles.begin());
    return at < std::min(titles.size(), cells.size()) ? cells[at] : std::string();
  };
  // They are whole microseconds, so a mark before three digits groups them.
  const auto ms = [&](std::string_view title) {
    std::string digits = cell(title);
    const std::size_t mark = digits.find_last_not_of("0123456789");
    if (mark != std::string::npos && digits.size() - mark == 4 && is_digit(digits[0]))
      std::erase_if(digits, [](char c) { return !is_digit(c); });
    const std::optional<double> usec = parse_local_number(digits);
    return usec >= 0.0 && usec < 1e15 ? std::optional(usec.value_or(0) / 1000) : std::nullopt;
  };
  Level load{to_lower(formatted("{}: {}", titles[0], cells[0]))};
  Latency& latency = load.latency;
  latency.throughput_qps = parse_local_number(cell("Inferences/Second"));
  latency.host = {.mean = ms("Avg latency"),
                  .median = ms("p50 latency"),
                  .min = {},
                  .max = {},
                  .p90 = ms("p90 latency"),
                  .p95 = ms("p95 latency"),
                  .p99 = ms("p99 latency"),
                  .stddev = {}};
  latency.queue_ms = ms("Server Queue");
  latency.h2d.mean = ms("Server Compute Input");
  latency.gpu.mean = latency.h2d.mean ? ms("Server Compute Infer") : ms("Server Compute");
  latency.d2h.mean = ms("Server Compute Output");
  if (latency.queue_ms && latency.gpu.mean)
    latency.server_ms =
        *latency.queue_ms + *latency.gpu.mean + latency.h2d.mean.value_or(0) + latency.d2h.mean.value_or(0);
  return load;
}

// Each execution keeps an instance of the model busy, so with several instances the share can pass 1.
std::optional<double> model_share_of(const Level& level, double batch) {
  const Latency& latency = level.latency;
  if (!latency.gpu.mean || !latency.throughput_qps) return std::nullopt;
  const double executions_each = level.server_inferences > 0.0 && level.executions >= 0.0
                                     ? std::min(1.0, *level.executions / *level.server_inferences)
                                     : 1 / batch;
  return *latency.throughput_qps * executions_each * *latency.gpu.mean / 1000;
}

LoadPoint point_of(const Level& level, std::optional<std::int64_t> batch) {
  const Latency& latency = level.latency;
  const std::string_view amount = before(trim(after(level.label, ":")), " ");
  const bool is_rate = contains(level.label, "rate");
  return {.batch = batch,
          .concurrency = is_rate ? std::nullopt : parse_integer(amount),
          .rate = is_rate ? parse_local_number(amount) : std::nullopt,
          .throughput = latency.throughput_qps,
          .p50_ms = latency.host.median,
          .p99_ms = latency.host.p99,
          .gpu_ms = latency.gpu.mean,
          .copy_in_ms = latency.h2d.mean,
          .copy_out_ms = latency.d2h.mean,
          .queue_ms = latency.queue_ms,
          .model_share = latency.model_share};
}

// Its CSV lists them by throughput, and a binary search in its own order. A level that comes twice is of
// another run.
std::optional<Load> sweep_of(const std::vector<Level>& levels, std::optional<std::int64_t> batch) {
  std::map<std::pair<std::optional<std::int64_t>, std::optional<double>>, LoadPoint> in_order;
  for (const Level& level : levels) {
    const LoadPoint point = point_of(level, batch);
    const bool is_whole =
        point.throughput >= 0.0 && point.throughput < 1e15 && (point.concurrency > 0 || point.rate > 0.0);
    if (is_whole && !in_order.try_emplace({point.concurrency, point.rate}, point).second) return std::nullopt;
  }
  if (in_order.size() < 2 || in_order.size() > limits::kLoadPoints) return std::nullopt;
  Load load;
  for (const auto& [level, point] : in_order) load.points.push_back(point);
  return load;
}

bool is_analyzer_header(std::string_view line) {
  return contains_nocase(line, "Inferences/Second") && contains_nocase(line, "Server Queue");
}

bool is_perf_analyzer(const Input& input) {
  const std::string_view head = input.clean_head();
  const bool has_report = contains(head, "Avg request latency: ") ||
                          (contains(head, "Request concurrency: ") && contains(head, " infer/sec"));
  return (has_report || is_analyzer_header(head)) && !contains(head, "=== Profile (");
}

void read_perf_analyzer(const Input& input, const Options& options, Evidence& evidence) {
  std::vector<Level> loads;
  std::vector<std::string> titles;
  char separator = 0;
  LineReader lines(input);
  for (Line line; lines.next(line);) {
    const std::string_view text = trim(line.text);
    if (is_analyzer_header(text) && csv_separator(text) != 0) {
      titles = csv_cells(text, separator = csv_separator(text));
    } else if (const auto cells = separator == 0 ? std::vector<std::string>() : csv_cells(text, separator);
               cells.size() > 2) {
      loads.push_back(load_of_row(titles, cells));
    } else {
      take_text_line(text, loads);
    }
    if (text.starts_with("Batch size: ")) evidence.run.options["Batch"] = after(text, ": ");
    check_layer_count(input, loads.size());
  }
  scan_log(input, evidence);
  std::erase_if(
      loads, [](const Level& load) { return !load.latency.host.typical() && !load.latency.gpu.typical(); });
  if (loads.empty()) return;
  const auto batch_option = evidence.run.options.find("Batch");
  std::optional<std::int64_t> batch =
      batch_option == evidence.run.options.end() ? std::nullopt : parse_integer(batch_option->second);
  if (batch <= 1) batch.reset();
  for (Level& level : loads) {
    if (level.latency.gpu.mean == 0.0) level.latency.gpu = {};  // an ensemble reports 0 for itself
    level.latency.model_share = model_share_of(level, static_cast<double>(batch.value_or(1)));
  }
  if (!options.run) evidence.load = sweep_of(loads, batch);
  Level& chosen =
      loads[choose_run(input, loads.size(), loads.size() - 1, options.run, evidence.load.has_value())];
  if (!chosen.label.empty()) evidence.run.options["Load"] = chosen.label;
  evidence.latency = std::move(chosen.latency);
  evidence.run.host = Host::kTriton;
}

}  // namespace

const Format kPerfAnalyzer{"perf-analyzer", is_perf_analyzer, read_perf_analyzer};

}  // namespace layerscope
