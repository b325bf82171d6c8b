#include <array>

#include "analyze/model/check/problems.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope::onnx {
namespace {

struct Remedy {
  std::string_view operators, fix;
};

constexpr auto kRemedies = std::to_array<Remedy>({
    {"LayerNormalization", "Exporting with opset 16 or lower writes LayerNormalization as basic operators."},
    {"GroupNormalization Mish",
     "Exporting with opset 17 or lower writes GroupNormalization and Mish as basic operators."},
    {"Gelu", "Exporting with opset 19 or lower writes Gelu as basic operators."},
    {"HardSwish Trilu", "Exporting with opset 13 or lower avoids HardSwish and Trilu."},
    {"Attention RMSNormalization RotaryEmbedding Swish",
     "Exporting with opset 22 or lower writes attention, RMS normalisation and Swish as basic operators."},
    {"ConvInteger MatMulInteger QLinearConv QLinearMatMul DynamicQuantizeLinear",
     "Quantise statically in the QDQ format: TensorRT reads no integer operators."},
    {"SequenceAt SequenceConstruct SequenceEmpty SequenceInsert SplitToSequence ConcatFromSequence",
     "Sequences come from lists of tensors in scripted code: export by tracing instead."},
});

std::string_view remedy_for(const Dataflow& flow, int node, int arrival) {
  const SourceNode& source = flow.model.nodes[node];
  if (flow.nodes[node].idle == NodeReason::kConstant)
    return "Fold constants (polygraphy surgeon sanitize --fold-constants) to remove nodes that see no data.";
  if (source.domain == "com.microsoft")
    return "ONNX Runtime's optimiser wrote its own operators: use the model from before it.";
  for (const Remedy& row : kRemedies) {
    if (is_one_of(source.op, row.operators)) return row.fix;
  }
  return arrival != kNever
             ? ""
             : "Rewrite the operator with supported ones, or load a plugin of the same name before parsing.";
}

}  // namespace

void check_operators(const Dataflow& flow, Release release, const std::string& path,
                     std::vector<Finding>& findings) {
  Problems lacking;
  Problems bundled;
  bool needs_library = false;
  for (int id = 0; id < flow.size(); ++id) {
    const SourceNode& node = flow.model.nodes[id];
    // The parser goes by an operator's name and ignores its domain.
    const int arrival = arrival_of(node.op, release);
    if (node.is_call) {
      if (release.number >= kLocalFunctionsArrive || release.number >= arrival) continue;
      lacking.add(node.name, "A local function", "Inline the functions with onnx.inliner.",
                  kLocalFunctionsArrive);
    } else if (release.number >= arrival) {
      check_operator_limits(flow.site(id), release, lacking);
    } else if (!release.rtx && is_bundled_plugin(node.op)) {
      bundled.add(node.name, node.op,
                  "trtexec registers them. Other programs call initLibNvInferPlugins before parsing the "
                  "model or loading the engine.");
    } else if (!node.domain.empty() && node.domain != "com.microsoft" &&
               !node.domain.starts_with("ai.onnx")) {
      needs_library = true;
      lacking.add(node.name,
                  formatted("The custom operator {} of {}, which needs a plugin", node.op, node.domain),
                  "Load the library that has the plugin before parsing.");
    } else {
      lacking.add(node.name,
                  arrival == kNever ? formatted("{}, which needs a plugin or a rewrite", node.op) : node.op,
                  remedy_for(flow, id, arrival), arrival);
    }
  }
  if (!lacking.empty()) {
    findings.push_back(lacking.finding(
        "unsupported-op", Severity::kError,
        formatted("{} cannot parse {} of this model.", release.name(), counted(lacking.count(), "node"))));
    if (needs_library)
      findings.back().command = formatted("trtexec {} --plugins=LIBRARY.so", shell_quote("--onnx=" + path));
  }
  if (!bundled.empty()) {
    findings.push_back(bundled.finding("bundled-plugin", Severity::kInfo,
                                       "The model uses plugins that come with TensorRT."));
  }
}

}  // namespace layerscope::onnx
