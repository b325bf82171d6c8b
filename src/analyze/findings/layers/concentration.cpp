// These findings say where the time gathers, when no fault explains it.
#include <algorithm>

#include "analyze/findings/layers/rules.hpp"
#include "analyze/roofline/layer_work.hpp"
#include "analyze/roofline/peaks.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

constexpr double kWeightBoundShare = 0.20;
constexpr double kWeightsOfTraffic = 0.80;
constexpr double kGeneratedShare = 0.25;
// Well-tuned kernels reach about this much of the roofline.
constexpr double kAttainable = 0.7;
constexpr double kLeastHeadroom = 0.02;

std::optional<double> of_limit(const Survey& survey, int id) {
  const std::optional<Work>& work = survey.layer(id).work;
  if (!work || survey.is_brief(id)) return std::nullopt;
  // With part of its work unknown, a layer is known to be near its limit, but never to be far from it.
  const bool is_known =
      work->bound || (work->arithmetic_ms && work->traffic_ms) || work->of_limit >= kAttainable;
  return is_known ? work->of_limit : std::nullopt;
}

double headroom(const Survey& survey, int id) {
  return survey.ms(id) * (1 - of_limit(survey, id).value_or(kAttainable) / kAttainable);
}

std::string describe_limit(const Survey& survey, int id) {
  const std::optional<double> share = of_limit(survey, id);
  if (!share) return {};
  const Work work = survey.layer(id).work.value_or(Work{});
  if (work.bound) return formatted("at {:.0f}% of the GPU's {} limit", *share * 100, name_of(work.bound));
  return formatted("its work needs at least {} ms", format_ms(work.limit_ms.value_or(0)));
}

// Priced by the distance to the roofline where that is known, and otherwise not at all.
std::optional<Finding> priced_by_headroom(Survey& survey, std::string_view id, const LayerIds& ids) {
  const auto remark = [&](int one) { return describe_limit(survey, one); };
  auto finding =
      survey.price(id, ids, kLeastHeadroom, [&](int one) { return headroom(survey, one); }, remark);
  const bool all_known = std::ranges::all_of(ids, [&](int one) { return of_limit(survey, one).has_value(); });
  if (!finding && !all_known)
    finding = Finding{.id = std::string(id),
                      .severity = Severity::kInfo,
                      .evidence = survey.evidence(ids, remark),
                      .layers = ids};
  return finding;
}

std::string narrower_weights(const Survey& survey, const LayerIds& ids) {
  const Assessment& profile = survey.profile();
  const bool can_have_int4 = survey.setup().can_have(tensorrt::Feature::kInt4Weights);
  const bool has_int4 = can_have_int4 && !survey.setup().release().lacks(tensorrt::Feature::kInt4Weights);
  const std::string& precision = survey.layer(ids.front()).precision;
  const auto has_4_bits = [](const Tensor& tensor) {
    return bytes_per_element(tensor.dtype).value_or(1) < 1;
  };
  if (precision == "fp4" || std::ranges::any_of(survey.layer(ids.front()).detail.inputs, has_4_bits))
    return "here that means a smaller model, as they already have four";
  if (precision == "fp32" || precision == "tf32") return survey.how_to_get_fp16();
  if (precision == "int8" || precision == "fp8") {
    if (!can_have_int4) return "here that means a smaller model, as this GPU has no narrower type";
    return has_int4 ? "quantise the weights alone to INT4"
                    : "from TensorRT 10, the weights alone can be INT4";
  }
  if (profile.roofline && !peak_of(*profile.roofline, "int8", std::nullopt))
    return "here that means a smaller model, as this GPU has no narrower type";
  const bool has_fp8 = has_int4 && profile.roofline && peak_of(*profile.roofline, "fp8", true);
  return formatted("quantise these layers to INT8{}{}", has_fp8 ? " or FP8" : "",
                   has_int4 ? ", or their weights alone to INT4" : "");
}

std::string hotspot_fix(const Survey& survey, int id) {
  if (survey.bound_by(id, Bound::kMemory))
    return "Memory holds it back: narrow its tensors, lower its resolution, or let it fuse.";
  if (survey.bound_by(id, Bound::kCompute))
    return "Arithmetic holds it back: try a lower precision, fewer channels or a smaller input.";
  if (survey.bound_by(id, Bound::kLaunch)) return "It is too small to fill the GPU: use a larger batch.";
  std::string fix = "`layerscope run --counters` measures what holds it back.";
  if (survey.layer(id).detail.inputs.empty()) {
    fix += " " + survey.setup().advise(
                     "For the least time that it needs, add the ONNX model[[ or detailed layer information "
                     "(<layer-information>)]]");
    fix += survey.profile().roofline ? "." : ", and the log or --gpu.";
  } else if (!survey.profile().roofline) {
    fix += " For the least time that it needs, name the GPU with --gpu.";
  }
  return fix;
}

}  // namespace

