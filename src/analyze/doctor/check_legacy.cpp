#include "analyze/doctor/file_checks.hpp"

#include <algorithm>
#include <array>

#include "analyze/doctor/advice.hpp"
#include "analyze/doctor/user_command.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// TensorFlow operators and Caffe layers that the old parsers lack, but whose usual translation into ONNX the
// ONNX parser has had since TensorRT 7 (onnx-tensorrt's operators.md).
constexpr auto kCuredByOnnx = std::to_array<std::string_view>({
    "SpaceToDepth",
    "DepthToSpace",
    "AddV2",
    "AddN",
    "FusedBatchNormV2",
    "FusedBatchNormV3",
    "Cast",
    "Identity",
    "IdentityN",
    "ResizeNearestNeighbor",
    "ResizeBilinear",
    "LeakyRelu",
    "Elu",
    "Selu",
    "Softplus",
    "Slice",
    "Split",
    "SplitV",
    "Unpack",
    "Square",
    "SquaredDifference",
    "Erf",
    "Exp",
    "Floor",
    "Fill",
    "Tile",
    "Range",
    "BatchMatMul",
    "BatchMatMulV2",
    "ExpandDims",
    "ArgMax",
    "GatherV2",
    "ClipByValue",
    "LogSoftmax",
    "Conv3D",
    "MaxPool3D",
    "AvgPool3D",
    "SpaceToBatchND",
    "BatchToSpaceND",
    "Upsample",
    "Interp",
    "Reorg",
    "ShuffleChannel",
    "PReLU",
    "Axpy",
});

}  // namespace

void show_way_to_onnx(const LegacyModel& model, Finding& finding) {
  std::vector<std::string> cured, plugins, open;
  for (const std::string& name : model.foreign_operators) {
    const bool known = is_among(kCuredByOnnx, name);
    std::vector<std::string>& other = name.ends_with("_TRT") ? plugins : open;
    (known ? cured : other).push_back(name);
  }
  if (!cured.empty()) {
    const bool alone = plugins.empty() && open.empty();
    finding.message +=
        formatted(" TensorRT's ONNX parser handles {}{}.", some_names(cured),
                  alone ? ", so moving to ONNX alone cures this: no plugin is needed" : " with no plugin");
  }
  if (!plugins.empty())
    finding.message += formatted(" A plugin must be loaded before parsing for {}.", some_names(plugins));
  if (!open.empty())
    finding.message += formatted(" Whether ONNX cures {} shows only after converting.", some_names(open));

  const std::string_view then =
      "then check it with `layerscope doctor model.onnx`, and build with `trtexec --onnx=model.onnx`.";
  if (model.caffe) {
    const std::string stem = model.path.empty() ? "model" : model.path.substr(0, model.path.rfind('.'));
    finding.fix = formatted(
        "Convert the model to ONNX with caffe2onnx, or export it from the framework that trained it; {}",
        then);
    finding.command =
        formatted("python3 -m caffe2onnx.convert --prototxt {} --caffemodel {} --onnx model.onnx",
                  path_operand(stem + ".prototxt"), path_operand(stem + ".caffemodel"));
    return;
  }
  const auto tensors = [](const std::vector<std::string>& nodes, std::string_view unknown) {
    return path_operand((nodes.empty() ? std::string(unknown) : join(nodes, ":0,")) + ":0");
  };
  finding.fix =
      formatted("Convert the TensorFlow graph that the UFF file came from to ONNX with tf2onnx; {}", then);
  finding.command = formatted(
      "python3 -m tf2onnx.convert --graphdef frozen.pb --inputs {} --outputs {} --output model.onnx",
      tensors(model.inputs, "INPUT"), tensors(model.outputs, "OUTPUT"));
}

Finding check_legacy_model(const LegacyModel& model) {
  const std::string_view parser = model.caffe ? "Caffe" : "UFF";
  const auto is_plugin = [](const std::string& name) { return name.ends_with("_TRT"); };
  const bool parses = std::ranges::all_of(model.foreign_operators, is_plugin);
  Finding finding{.id = parses ? "legacy-model" : "unsupported-op",
                  .severity = parses ? Severity::kWarning : Severity::kError};
  finding.message =
      formatted("This is a {} model. That parser was deprecated in TensorRT 7 and is gone from 10{}.", parser,
                parses ? "" : ", and it lacks operators that the model has");
  finding.evidence.push_back(model.foreign_operators.empty()
                                 ? model.path
                                 : formatted("{}: {}", model.path, join(model.foreign_operators, ", ")));
  show_way_to_onnx(model, finding);
  return finding;
}

}  // namespace layerscope
