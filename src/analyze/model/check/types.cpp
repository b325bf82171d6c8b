// Element types and quantisation.
#include <algorithm>
#include <array>

#include "analyze/model/check/problems.hpp"
#include "base/format.hpp"

namespace layerscope::onnx {
namespace {

struct TypeArrival {
  std::string_view types;
  int release;
};

// From convertDtype in onnx-tensorrt up to 10.1, and TensorRT's changelog after it. FP64 is read as FP32.
constexpr auto kTypeArrivals = std::to_array<TypeArrival>({
    {"fp32 fp16 fp64 int8 int32 int64", 600},
    {"bool", 700},
    {"uint8", 805},
    {"fp8", 806},
    {"bf16", 900},
    {"int4", 1000},
    {"fp4", 1008},
    {"fp8e8m0", 1012},
});
constexpr int kUnsignedWeightsArrive = 1010;
// TensorRT-RTX 1.7 refuses these operators on 8-bit integers outside quantisation.
constexpr std::string_view kNoSignedBytes = "Add Sub Mul Div Max Min Mod Clip";
constexpr std::string_view kCastFix =
    "Cast such tensors to FP32, FP16, INT32 or BOOL in the source model and export again.";

int type_arrival(std::string_view dtype) {
  const auto* row = std::ranges::find_if(
      kTypeArrivals, [&](const TypeArrival& candidate) { return is_one_of(dtype, candidate.types); });
  return row == kTypeArrivals.end() ? kNever : row->release;
}

bool is_quantizer(const Dataflow& flow, int node) { return flow.is(node, "QuantizeLinear DequantizeLinear"); }

void check_quantizer(const Dataflow& flow, int id, Release release, Problems& problems) {
  constexpr std::string_view kFix =
      "Quantise again with signed types and zero points of 0. In ONNX Runtime's quantiser that is QInt8 for "
      "activations and weights, with ActivationSymmetric and WeightSymmetric set.";
  const SourceNode& node = flow.model.nodes[id];
  const Site site = flow.site(id);
  const Facts& quantized = flow.is(id, "QuantizeLinear") ? site.out(0) : site.in(0);
  const bool excused = quantized.origin == Origin::kConstant && release.number >= kUnsignedWeightsArrive;
  int zero_point = node.input(2);
  const int source = flow.model.origin_of(zero_point);
  if (source != kAbsent && flow.is(source, "Identity")) zero_point = flow.model.nodes[source].input(0);
  if (zero_point != kAbsent && !flow.model.tensors[zero_point].all_zero.value_or(true)) {
    problems.add(node.name, formatted("{} with a zero point other than 0", node.op), kFix);
  } else if (quantized.dtype == "uint8" && !excused &&
             !(node.output(0) != kAbsent && flow.is(id, "QuantizeLinear") &&
               flow.is_output[node.output(0)])) {
    problems.add(node.name, formatted("{} with unsigned values", node.op), kFix);
  }
}

// UINT8 may only enter or leave the network, through a cast.
void check_bytes(const Dataflow& flow, int id, Problems& problems) {
  const SourceNode& node = flow.model.nodes[id];
  const Site site = flow.site(id);
  if (flow.nodes[id].op.pattern == Pattern::kUnknown || node.op == "Constant" || node.is_call) return;
  const bool inner_output = site.out(0).dtype == "uint8" && !flow.is_output[node.output(0)];
  if (inner_output || (site.in(0).dtype == "uint8" && !flow.is(id, "Cast CastLike Identity Shape"))) {
    problems.add(node.name, formatted("{} on uint8", node.op),
                 "Cast a UINT8 input before anything else, and cast to UINT8 only at an output.");
  } else if (site.in(0).dtype == "int8" && flow.is(id, kNoSignedBytes)) {
    problems.add(node.name, formatted("{} on int8", node.op), kCastFix);
  }
}

}  // namespace

void check_types(const Dataflow& flow, Release release, std::vector<Finding>& findings) {
  Problems quantization;
  Problems types;
  std::vector<bool> quantized(flow.facts.size());
  for (int id = 0; id < flow.size(); ++id) {
    if (!is_quantizer(flow, id)) {
      if (release.number >= type_arrival("uint8")) check_bytes(flow, id, types);
      continue;
    }
    check_quantizer(flow, id, release, quantization);
    const SourceNode& node = flow.model.nodes[id];
    for (const int tensor : {node.input(0), node.input(2), node.output(0)}) {
      if (tensor != kAbsent && flow.facts[tensor].dtype == "uint8") quantized[tensor] = true;
    }
  }
  for (std::size_t id = 0; id < flow.facts.size(); ++id) {
    const std::string& dtype = flow.facts[id].dtype;
    if (dtype.empty() || release.number >= type_arrival(dtype) || (quantized[id] && !quantization.empty()))
      continue;
    types.add(flow.model.tensors[id].name, formatted("A tensor of type {}", dtype), kCastFix,
              type_arrival(dtype));
  }
  if (!quantization.empty()) {
    findings.push_back(
        quantization.finding("asymmetric-quantization", Severity::kError,
                             formatted("The quantisation of {} is not signed and symmetric, as {} needs it.",
                                       counted(quantization.count(), "node"), release.name())));
  }
  if (!types.empty()) {
    findings.push_back(types.finding("unsupported-dtype", Severity::kError,
                                     formatted("The model uses types that {} lacks there.", release.name())));
  }
}

}  // namespace layerscope::onnx
