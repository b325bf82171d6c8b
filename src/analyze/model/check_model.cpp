#include "analyze/model/check_model.hpp"

#include <algorithm>

#include "analyze/model/check/problems.hpp"
#include "analyze/model/engine_shapes.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope::onnx {
namespace {

constexpr std::int64_t kLargestBatch = 8;

void check_weights(const SourceGraph& model, std::vector<Finding>& findings) {
  Problems problems;
  for (const ExternalData& data : model.external_data) {
    if (!data.stored_bytes) {
      problems.add(data.location, "A file of weights is absent",
                   "Put the files of weights in the model's folder, under the names that it gives.");
    } else if (*data.stored_bytes < data.needed_bytes) {
      problems.add(data.location,
                   formatted("A file of weights has {} of {} bytes", *data.stored_bytes, data.needed_bytes),
                   "Copy the files of weights again; one of about 130 bytes is a Git LFS pointer.");
    }
  }
  for (const SourceTensor& tensor : model.tensors) {
    if (tensor.undefined)
      problems.add(tensor.name, "A tensor is used but never defined",
                   "Export the model again, with its weights.");
  }
  if (!problems.empty()) {
    findings.push_back(problems.finding("unreadable-onnx", Severity::kError,
                                        "The model cannot be built, since weights are missing."));
  }
}

std::string spelled(const SourceTensor& input, const Shape& shape, bool name_free_dimensions) {
  std::vector<std::string> sizes;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool named = name_free_dimensions && shape[i] < 0 && !input.dimension_names[i].empty();
    sizes.push_back(named ? input.dimension_names[i] : std::to_string(shape[i]));
  }
  return join(sizes, name_free_dimensions ? ", " : "x");
}

void check_dynamic_inputs(const SourceGraph& model, const DoctorOptions& options, const std::string& path,
                          std::vector<Finding>& findings) {
  Finding finding{"missing-profile", Severity::kWarning};
  std::vector<std::string> usual;
  std::vector<std::string> largest;
  for (const int id : model.inputs) {
    const SourceTensor& input = model.tensors[id];
    if (!input.shape || element_count(input)) continue;
    finding.evidence.push_back(
        formatted("{} is [{}]", quoted_name(input.name), spelled(input, *input.shape, true)));
    Shape shape = typical_shape(input);
    // trtexec ends a name at a colon unless the name is in single quotes.
    const std::string name = contains(input.name, ":") ? "'" + input.name + "'" : input.name;
    usual.push_back(name + ":" + spelled(input, shape, false));
    if (!options.dla && input.shape->front() < 0 && shape.front() == 1) shape.front() = kLargestBatch;
    largest.push_back(name + ":" + spelled(input, shape, false));
  }
  if (usual.empty()) return;
  finding.message = formatted(
      "The model has {}, so a build needs a range of shapes. Without one, trtexec puts 1 in "
      "each free dimension and times that.",
      counted(std::ssize(usual), "dynamic input"));
  finding.fix =
      options.dla
          ? "Give your own sizes in place of these examples. The DLA needs the three shapes to be equal."
          : "Give your own smallest, usual and largest sizes in place of these examples.";
  finding.command = formatted(
      "trtexec {} {} {} {}", shell_quote("--onnx=" + path), shell_quote("--minShapes=" + join(usual, ",")),
      shell_quote("--optShapes=" + join(usual, ",")), shell_quote("--maxShapes=" + join(largest, ",")));
  findings.push_back(std::move(finding));
}

}  // namespace
}  // namespace layerscope::onnx

namespace layerscope {

std::vector<Finding> check_model(const SourceGraph& model, const DoctorOptions& options,
                                 const std::string& path) {
  const onnx::Release release = onnx::parse_release(options.tensorrt);
  const onnx::Dataflow flow(model, {});
  std::vector<Finding> findings;
  onnx::check_weights(model, findings);
  onnx::check_operators(flow, release, path, findings);
  onnx::check_types(flow, release, findings);
  onnx::check_constant_inputs(flow, release, path, findings);
  onnx::check_dynamic_inputs(model, options, path, findings);
  if (options.dla) onnx::check_dla(flow, release, path, findings);
  std::ranges::stable_sort(findings,
                           [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  return findings;
}

}  // namespace layerscope