std::optional<Finding> find_weight_bound(Survey& survey) {
  const auto weight_bytes = [&](int id) {
    const std::optional<Traffic> traffic = count_bytes(survey.layer(id), survey.kind(id));
    const bool dominate =
        traffic && traffic->weights >= kWeightsOfTraffic * (traffic->weights + traffic->activations);
    return dominate ? traffic->weights : 0;
  };
  const LayerIds ids = survey.select([&](int id) {
    const Work work = survey.layer(id).work.value_or(Work{});
    const bool reads_at_the_limit = work.bound ? work.bound == Bound::kMemory && work.of_limit >= kAttainable
                                               : work.traffic_ms >= kAttainable * survey.ms(id);
    return multiplies_matrices(survey.kind(id)) && reads_at_the_limit && !survey.is_brief(id) &&
           !survey.is_priced(id) && weight_bytes(id) > 0;
  });
  if (survey.share(ids) < kWeightBoundShare) return std::nullopt;
  auto finding = survey.price(
      "weight-bound", ids, kLeastHeadroom, [&](int id) { return survey.ms(id) / 2; },
      [&](int id) {
        return formatted("{} of weights, {}", format_bytes(weight_bytes(id)), describe_limit(survey, id));
      });
  if (!finding) return std::nullopt;
  finding->message =
      survey.summary(ids, "layer") + ", nearly all of it to read weights. No kernel can do that much faster.";
  finding->fix = formatted(
      "Use a larger batch, which reads them once for all its items. Or store them in fewer bits: {}.",
      narrower_weights(survey, ids));
  return finding;
}

std::optional<Finding> find_generated_kernels(Survey& survey) {
  const LayerIds ids = survey.select([&](int id) {
    return is_generated(survey.layer(id)) && !multiplies_matrices(survey.kind(id)) && !survey.is_priced(id);
  });
  if (survey.share(ids) < kGeneratedShare) return std::nullopt;
  auto finding = priced_by_headroom(survey, "generated-kernels", ids);
  if (!finding) return std::nullopt;
  finding->message = survey.summary(ids, "compiler-generated kernel") +
                     ". They hold the pointwise, reduction and layout work that did not fuse into a "
                     "convolution or matrix multiplication.";
  finding->fix = survey.setup().advise(
      "Export norms and GELU as single operators, with no casts or transposes between them. Use --by source "
      "to see which nodes they hold.[[ Try <optimization-level>.]]");
  return finding;
}

std::optional<Finding> find_hotspots(Survey& survey) {
  const auto timed = static_cast<double>(survey.select([](int) { return true; }).size());
  const LayerIds ids = survey.select([&](int id) {
    // Among few layers, some share of the time is no news.
    const double share = survey.profile().share_of(survey.own_ms(id));
    const bool stands_out = (share >= 0.10 && share * timed >= 3) || (share >= 0.05 && share * timed >= 8) ||
                            (share >= 0.60 && timed >= 3);
    return stands_out && !survey.is_priced(id) && survey.kind(id) != Kind::kRegion &&
           survey.layer(id).role == Role::kCompute && of_limit(survey, id).value_or(0) < kAttainable;
  });
  if (ids.empty()) return std::nullopt;
  auto finding = priced_by_headroom(survey, "hotspot", ids);
  if (!finding) return std::nullopt;
  const int top = *std::ranges::max_element(ids, [&](int a, int b) { return survey.ms(a) < survey.ms(b); });
  finding->message = formatted(
      "{} takes {:.0f} times the average layer's time. In all, {}.", quoted_name(survey.layer(top).title),
      survey.profile().share_of(survey.ms(top)) * timed, survey.summary(ids, "layer"));
  finding->fix = hotspot_fix(survey, top);
  return finding;
}

std::optional<Finding> find_several_engines(Survey& survey) {
  const Assessment& profile = survey.profile();
  if (profile.mixes_engines) {
    return Finding{
        .id = "several-engines",
        .severity = Severity::kInfo,
        .message =
            "There are more enqueues than runs of the kernels, so the times are of several engines together.",
        .fix = "Give the trace itself, which tells engines apart.",
        .purpose = Purpose::kDoubt};
  }
  std::vector<double> engine_ms(profile.engines.size());
  for (const int id : survey.select([](int) { return true; })) {
    engine_ms.at(static_cast<std::size_t>(survey.layer(id).engine)) += survey.ms(id);
  }
  const auto count = std::ranges::count_if(engine_ms, [](double ms) { return ms > 0; });
  if (count < 2) return std::nullopt;
  const auto top = std::ranges::max_element(engine_ms) - engine_ms.begin();
  const double top_ms = engine_ms[static_cast<std::size_t>(top)];
  return Finding{
      .id = "several-engines",
      .severity = Severity::kInfo,
      .message = formatted("The times cover {} engines, and shares are of their sum.", count),
      .evidence = {formatted("engine {} takes {} ms ({})", top, format_ms(top_ms),
                             format_percent(profile.share_of(top_ms)))},
      .fix = formatted(
          "Look at one with --engine {}. If they are pieces of one model, replace the operators at the "
          "cuts, since nothing fuses across engines.",
          top),
      .purpose = Purpose::kDoubt};
}

}  // namespace layerscope
