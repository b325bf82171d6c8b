#include "tensorrt/range_names.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

using namespace std::string_view_literals;

// Seen in a TensorRT-RTX 1.7 build, and the builder's entry points. Not myelinBinaryGraphCreate: loading has
// it.
constexpr std::array kBuilderRanges{"compilerInitialize"sv, "myelinGraphCompile"sv,
                                    "buildSerializedNetwork"sv, "buildEngineWithConfig"sv,
                                    "buildCudaEngine"sv};
constexpr std::array kLibraryDomains{"NCCL"sv, "cuBLAS"sv, "cuBLASLt"sv, "cuDNN"sv,
                                     "CCCL"sv, "cub"sv,    "thrust"sv};

// A name made only of these words, one of them from the first list, is taken for one inference.
constexpr std::array kInferenceWords{"inference"sv,    "infer"sv, "forward"sv, "predict"sv, "iteration"sv,
                                     "iter"sv,         "step"sv,  "request"sv, "frame"sv,   "batch"sv,
                                     "profilerstep"sv, "run"sv,   "enqueue"sv, "execute"sv};
constexpr std::array kFillerWords{"model"sv, "trt"sv,  "tensorrt"sv, "warmup"sv,
                                  "timed"sv, "pass"sv, "do"sv,       "v"sv};
constexpr std::array kBuildWords{"build"sv, "builder"sv, "autotune"sv, "autotuning"sv};

std::vector<std::string> lower_words(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char c : text) {
    if (is_letter(c)) {
      words.back() += to_lower(c);
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

// At detailed verbosity TensorRT's text is the layer's whole description, as JSON or as one line.
std::string described_layer(std::string_view text) {
  if (text.starts_with("Name: ") && contains(text, ", LayerType: ")) {
    return std::string(before(text.substr(6), ", LayerType: "));
  }
  std::string_view value = text.starts_with('{') ? trim(after(text, "\"Name\"")) : "";
  if (!consume(value, ":")) return std::string(text);
  value = trim(value);
  if (!consume(value, "\"")) return std::string(text);
  std::string name;
  for (std::size_t i = 0; i < value.size() && value[i] != '"'; ++i) {
    const bool escaped =
        value[i] == '\\' && i + 1 < value.size() && contains("\"\\/", value.substr(i + 1, 1));
    name += value[escaped ? ++i : i];
  }
  return name;
}

}  // namespace

RangeName read_range_name(std::string_view text) {
  RangeName result;
  // torch.autograd.profiler.emit_nvtx appends these.
  for (const std::string_view detail : {", seq = ", ", op_id = ", ", sizes = "}) text = before(text, detail);
  result.name = described_layer(text);
  const std::string_view name = result.name;
  result.enqueue = name.starts_with("ExecutionContext::enqueue") ||
                   name.starts_with("ExecutionContext::execute") || name == "model_run";
  result.is_operator = name.starts_with("aten::");
  result.builder = std::ranges::any_of(kBuilderRanges, [&](auto part) { return contains(name, part); });
  result.internal = name.starts_with("myelin") || name == "compilerDeinitialize" ||
                    (name.starts_with("TRTEngineOp::") && !name.ends_with("ComputeAsync")) ||
                    (name.starts_with("ExecutionContext::") && !result.enqueue);

  constexpr std::size_t kLongestPhrase = 64;
  const std::vector<std::string> words = lower_words(name.size() <= kLongestPhrase ? name : "");
  if (words.empty() || words.size() > 4) return result;
  const auto says_inference = [](const std::string& word) { return is_among(kInferenceWords, word); };
  const auto fits = [&](const std::string& word) {
    return says_inference(word) || is_among(kFillerWords, word);
  };
  const auto is_plain = [](const std::string& word) { return word == "inference" || word == "infer"; };
  result.suggests_inference =
      is_plain(words.front()) || is_plain(words.back()) ||
      (std::ranges::any_of(words, says_inference) && std::ranges::all_of(words, fits));
  result.warm_up = words.front() == "warmup" || words.back() == "warmup" ||
                   (words.size() > 1 && words[0] + words[1] == "warmup");
  result.builder =
      result.builder || (is_among(kBuildWords, words.front()) && (words.size() == 1 || words[1] == "engine"));
  return result;
}

bool is_library_domain(std::string_view domain) {
  return domain.starts_with("myelin") ||
         std::ranges::any_of(kLibraryDomains, [&](auto name) { return equals_nocase(name, domain); });
}

}  // namespace layerscope
