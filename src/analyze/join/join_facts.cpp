#include "analyze/join/join.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// trtexec prints six significant digits.
bool same_printed_time(double a, double b) { return std::abs(a - b) <= 1e-4 * std::max(a, b); }

std::string plain_gpu_name(std::string_view name) {
  consume(name, "NVIDIA ");
  return to_lower(name);
}

bool versions_agree(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() || (a + ".").starts_with(b + ".") || (b + ".").starts_with(a + ".");
}

// Samples may include the warm-up, which a summary leaves out; but its extremes must be among them.
bool summary_fits_samples(const Spread& summary, const std::vector<double>& samples) {
  const auto occurs = [&](const std::optional<double>& time) {
    return !time ||
           std::ranges::any_of(samples, [&](double sample) { return same_printed_time(sample, *time); });
  };
  return occurs(summary.min) && occurs(summary.max);
}

bool latencies_agree(const Latency& a, const Latency& b) {
  if (!a.gpu.mean || !b.gpu.mean) return true;
  if (a.gpu_samples_ms.empty() == b.gpu_samples_ms.empty())
    return same_printed_time(*a.gpu.mean, *b.gpu.mean);
  return a.gpu_samples_ms.empty() ? summary_fits_samples(a.gpu, b.gpu_samples_ms)
                                  : summary_fits_samples(b.gpu, a.gpu_samples_ms);
}

void check_same_run(const Evidence& a, const Evidence& b) {
  const auto differ = [](const std::string& x, const std::string& y) {
    return !x.empty() && !y.empty() && x != y;
  };
  if (differ(plain_gpu_name(a.run.gpu.name), plain_gpu_name(b.run.gpu.name))) {
    refuse_different_runs(
        a, b, formatted("the GPU is {} in one and {} in the other", a.run.gpu.name, b.run.gpu.name));
  }
  if (!versions_agree(a.run.tensorrt, b.run.tensorrt)) {
    refuse_different_runs(
        a, b, formatted("TensorRT is {} in one and {} in the other", a.run.tensorrt, b.run.tensorrt));
  }
  if (a.run.precision.starts_with("FP32") && b.run.precision.starts_with("FP32") &&
      a.run.precision != b.run.precision) {
    refuse_different_runs(
        a, b, formatted("one was built as {} and the other as {}", a.run.precision, b.run.precision));
  }
  if (!latencies_agree(a.latency, b.latency)) {
    refuse_different_runs(a, b,
                          formatted("their GPU times differ (means of {:.6g} and {:.6g} ms)",
                                    *a.latency.gpu.mean, *b.latency.gpu.mean));
  }
  if (a.counted && b.counted) refuse_different_runs(a, b, "both hold counters");
  if (a.frame && b.frame) refuse_different_runs(a, b, "both hold times by stage");
  if (a.load && b.load) refuse_different_runs(a, b, "both hold a sweep");
  if (a.model && b.model) refuse_different_runs(a, b, "both are models");
}

void fill(std::string& kept, const std::string& other) {
  if (kept.empty()) kept = other;
}

template <typename T>
void fill(std::optional<T>& kept, const std::optional<T>& other) {
  if (!kept) kept = other;
}

template <typename T>
void fill(std::vector<T>& kept, const std::vector<T>& other) {
  if (kept.empty()) kept = other;
}

void fill(Spread& kept, const Spread& other) {
  if (!kept.typical()) kept = other;
}

void fill(RunFacts& kept, const RunFacts& other) {
  for (const auto field : {&RunFacts::tensorrt, &RunFacts::command, &RunFacts::model, &RunFacts::precision}) {
    fill(kept.*field, other.*field);
  }
  for (const auto field :
       {&RunFacts::requested_iterations, &RunFacts::dla_core, &RunFacts::auxiliary_streams}) {
    fill(kept.*field, other.*field);
  }
  for (const auto field : {&GpuFacts::multiprocessors, &GpuFacts::clock_ghz, &GpuFacts::memory_clock_ghz,
                           &GpuFacts::memory_bus_bits, &GpuFacts::memory_bytes}) {
    fill(kept.gpu.*field, other.gpu.*field);
  }
  for (const auto field :
       {&MemoryFacts::engine_bytes, &MemoryFacts::weights_bytes, &MemoryFacts::activation_bytes,
        &MemoryFacts::scratch_bytes, &MemoryFacts::context_bytes, &MemoryFacts::process_peak_bytes}) {
    fill(kept.memory.*field, other.memory.*field);
  }
  kept.memory.peak_by_difference = kept.memory.peak_by_difference || other.memory.peak_by_difference;
  fill(kept.energy, other.energy);
  fill(kept.board, other.board);
  if (kept.host == Host::kUnknown) kept.host = other.host;
  fill(kept.method, other.method);
  kept.capturable = kept.capturable && other.capturable;
  kept.strongly_typed = kept.strongly_typed || other.strongly_typed;
  fill(kept.gpu.name, other.gpu.name);
  fill(kept.gpu.compute_capability, other.gpu.compute_capability);
  fill(kept.gpu.throttling, other.gpu.throttling);
  kept.is_superseded = kept.is_superseded || other.is_superseded;
  kept.input_shapes.insert(other.input_shapes.begin(), other.input_shapes.end());
  kept.options.insert(other.options.begin(), other.options.end());
}

