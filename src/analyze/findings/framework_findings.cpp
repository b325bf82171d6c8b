#include "analyze/findings/families.hpp"

#include <algorithm>
#include <array>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "model/trace_summary.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

struct FrameworkAdvice {
  Host integration;
  std::string_view enable;
};

constexpr auto kFrameworkAdvice = std::to_array<FrameworkAdvice>({
    {Host::kTfTrt,
     "Run the converted graph, not the original. Read the conversion's log for a missing libnvinfer, 0 "
     "candidate segments or \"native segment\"."},
    {Host::kTorchTensorRt,
     "Call the module that torch_tensorrt.compile returns. Compile with require_full_compilation=True to "
     "learn what cannot be converted."},
    {Host::kOnnxRuntime,
     "Put TensorrtExecutionProvider first in providers, and check session.get_providers(). The session falls "
     "back if TensorRT's libraries do not load."},
    {Host::kUnknown, "Read the program's log for the failure that made it fall back."},
});

const FrameworkAdvice& advice_for(Host integration) {
  return *std::find_if(kFrameworkAdvice.begin(), kFrameworkAdvice.end() - 1,
                       [&](const FrameworkAdvice& row) { return row.integration == integration; });
}

Finding tensorrt_not_used(const TensorRtUse& use, bool framework_trace) {
  return {.id = "tensorrt-not-used",
          .severity = use.expected || framework_trace ? Severity::kWarning : Severity::kInfo,
          .message = use.expected ? "TensorRT was asked for, but ran none of the inference."
                                  : "TensorRT ran none of this work.",
          .evidence = use.evidence,
          .fix = formatted("{} Give that log to layerscope doctor.", advice_for(use.integration).enable)};
}

Finding low_coverage(const Assessment& profile, double share) {
  const TensorRtUse& use = profile.trace->tensorrt;
  Finding finding{.id = "low-tensorrt-coverage", .at_stake_ms = use.outside_ms};
  finding.message = formatted("TensorRT has {} of the time", format_percent(share));
  if (use.engines > 1) finding.message += formatted(", cut into {} engines", *use.engines);
  finding.message += ".";
  for (const OutsideOperator& outside : use.outside) {
    finding.evidence.push_back(
        formatted("{} takes {} outside TensorRT", quoted_name(outside.name), format_percent(outside.share)));
  }
  finding.fix = "Replace the operators at the cuts with ones that TensorRT has, or move them out.";
  if (use.engines > 1)
    finding.fix += tensorrt::Setup(profile.run)
                       .advise(".[[ Raise <smallest-engine> so that tiny engines go.]]")
                       .substr(1);
  return finding;
}

// A framework runs on the CPU what has no GPU kernel, and copies its tensors there and back.
std::optional<Finding> operators_on_cpu(const Assessment& profile) {
  constexpr double kLeastShareOnCpu = 0.1;
  constexpr std::size_t kListed = 5;
  const TraceSummary& trace = *profile.trace;
  if (trace.cpu_operators.empty() || trace.timings.empty() || !trace.timings.front().ledger)
    return std::nullopt;
  double cpu_ms = 0;
  for (const CpuOperator& one : trace.cpu_operators) cpu_ms += one.mean_ms;
  const double whole_ms = std::max(trace.timings.front().latency.mean.value_or(0), cpu_ms);
  if (cpu_ms < kLeastShareOnCpu * whole_ms) return std::nullopt;
  const bool has_engines = trace.tensorrt.verdict == TensorRtUse::Verdict::kYes;
  Finding finding{.id = has_engines ? "low-tensorrt-coverage" : "cpu-operators", .at_stake_ms = 0};
  for (const CpuOperator& one : trace.cpu_operators) {
    if (one.mean_ms < cpu_ms / 100 || finding.evidence.size() == kListed) break;
    *finding.at_stake_ms += one.mean_ms;
    finding.evidence.push_back(
        formatted("{} ms {} ({})", format_ms(one.mean_ms), quoted_name(one.name), printable(one.type)));
  }
  if (finding.evidence.empty()) return std::nullopt;
  const CpuOperator& top = trace.cpu_operators.front();
  finding.message = formatted("{} ms of a {} ms inference is in {} on the CPU, such as {}.",
                              format_ms(*finding.at_stake_ms), format_ms(whole_ms),
                              counted(std::ssize(finding.evidence), "operator"), printable(top.type));
  if (has_engines && trace.tensorrt.inside_ms)
    finding.message += formatted(" TensorRT has only {} ms, so faster engines cannot help.",
                                 format_ms(*trace.tensorrt.inside_ms));
  finding.fix = formatted(
      "Replace them with operators that {}, or move them out. The copies to and from the CPU "
      "then go too.",
      has_engines ? "TensorRT converts" : "have a GPU kernel");
  return finding;
}

}  // namespace

void find_framework_problems(const Assessment& profile, std::vector<Finding>& findings) {
  if (!profile.trace) return;
  const TensorRtUse& use = profile.trace->tensorrt;
  if (use.verdict == TensorRtUse::Verdict::kNo && (use.expected || use.integration != Host::kUnknown)) {
    const bool framework_trace = profile.trace->events && !profile.trace->events->framework.empty();
    findings.push_back(tensorrt_not_used(use, framework_trace));
  }
  if (std::optional<Finding> on_cpu = operators_on_cpu(profile)) {
    findings.push_back(std::move(*on_cpu));
    return;
  }
  constexpr double kLeastShare = 0.5;
  constexpr int kManyEngines = 5;
  // A program that runs five models of its own has not been cut up by a framework.
  const bool cut_up = use.integration != Host::kUnknown && use.engines >= kManyEngines;
  // What a program of the user's own runs around its engines is in its stages, and is no operator of a model.
  const bool has_own_stages = profile.frame && profile.run.host == Host::kProgram;
  if (use.verdict == TensorRtUse::Verdict::kYes && !has_own_stages && use.share &&
      (*use.share < kLeastShare || cut_up)) {
    findings.push_back(low_coverage(profile, *use.share));
  }
}

}  // namespace layerscope
