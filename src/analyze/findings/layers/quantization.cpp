// Why an INT8 engine is slower than it should be.
#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "analyze/findings/layers/rules.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

constexpr double kLoneQdqShare = 0.05;
constexpr double kFloatOutputShare = 0.03;

bool multiplies_int8(const Survey& survey, int id) {
  return multiplies_matrices(survey.kind(id)) && survey.input_type(id) == "int8";
}

bool adds_float_residual(const Survey& survey, int id) {
  if (!multiplies_int8(survey, id) || survey.kind(id) != Kind::kConvolution) return false;
  // A residual that is dequantised on the way was quantised: it is the output that is not.
  const int from = survey.producer(id, 1);
  return is_float(survey.input_type(id, 1)) && (from < 0 || survey.kind(from) != Kind::kQuantize);
}

// Tells from names alone whether a lone quantise follows "… + Conv + Add + Relu".
bool follows_fused_add(const Survey& survey, int id) {
  if (!survey.in_execution_order()) return false;
  int from = id - 1;
  while (from >= 0 && survey.kind(from) == Kind::kReformat) --from;
  if (from < 0) return false;
  const std::vector<std::string>& sources = survey.layer(from).sources;
  return std::ranges::any_of(sources,
                             [](const std::string& source) { return kind_of_node(source) == Kind::kAdd; });
}

std::string describe_types(const Survey& survey, int id) {
  if (survey.input_type(id).empty() || survey.output_type(id).empty()) return {};
  return formatted("{} in, {} out{}", to_upper(survey.input_type(id)), to_upper(survey.output_type(id)),
                   adds_float_residual(survey, id) ? ", with a float residual" : "");
}

constexpr std::string_view kResidualFix =
    "Quantise both inputs of each residual add: put a Q/DQ pair on the skip connection too. The convolution, "
    "the add and the next quantise then fuse into one INT8 kernel.";

// Layers whose float result goes back into INT8 layers. The others are where the network leaves INT8,
// as it must somewhere.
std::vector<bool> leads_back_to_int8(const Survey& survey) {
  std::vector<bool> leads(static_cast<std::size_t>(survey.size()));
  for (int id = survey.size() - 1; id >= 0; --id) {
    const bool passes_on = !multiplies_matrices(survey.kind(id)) && leads[static_cast<std::size_t>(id)];
    if (survey.output_type(id) != "int8" && !multiplies_int8(survey, id) && !passes_on) continue;
    for (std::size_t input = 0; input < survey.layer(id).detail.inputs.size(); ++input) {
      const int from = survey.producer(id, input);
      if (from >= 0 && is_float(survey.input_type(id, input))) leads[static_cast<std::size_t>(from)] = true;
    }
  }
  return leads;
}

using Geometry = std::tuple<std::optional<Shape>, std::optional<Shape>, std::int64_t>;

Geometry geometry_of(const LayerDetail& detail) {
  return {detail.inputs[0].shape, detail.outputs[0].shape, detail.weights ? detail.weights->count : 0};
}

// The share of the layer's traffic that would go if its float tensors were INT8.
double float_excess(const Layer& layer) {
  double excess = 0;
  for (const auto* tensors : {&layer.detail.inputs, &layer.detail.outputs}) {
    for (const Tensor& tensor : *tensors) {
      if (is_float(tensor.dtype)) excess += byte_size(tensor).value_or(0) - element_count(tensor).value_or(0);
    }
  }
  const double bytes = layer.work ? layer.work->bytes.value_or(0) : 0;
  return bytes > 0 ? std::min(1.0, excess / bytes) : 0;
}

// The time that the wider tensors cost, where no like layer shows it.
double cost_of_float_traffic(const Survey& survey, int id) {
  const Layer& layer = survey.layer(id);
  if (survey.is_brief(id)) return 0;
  const double excess = float_excess(layer);
  if (!multiplies_matrices(survey.kind(id))) return survey.ms(id) * excess;
  const std::optional<Roofline>& roofline = survey.profile().roofline;
  if (!roofline || !layer.work) return survey.ms(id) * excess / 2;
  return excess * layer.work->bytes.value_or(0) / roofline->bytes_per_s * 1e3;
}

bool is_quantized_convolution(const Survey& survey, int id) {
  const auto quantizes = [](const std::string& source) { return kind_of_node(source) == Kind::kQuantize; };
  return id >= 0 && survey.kind(id) == Kind::kConvolution &&
         std::ranges::any_of(survey.layer(id).sources, quantizes);
}

// One add of two tensors, with at most an activation and Q/DQ nodes, straight after a quantised convolution.
bool is_lone_residual_add(const Survey& survey, int id) {
  const Layer& layer = survey.layer(id);
  int adds = 0;
  for (const std::string& source : layer.sources) {
    const bool is_add = kind_of_node(source) == Kind::kAdd;
    if (!is_add && guess_operation(source) != Operation::kActivation &&
        kind_of_node(source) != Kind::kQuantize)
      return false;
    adds += is_add ? 1 : 0;
  }
  if (adds != 1 || layer.detail.inputs.size() == 1) return false;
  if (survey.profile().edges.empty())
    return survey.in_execution_order() && is_quantized_convolution(survey, id - 1);
  return is_quantized_convolution(survey, survey.producer(id, 0)) ||
         is_quantized_convolution(survey, survey.producer(id, 1));
}

}  // namespace

