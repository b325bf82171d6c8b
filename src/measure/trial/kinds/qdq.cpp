// The trials that write Q/DQ nodes. Each kind is a search, and is proposed until that has no next step.
#include "analyze/roofline/gpu_table.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {
namespace {

using Step = PrecisionSearch::Step;

constexpr int kOtherBuilds = 2;  // the reference and the baseline

// A weakly typed build would compute in FP32 around scales of that type.
bool may_choose_typing(const TuningState& state) {
  const BuildSettings& build = state.recipe.build;
  return !state.request.run.build.strongly_typed && state.release.has(tensorrt::Feature::kStrongTyping) &&
         state.release.has(tensorrt::Feature::kPrecisionFlags) && build.layer_precisions.empty() &&
         build.input_formats.empty() && build.output_formats.empty();
}

std::string describe(Step step, const std::string& type) {
  if (step == Step::kWeaklyTyped)
    return formatted("The same {}, with the builder choosing the other types", type);
  if (step == Step::kSpeed) return formatted("{}, but not where it lost time", type);
  if (step == Step::kAccuracy) return formatted("{}, but not where it harms most", type);
  return formatted("{} in every node that suits", type);
}

std::string_view lack_of(const TuningState& state, const std::string& type) {
  const bool is_fp8 = type == "fp8";
  if (state.release.lacks(is_fp8 ? tensorrt::Feature::kFp8 : tensorrt::Feature::kExplicitQuantization))
    return "This TensorRT";
  return lacks_arithmetic(state.profile.run.gpu.compute_capability, type) ? "This GPU" : "";
}

// The searches that can go on share the builds that the others have left.
int share_of_builds(const TuningState& state, const std::string& type) {
  int left = state.request.most_builds.value_or(kDefaultMostBuilds) - kOtherBuilds, sharing = 1;
  for (const std::string& other : state.request.quantized_types()) {
    if (other == type || !lack_of(state, other).empty()) continue;
    const PrecisionSearch search = state.precision_search(other);
    if (search.next() == Step::kNone) {
      left -= search.builds();
    } else {
      ++sharing;
    }
  }
  return std::max(1, left / sharing);
}

std::optional<Proposal> propose_qdq(const TuningState& state, const std::string& type) {
  if (!is_among(state.request.quantized_types(), type)) return std::nullopt;
  const PrecisionSearch search = state.precision_search(type);
  const Step step = search.next();
  if (step == Step::kNone) return std::nullopt;
  Proposal proposal(state, describe(step, to_upper(type)));
  proposal.quantizes_to = type;
  proposal.continues_a_search = step != Step::kFirst;
  if (may_choose_typing(state)) proposal.recipe.build.strongly_typed = !search.has_left_strong_typing();
  const int own_builds = share_of_builds(state, type);
  const std::string_view lack = lack_of(state, type);
  return proposal.inapplicable_if(!lack.empty(), formatted("{} has no {}", lack, to_upper(type)))
      .inapplicable_if(state.request.run.dla_core.has_value(), "The DLA takes no Q/DQ nodes")
      .inapplicable_if(!state.recipe.quantization && state.is_quantized_to("int8 fp8 int4 fp4"),
                       "The model is quantised already. Give the one that it was made from")
      .inapplicable_if(state.computes_in(BuildPrecision::kBf16),
                       "The model needs BF16, and the scales cannot be BF16")
      .inapplicable_if(!state.has_node("Conv ConvTranspose Gemm MatMul"),
                       "The model has no convolution or matrix multiplication")
      .inapplicable_if(search.builds() >= own_builds,
                       formatted("The search has had its {} of --max-builds, and goes on if that is raised",
                                 counted(own_builds, "build")));
}

}  // namespace

PrecisionSearch TuningState::precision_search(const std::string& type) const {
  return {tuning, to_retry, type, may_choose_typing(*this)};
}

std::optional<Proposal> propose_int8_qdq(const TuningState& state) { return propose_qdq(state, "int8"); }
std::optional<Proposal> propose_fp8_qdq(const TuningState& state) { return propose_qdq(state, "fp8"); }

}  // namespace layerscope
