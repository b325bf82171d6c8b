#include "analyze/load/load.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr double kBytesInMb = 1e6;

struct Figure {
  std::optional<double> value{};
  std::string what{};
};

struct Figures {
  Figure latency, p99, throughput, memory;
};

Figure memory_figure(std::optional<double> bytes, bool is_derived) {
  return {bytes ? std::optional(*bytes / kBytesInMb) : std::nullopt,
          is_derived ? "the engine and its contexts, without CUDA's own, derived"
                     : "the process on the GPU, measured"};
}

Figures figures_of(const LoadPoint& point) {
  const std::string what = point.streams || point.phase ? "end to end, measured" : "at the client, measured";
  return {
      {point.p50_ms, "median, " + what},
      {point.p99_ms, what},
      {point.items_per_second(), point.items_per_inference > 1 ? "items, measured" : "inferences, measured"},
      memory_figure(point.memory_bytes, point.memory_is_derived)};
}

Figures figures_of(const Profile& profile) {
  const Latency& latency = profile.latency;
  const bool is_untraced = latency.untraced && latency.untraced->latency.typical();
  const Spread& spread = is_untraced              ? latency.untraced->latency
                         : latency.host.typical() ? latency.host
                                                  : latency.gpu;
  const std::string basis =
      latency.includes_profiler && !is_untraced ? "measured with the profiler on" : "measured";
  const std::string what = formatted("{}, {}", &spread == &latency.gpu ? "on the GPU" : "end to end", basis);
  Figures figures{{spread.typical(), (spread.median ? "median, " : "mean, ") + what},
                  {spread.p99, what},
                  {latency.throughput_qps, "inferences, " + basis}};
  // With only its stages, and not its whole loop, a frame's rate is an upper bound.
  if (!latency.throughput_qps && profile.frame && profile.frame->period_ms) {
    const Frame& frame = *profile.frame;
    figures.throughput = {frame.rate(), formatted("{}, measured{}", frame.units(),
                                                  frame.includes_profiler ? " with the profiler on" : "")};
  }
  const MemoryFacts& memory = profile.run.memory;
  if (memory.process_peak_bytes) {
    figures.memory = memory_figure(memory.process_peak_bytes, false);
  } else if (memory.engine_bytes && memory.context_bytes) {
    figures.memory = memory_figure(*memory.engine_bytes + *memory.context_bytes, true);
  }
  return figures;
}

std::vector<BudgetRow> rows_of(const Figures& figures, const Budgets& budgets, const std::string& files) {
  std::vector<BudgetRow> rows;
  const auto add = [&](const char* name, const char* unit, std::optional<double> limit, const Figure& figure,
                       std::string_view remedy) {
    if (!limit) return;
    if (!figure.value) throw Error(files, "", formatted("the run has no figure for --{}", name), remedy);
    rows.push_back({name, unit, *limit, *figure.value, figure.what, &figure == &figures.throughput});
  };
  constexpr std::string_view kMeasure = "Measure it with `layerscope run`, or give trtexec's whole log";
  add("latency", "ms", budgets.latency_ms, figures.latency, kMeasure);
  add("p99", "ms", budgets.p99_ms, figures.p99, kMeasure);
  add("throughput", "a second", budgets.throughput, figures.throughput,
      "Measure it with `layerscope run --streams 1`, or give trtexec's whole log");
  add("memory", "MB", budgets.memory_mb, figures.memory, kMeasure);
  return rows;
}

BudgetCheck check_point(const LoadPoint& point, const Budgets& budgets, const std::string& files) {
  return {rows_of(figures_of(point), budgets, files), point.label()};
}

// Every shape must keep the budget, so each figure is the worst one's. A decoder's throughput is its
// decoding's.
BudgetCheck check_every_shape(const Load& load, const Budgets& budgets, const std::string& files) {
  BudgetCheck check;
  for (const LoadPoint& point : load.points) {
    Budgets own = budgets;
    if (point.phase == DecoderPhase::kPrefill) own.throughput.reset();
    for (BudgetRow& row : check_point(point, own, formatted("{}, at {}", files, point.label())).rows) {
      row.what += ", at " + point.label();
      const auto earlier = std::ranges::find(check.rows, row.name, &BudgetRow::name);
      if (earlier == check.rows.end()) {
        check.rows.push_back(row);
      } else if (row.is_least ? row.value < earlier->value : row.value > earlier->value) {
        *earlier = row;
      }
    }
  }
  if (budgets.throughput && std::ranges::none_of(check.rows, &BudgetRow::is_least))
    throw Error(files, "", "the run has no figure for --throughput", "Measure its decoding too");
  return check;
}

// One load must keep the whole budget. If none does, the fastest of those that miss least is shown.
BudgetCheck check_best_load(const Load& load, const Budgets& budgets, const std::string& files) {
  const auto misses = [&](const LoadPoint& point) {
    return std::ranges::count(check_point(point, budgets, files).rows, false, &BudgetRow::passed);
  };
  std::ptrdiff_t fewest = PTRDIFF_MAX;
  for (const LoadPoint& point : load.points) {
    if (point.throughput) fewest = std::min(fewest, misses(point));
  }
  const auto chosen = fastest_point(
      load, [&](const LoadPoint& point) { return point.throughput && misses(point) == fewest; });
  return check_point(load.points[chosen.value_or(0)], budgets, files);
}

}  // namespace

BudgetCheck check_budgets(const Profile& profile, const Budgets& budgets) {
  if (!budgets.latency_ms && !budgets.p99_ms && !budgets.throughput && !budgets.memory_mb)
    throw Error("check needs a budget: give --latency, --p99, --throughput or --memory.");
  const std::string files = join(profile.input_paths(), ", ");
  if (has_error(profile.findings)) {
    throw Error(files, "", formatted("the run shows a failure ({})", profile.findings.front().id),
                "`layerscope doctor` on it gives the cause and the fix");
  }
  if (profile.run.is_superseded)
    throw Error(files, "", "its last run has no times", "Pick another with --run");
  BudgetCheck check = !profile.load ? BudgetCheck{rows_of(figures_of(profile), budgets, files)}
                      : profile.load->is_over_shapes() ? check_every_shape(*profile.load, budgets, files)
                                                       : check_best_load(*profile.load, budgets, files);
  check.warnings = profile.warnings;
  return check;
}

}  // namespace layerscope
