#include "analyze/trace/tensorrt_use.hpp"

#include <algorithm>

#include "analyze/trace/tensorrt_tally.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

using Verdict = TensorRtUse::Verdict;

struct Integration {
  std::string_view framework;
  Host name = Host::kUnknown;
  std::string_view absence;
};

// A framework is named by its trace or, in a CUDA-level trace, by its kernels.
Integration integration_of(std::string_view framework) {
  if (framework == "tensorflow" || framework == "TensorFlow" || framework == "Eigen") {
    return {"TensorFlow", Host::kTfTrt, "No TRTEngineOp ran"};
  }
  if (framework == "pytorch" || framework == "PyTorch" || framework == "Triton") {
    return {"PyTorch", Host::kTorchTensorRt, "No tensorrt::execute_engine operator ran"};
  }
  if (framework == "onnxruntime" || framework == "ONNX Runtime") {
    return {"ONNX Runtime", Host::kOnnxRuntime, "No node ran on TensorrtExecutionProvider"};
  }
  return {};
}

void explain_yes(const TensorRtTally& tally, const FrameworkMarks* marks, TensorRtUse& use) {
  if (marks != nullptr && !marks->engine_range.empty()) {
    use.evidence.push_back(formatted("Work ran under {}.", marks->engine_range));
  } else if (tally.has_layers) {
    use.evidence.emplace_back("TensorRT's own ranges name the layers.");
  } else if (tally.proof.empty() && marks != nullptr && marks->has_maybe) {
    use.evidence.emplace_back("TRTEngineOp launched kernels itself, which it does not when it falls back.");
  }
  if (!tally.proof.empty()) {
    use.evidence.push_back(formatted("Only TensorRT has kernels such as {}.", quoted_name(tally.proof)));
  }
  if (tally.fallback_ms > 0 || (marks != nullptr && marks->has_fallback)) {
    use.evidence.emplace_back("Some calls fell back to TensorFlow, and count as outside.");
  }
  if (tally.by_names_alone) {
    use.evidence.emplace_back(
        "With no ranges to go by, library kernels among TensorRT's own count as inside.");
  }
}

// A TRTEngineOp is in the graph, but no kernel proves that its engine ran.
Verdict judge_engine_ops(const TensorRtTally& tally, const FrameworkMarks& marks,
                         std::vector<std::string>& evidence) {
  if (marks.has_fallback || tally.fallback_ms > 0) {
    evidence.emplace_back(
        "TRTEngineOp fell back to its native TensorFlow segment, and no kernel is TensorRT's.");
    return Verdict::kNo;
  }
  if (tally.unclaimed_ms == 0 && !tally.on_host) {
    evidence.emplace_back(
        "TRTEngineOp is in the graph, but every kernel belongs to one of TensorFlow's own operators, so it "
        "fell back.");
    return Verdict::kNo;
  }
  evidence.emplace_back(
      "TRTEngineOp ran, but that alone proves nothing: it falls back to TensorFlow without a sign.");
  evidence.emplace_back(tally.on_host ? "The trace has no kernels to settle it."
                                      : "No kernel has a name that only TensorRT uses; cuDNN's and cuBLAS's "
                                        "names prove nothing either way.");
  evidence.emplace_back(
      "Look for \"native segment\" in the log, or record the program with layerscope record.");
  return Verdict::kCannotTell;
}

Verdict judge_without_proof(const LayerList& profile, const TensorRtTally& tally, const FrameworkMarks* marks,
                            const Integration& integration, std::vector<std::string>& evidence) {
  if (marks != nullptr && (marks->has_maybe || marks->has_fallback))
    return judge_engine_ops(tally, *marks, evidence);
  if (profile.trace->opaque_graph_launches > 0 && tally.shared_ms > 0) {
    evidence.emplace_back("The CUDA graphs were recorded without their kernels.");
    return Verdict::kCannotTell;
  }
  if (!tally.earlier_proof.empty() || (marks != nullptr && !marks->engine_range.empty())) {
    evidence.emplace_back(
        "TensorRT shows in the trace, as it would in a build, but none of the reported inferences' work is "
        "its own.");
    return Verdict::kNo;
  }
  if (marks != nullptr && !profile.trace->events->framework.empty()) {
    evidence.push_back(
        formatted("{}{}.", integration.absence, tally.on_host ? "" : ", and no kernel is TensorRT's"));
    if (tally.shared_ms > 0) evidence.emplace_back("cuDNN's and cuBLAS's kernels are no sign of TensorRT.");
    return Verdict::kNo;
  }
  if (profile.trace->kernels.empty()) {
    evidence.emplace_back("The input lists no kernels, and no range is TensorRT's.");
    return Verdict::kCannotTell;
  }
  evidence.emplace_back("No kernel or range is TensorRT's.");
  if (!integration.framework.empty()) {
    evidence.push_back(formatted("{}'s own kernels ran.", integration.framework));
    return Verdict::kNo;
  }
  if (tally.shared_ms == 0) return Verdict::kNo;
  evidence.emplace_back("But some have names that are cut short, or of libraries that TensorRT also calls.");
  return Verdict::kCannotTell;
}

void divide_time(const TensorRtTally& tally, TensorRtUse& use) {
  double outside_ms = 0;
  for (const auto& [name, ms] : tally.outside_ms) outside_ms += ms;
  const double all_ms = tally.inside_ms + outside_ms;
  if (use.verdict == Verdict::kNo) use.share = 0;
  if (use.verdict == Verdict::kCannotTell || all_ms <= 0) return;
  use.share = tally.inside_ms / all_ms;
  if (tally.per_inference) {
    use.inside_ms = tally.inside_ms;
    use.outside_ms = outside_ms;
  }
  for (const auto& [name, ms] : tally.outside_ms) {
    use.outside.push_back({name, tally.per_inference ? std::optional(ms) : std::nullopt, ms / all_ms});
  }
  std::ranges::stable_sort(use.outside, [](const auto& a, const auto& b) { return a.share > b.share; });
  constexpr std::size_t kMostOutside = 10;
  if (use.outside.size() > kMostOutside) use.outside.resize(kMostOutside);
}

}  // namespace

TensorRtUse find_tensorrt_use(const LayerList& profile) {
  const Trace* const events = profile.trace->events.get();
  const std::optional<FrameworkMarks> found =
      events != nullptr ? std::optional(FrameworkMarks(*events)) : std::nullopt;
  const FrameworkMarks* const marks = found ? &*found : nullptr;
  const TensorRtTally tally = tally_tensorrt(profile, marks);
  const Integration integration =
      integration_of(events != nullptr && !events->framework.empty() ? events->framework : tally.framework);

  TensorRtUse use;
  use.on_host = tally.on_host;
  const bool ran = tally.inside_ms > 0 || !tally.proof.empty() || tally.has_layers;
  use.integration = marks != nullptr ? marks->integration : Host::kUnknown;
  // A program may use PyTorch for its buffers and TensorRT directly.
  if (use.integration == Host::kUnknown && !ran) use.integration = integration.name;
  use.expected = !tally.earlier_proof.empty() || (marks != nullptr && marks->integration != Host::kUnknown);
  use.verdict = ran ? Verdict::kYes : judge_without_proof(profile, tally, marks, integration, use.evidence);
  if (ran) explain_yes(tally, marks, use);
  use.engines = use.verdict == Verdict::kNo ? 0 : tally.engines;
  divide_time(tally, use);
  return use;
}

}  // namespace layerscope