std::optional<Finding> find_unfused_residual_adds(Survey& survey) {
  constexpr double kAddShare = 0.10;
  const LayerIds ids =
      survey.select([&](int id) { return !survey.is_priced(id) && is_lone_residual_add(survey, id); });
  if (survey.share(ids) < kAddShare) return std::nullopt;
  auto finding = survey.price("unfused-residual-add", ids, 0, whole_time);
  if (!finding) return std::nullopt;
  finding->message =
      survey.summary(ids, "residual add") + " apart from the quantised convolutions before them.";
  finding->fix = "Drop the Q/DQ pair between the convolution and the add. Keep the one on the skip input.";
  return finding;
}

std::optional<Finding> find_unfused_qdq(Survey& survey) {
  const LayerIds lone = survey.select([&](int id) {
    return survey.kind(id) == Kind::kQuantize && !survey.converts_input(id) && !survey.converts_output(id);
  });
  if (survey.share(lone) < kLoneQdqShare) return std::nullopt;

  LayerIds ids = lone;
  std::unordered_set<std::string_view> names;
  for (const int id : lone) {
    names.insert(survey.layer(id).name);
    const int from = survey.producer(id);
    if (from >= 0 && survey.kind(from) == Kind::kReformat && survey.ms(from) > 0) ids.push_back(from);
  }
  const LayerIds serving = survey.select([&](int id) {
    return survey.kind(id) == Kind::kReformat && names.contains(survey.layer(id).neighbour);
  });
  extend(ids, serving);
  auto finding =
      survey.price("unfused-qdq", ids, 0, whole_time, [&](int id) { return describe_types(survey, id); });
  if (!finding) return std::nullopt;

  finding->message = survey.summary(lone, "lone Q/DQ layer") + ", fused with nothing";
  const auto reformats =
      std::ranges::count(finding->layers, Kind::kReformat, [&](int id) { return survey.kind(id); });
  if (reformats > 0) finding->message += formatted(", plus {} for them", counted(reformats, "reformat"));
  const LayerIds residuals = survey.select([&](int id) { return adds_float_residual(survey, id); });
  const bool has_types = !survey.input_type(lone[0]).empty();
  const bool after_adds =
      !has_types && std::ranges::any_of(lone, [&](int id) { return follows_fused_add(survey, id); });
  if (!residuals.empty()) {
    finding->message += formatted(". The cause is unquantised residual inputs: {} must add and write floats",
                                  counted(static_cast<std::int64_t>(residuals.size()), "INT8 convolution"));
  } else if (after_adds) {
    finding->message += ". They follow adds, so the likely cause is unquantised residual inputs";
  }
  finding->message += '.';
  finding->fix = !residuals.empty() || after_adds ? std::string(kResidualFix) + " " : "";
  finding->fix +=
      "Remove Q/DQ pairs that split a fusion, as between a Conv and its Pad or activation. Give the branches "
      "of one tensor the same scale.";
  return finding;
}

std::optional<Finding> find_int8_float_output(Survey& survey) {
  const std::vector<bool> leads_back = leads_back_to_int8(survey);
  std::vector<bool> in_float_stretch(leads_back.size());
  std::map<Geometry, double> int8_twin_ms;
  LayerIds writers, ids;
  for (const int id : survey.select([&](int one) { return !survey.output_type(one).empty(); })) {
    const auto at = static_cast<std::size_t>(id);
    const bool writes_float = is_float(survey.output_type(id));
    if (multiplies_int8(survey, id) && survey.output_type(id) == "int8") {
      double& slowest = int8_twin_ms[geometry_of(survey.layer(id).detail)];
      slowest = std::max(slowest, survey.ms(id));
    }
    if (!writes_float || !(leads_back[at] || adds_float_residual(survey, id))) continue;
    const int from = survey.producer(id);
    const bool carries_on = from >= 0 && in_float_stretch[static_cast<std::size_t>(from)] &&
                            !multiplies_matrices(survey.kind(id));
    if (multiplies_int8(survey, id)) writers.push_back(id);
    in_float_stretch[at] = multiplies_int8(survey, id) || carries_on;
    const bool dequantises = survey.kind(id) == Kind::kQuantize;
    if ((in_float_stretch[at] || dequantises) && !survey.is_priced(id)) ids.push_back(id);
  }
  if (writers.empty()) return std::nullopt;

  const auto gain = [&](int id) {
    if (survey.kind(id) == Kind::kQuantize || survey.kind(id) == Kind::kReformat) return survey.ms(id);
    if (!multiplies_int8(survey, id)) return cost_of_float_traffic(survey, id);
    const auto twin = int8_twin_ms.find(geometry_of(survey.layer(id).detail));
    return twin != int8_twin_ms.end() ? survey.ms(id) - twin->second : cost_of_float_traffic(survey, id);
  };
  auto finding = survey.price("int8-float-output", ids, kFloatOutputShare, gain,
                              [&](int id) { return describe_types(survey, id); });
  if (!finding) return std::nullopt;
  finding->counted = as_rows(writers);
  const auto residuals =
      std::ranges::count_if(writers, [&](int id) { return adds_float_residual(survey, id); });
  finding->message = formatted(
      "{} float outputs in mid-network. Those are two to four times the bytes for every layer that touches "
      "them.",
      counted(static_cast<std::int64_t>(writers.size()), "INT8 layer") +
          (writers.size() == 1 ? " writes" : " write"));
  if (residuals > 0) {
    finding->message += formatted(" Unquantised residual inputs force this on {} of them.", residuals);
    finding->fix = std::string(kResidualFix) + " ";
  }
  finding->fix +=
      "Put a Q/DQ pair straight after each such layer's activation, ahead of any pooling. In a calibrated "
      "engine, supply the missing scales.";
  return finding;
}

}  // namespace layerscope
