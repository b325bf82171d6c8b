#include "measure/run/trtexec_formats.hpp"

#include <vector>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "measure/run/source_model.hpp"

namespace layerscope {
namespace {

// The ONNX parser narrows the types that this TensorRT does not support.
std::string_view type_in_network(const Tensor& tensor, FormatGrammar grammar) {
  if (tensor.dtype == "fp64") return "fp32";
  if (tensor.dtype == "int64" && grammar.has_types && !grammar.has_wide_types) return "int32";
  return tensor.dtype;
}

std::string format_in_full(std::string_view flag, const std::string& format, const Tensor& tensor,
                           FormatGrammar grammar) {
  const std::string_view own = type_in_network(tensor, grammar);
  if (contains(format, ":")) {
    if (grammar.can_change_types || before(format, ":") == own) return format;
    throw Error(
        formatted("a strongly typed build takes the type of {} from the model, where it is not {}. Give {} a "
                  "layout alone, or change the model.",
                  quoted_name(tensor.name), before(format, ":"), flag));
  }
  if (!grammar.has_types) return format;
  if (own.empty()) {
    throw Error(formatted("trtexec needs the type of {}, and the model does not state it. Give it in {}.",
                          quoted_name(tensor.name), flag));
  }
  if (!grammar.has_wide_types && !is_one_of(own, "fp32 fp16 int32 int8")) {
    throw Error(formatted(
        "this trtexec would change the type of {}, which is {}. Drop {}, or use the Python bindings.",
        quoted_name(tensor.name), own, flag));
  }
  return formatted("{}:{}", own, format);
}

void write_in_full(std::string_view flag, std::vector<std::string>& formats, const SourceGraph& model,
                   const std::vector<int>& ids, FormatGrammar grammar) {
  if (formats.empty()) return;
  const bool is_for_all_floats = formats.size() == 1 && ids.size() > 1;
  if (!is_for_all_floats && formats.size() != ids.size()) {
    throw Error(formatted("{} has {} formats. Give one, or one for each of the {}.", flag, formats.size(),
                          ids.size()));
  }
  std::vector<std::string> full;
  for (std::size_t at = 0; at < ids.size(); ++at) {
    const Tensor& tensor = model.tensors[ids[at]];
    if (is_for_all_floats && tensor.dtype.empty()) {
      throw Error(
          formatted("the model does not state whether {} is a float. Give {} one format for each tensor.",
                    quoted_name(tensor.name), flag));
    }
    const bool is_float = is_one_of(type_in_network(tensor, grammar), "fp32 fp16 bf16");
    const std::string format = !is_for_all_floats ? formats[at] : is_float ? formats.front() : "chw";
    full.push_back(format_in_full(flag, format, tensor, grammar));
  }
  formats = std::move(full);
}

}  // namespace

BuildSettings with_formats_in_full(BuildSettings settings, const std::string& onnx, FormatGrammar grammar) {
  if (settings.input_formats.empty() && settings.output_formats.empty()) return settings;
  const std::shared_ptr<const SourceGraph> model = read_model(onnx);
  write_in_full("--input-formats", settings.input_formats, *model, model->inputs, grammar);
  write_in_full("--output-formats", settings.output_formats, *model, model->outputs, grammar);
  return settings;
}

}  // namespace layerscope