void fill(Latency& kept, const Latency& other) {
  for (const auto field : {&Latency::host, &Latency::gpu, &Latency::enqueue, &Latency::h2d, &Latency::d2h}) {
    fill(kept.*field, other.*field);
  }
  fill(kept.throughput_qps, other.throughput_qps);
  fill(kept.inferences, other.inferences);
  fill(kept.server_ms, other.server_ms);
  fill(kept.queue_ms, other.queue_ms);
  fill(kept.model_share, other.model_share);
  fill(kept.gpu_variation, other.gpu_variation);
  if (kept.gpu_samples_ms.empty()) kept.warm_up_samples = other.warm_up_samples;
  fill(kept.gpu_samples_ms, other.gpu_samples_ms);
  fill(kept.host_samples_ms, other.host_samples_ms);
  kept.includes_profiler = kept.includes_profiler || other.includes_profiler;
}

}  // namespace

void refuse_different_runs(const Evidence& one, const Evidence& other, std::string_view reason) {
  throw Error(formatted("{} and {}", one.file.path, other.file.path), "",
              formatted("these are of different runs: {}", reason),
              "Give the files of one run, or compare two with `layerscope diff`");
}

RunDescription join_facts(const std::vector<Evidence>& files) {
  RunDescription profile;
  for (const Evidence& file : files) {
    for (const Evidence* earlier = files.data(); earlier != &file; ++earlier) check_same_run(*earlier, file);
    profile.inputs.push_back(file.file);
    extend(profile.warnings, file.warnings);
    if (file.model) profile.model = file.model;
    if (file.frame) profile.frame = file.frame;
    if (file.load) profile.load = file.load;
    if (file.trials) profile.trials = *file.trials;
    if (file.file.format == "layerscope-profile") profile.run.memory = file.run.memory;  // finer than a log's
    if (file.times) fill(profile.run, file.run);  // a build log's command is not the one that was timed
    if (file.latency.gpu_samples_ms.empty())
      fill(profile.latency, file.latency);  // summaries omit the warm-up
  }
  for (const Evidence& file : files) {
    fill(profile.run, file.run);
    fill(profile.latency, file.latency);
  }
  if (profile.run.board) extend(profile.run.gpu.throttling, profile.run.board->throttling);
  return profile;
}

std::optional<std::string> check_latency_fits(const std::vector<Evidence>& files, const Breakdown& profile) {
  // Timing each layer only adds to the sum, so it cannot fall far below the whole.
  constexpr double kImpossible = 0.4;
  constexpr double kSuspect = 0.75;
  if (profile.trace || profile.partial || profile.run.method == TimingMethod::kNcu || !profile.total_ms ||
      !profile.latency.gpu.typical())
    return std::nullopt;
  const auto timed = std::ranges::find_if(files, [](const Evidence& file) { return file.times.has_value(); });
  const auto whole = std::ranges::find_if(
      files, [](const Evidence& file) { return file.latency.gpu.typical().has_value(); });
  if (timed == files.end() || whole == files.end() || timed->latency.gpu.typical()) return std::nullopt;
  const double gpu_ms = *profile.latency.gpu.typical();
  const std::string reason = formatted("the layers add up to {} ms, but a whole inference took {} ms",
                                       format_ms(*profile.total_ms), format_ms(gpu_ms));
  if (*profile.total_ms < kImpossible * gpu_ms && profile.run.method != TimingMethod::kCupti)
    refuse_different_runs(*timed, *whole, reason);
  if (*profile.total_ms >= kSuspect * gpu_ms) return std::nullopt;
  return formatted("{} and {} may be of different runs: {}", timed->file.path, whole->file.path, reason);
}

}  // namespace layerscope
