// Asks how well each run's typical time is known, not how wide its samples lie: outliers widen nothing.
#include "analyze/diff/judge.hpp"

#include <algorithm>
#include <cmath>

#include "analyze/diff/diff.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr double kErrorsInInterval = 2.576;  // 99%
constexpr double kMedianOverMeanError = 1.2533;
constexpr double kLeastInferences = 10;  // trtexec never times fewer

// By the order statistics around the median, which assumes no distribution.
double error_of_median(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto count = static_cast<double>(samples.size());
  const auto below =
      static_cast<std::size_t>(std::max(0.0, (count - 1 - (kErrorsInInterval * std::sqrt(count))) / 2));
  return (samples[samples.size() - 1 - below] - samples[below]) / (2 * kErrorsInInterval);
}

// Each statistic gives the deviation of a normal distribution. Outliers only raise it, so the least is taken.
double deviation_of(const Spread& spread, std::optional<double> variation) {
  const double typical = spread.typical().value_or(0);
  double least = spread.stddev.value_or(variation ? *variation * typical : INFINITY);
  for (const auto& [time, deviations] :
       {std::pair(spread.p90, 1.282), std::pair(spread.p95, 1.645), std::pair(spread.p99, 2.326),
        std::pair(spread.min, 1.5), std::pair(spread.max, 1.5)}) {
    if (time) least = std::min(least, std::abs(*time - typical) / deviations);
  }
  return std::isfinite(least) ? least : 0;
}

double latency_error(const Profile& profile, bool on_gpu) {
  const Latency& latency = profile.latency;
  const std::vector<double>& samples = on_gpu ? latency.gpu_samples_ms : latency.host_samples_ms;
  if (!samples.empty()) return error_of_median(samples);
  const auto count = static_cast<double>(latency.inferences.value_or(0) > 0 ? latency.inferences.value_or(0)
                                                                            : profile.iterations.value_or(0));
  return kMedianOverMeanError *
         deviation_of(on_gpu ? latency.gpu : latency.host, on_gpu ? latency.gpu_variation : std::nullopt) /
         std::sqrt(count > 0 ? count : kLeastInferences);
}

// Layers slow down together, so their deviations add.
double layer_sum_error(const Profile& profile) {
  double deviation = 0;
  for (const Layer& layer : profile.layers) deviation += deviation_of(layer.spread, std::nullopt);
  return deviation /
         std::sqrt(static_cast<double>(std::max<std::int64_t>(profile.iterations.value_or(1), 1)));
}

std::vector<std::string> object_to_runs(const Profile& before, const Profile& after, const Diff& diff,
                                        std::string_view measure) {
  const DiffRun &first = diff.runs.front(), &last = diff.runs.back();
  std::vector<std::string> objections;
  for (const auto& [profile, run] : {std::pair(&before, &first), std::pair(&after, &last)}) {
    if (has_error(profile->findings))
      objections.push_back(
          formatted("{} shows a failure ({})", quoted_name(run->label), profile->findings.front().id));
    if (profile->partial) objections.push_back(formatted("{} is cut short", quoted_name(run->label)));
    if (profile->run.is_superseded)
      objections.push_back(
          formatted("the last run in {} has no times (--run picks another)", quoted_name(run->label)));
    if (measure == "layer_sum" && profile->total_ms <= 0.0)
      objections.push_back(formatted("every time in {} is 0", quoted_name(run->label)));
  }
  for (const SetupChange& change : diff.setup) {
    if (change.changes_the_job) objections.push_back(change.text);
  }
  if (measure == "layer_sum" &&
      (before.run.method == TimingMethod::kNcu) != (after.run.method == TimingMethod::kNcu))
    objections.emplace_back("only one layer sum is Nsight Compute's, which runs each kernel alone");
  if (measure == "layer_sum" && (before.trace == nullptr) != (after.trace == nullptr))
    objections.emplace_back("one layer sum is a trace's and the other a profile's");
  if (measure == "frame" && before.frame && after.frame && before.frame->source != after.frame->source)
    objections.push_back(
        formatted("one frame is from {} and the other from {}", before.frame->source, after.frame->source));
  if (measure != "layer_sum" && before.latency.includes_profiler != after.latency.includes_profiler)
    objections.emplace_back("only one latency was measured with the profiler on");
  return objections;
}

}  // namespace

DiffGate measure_gate(const Profile& before, const Profile& after, const Diff& diff) {
  DiffGate gate;
  const auto take = [&](std::string measure, const auto& time_of, const auto& error_of) {
    if (!gate.measure.empty() || !time_of(before) || !time_of(after)) return;
    gate = {std::move(measure), time_of(before).value_or(0), time_of(after).value_or(0)};
    // Of the ratio, as a change from the first time.
    const double scale = gate.before_ms > 0 ? gate.after_ms / gate.before_ms : 1;
    gate.noise_ms = kErrorsInInterval * std::hypot(scale * error_of(before), error_of(after));
  };
  const auto positive = [](std::optional<double> ms) { return ms > 0.0 ? ms : std::nullopt; };
  take(
      "gpu_latency", [&](const Profile& run) { return positive(run.latency.gpu.typical()); },
      [](const Profile& run) { return latency_error(run, true); });
  take("layer_sum", [](const Profile& run) { return run.total_ms; }, layer_sum_error);
  take(
      "host_latency", [&](const Profile& run) { return positive(run.latency.host.typical()); },
      [](const Profile& run) { return latency_error(run, false); });
  take(
      "frame", [&](const Profile& run) { return run.frame ? positive(run.frame->mean_ms()) : std::nullopt; },
      [](const Profile&) { return 0.0; });
  gate.objections = object_to_runs(before, after, diff, gate.measure);
  return gate;
}

void apply_gate(Diff& diff, double percent, bool allow_unlike) {
  DiffGate& gate = diff.gate;
  if (gate.measure.empty()) throw Error("The gate has nothing to judge: the runs have no times in common.");
  if (!gate.objections.empty() && !allow_unlike) {
    throw Error(formatted("The gate cannot judge these runs: {}. Measure them alike, or add --allow-unlike.",
                          join(gate.objections, "; ")));
  }
  const double change = gate.after_ms - gate.before_ms;
  // The same times added in another order differ in their last bits.
  const bool above = change > gate.before_ms * (percent / 100 + 1e-9);
  gate.fail_above = percent;
  gate.tripped = above && change > gate.noise_ms;
  if (above && !gate.tripped) {
    diff.warnings.push_back(
        formatted("The slowdown of {} ms is above the limit but inside the runs' own spread: it is known "
                  "only to within {} ms, so the "
                  "gate passes. Lock the GPU's clocks and measure for longer.",
                  format_ms(change), format_ms(gate.noise_ms)));
  }
}

}  // namespace layerscope
