// Which nodes the DLA of a Jetson Orin runs.
#include <algorithm>
#include <array>

#include "analyze/model/check/problems.hpp"
#include "analyze/model/shapes/network_rules.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "tensorrt/release.hpp"

namespace layerscope::onnx {
namespace {

// "Native" through TensorRT in operators/README.md of github.com/NVIDIA/Deep-Learning-Accelerator-SW
// (2024-06).
constexpr std::string_view kDlaOperators =
    "Abs Add AveragePool BatchNormalization Clip Concat Conv ConvTranspose Equal Gemm LeakyRelu LRN MatMul "
    "Max "
    "MaxPool Mul PRelu Relu Reshape Resize Sigmoid Slice Softmax Split Sub Sum Tanh Transpose Upsample";
// The same, from TensorRT 8.6.12, which is newer than JetPack's 8.6.2. Min and Pow are in the guide.
constexpr std::string_view kLaterDlaOperators =
    "Atanh Cos Div GlobalMaxPool Greater Less Min Pow ReduceMax Sin";
constexpr int kLaterDlaRelease = 1000;
constexpr int kMostDlaPieces = 16;

struct DlaLimit {
  std::string_view operators;  // empty for all
  std::string_view use;
  bool (*applies)(const Site& site);
};

double largest(const Numbers& numbers, std::size_t from = 0) {
  double most = 0;
  for (std::size_t i = from; i < numbers.size(); ++i) most = std::max(most, numbers[i]);
  return most;
}

bool not_four_dimensional(const Facts& tensor) { return tensor.dims && tensor.dims->size() != 4; }

bool grows_unevenly(const Site& site) {
  const double height = site.dim(0, 2);
  const double grown = element_or(site.out(0).dims.value_or(Numbers{}), 2, kUnknownNumber);
  return std::fmod(grown, height) > 0;
}

// From "DLA Supported Layers and Restrictions" in NVIDIA's TensorRT guide, and the README above. The rows
// for pooling windows, for four dimensions and for Resize have not been checked against the guide's text.
constexpr auto kDlaLimits = std::to_array<DlaLimit>({
    {"", "with a dimension above 8,192",
     [](const Site& s) { return largest(s.in(0).dims.value_or(Numbers{}), 1) > 8'192 && !s.is("Gemm"); }},
    {"", "with a batch above 4,096", [](const Site& s) { return s.dim(0, 0) > 4'096; }},
    {"", "on integers", [](const Site& s) { return is_one_of(s.in(0).dtype, "int32 int64"); }},
    {"Conv ConvTranspose AveragePool MaxPool", "not in two dimensions",
     [](const Site& s) { return not_four_dimensional(s.in(0)); }},
    {"Conv ConvTranspose Gemm MatMul PRelu", "without constant weights",
     [](const Site& s) { return s.in(1).origin != Origin::kConstant; }},
    {"Conv", "with a kernel above 32 or a stride above 8",
     [](const Site& s) { return largest(window_of(s)) > 32 || largest(s.numbers("strides")) > 8; }},
    {"Conv ConvTranspose", "with more than 8,192 channels",
     [](const Site& s) { return largest(s.out(0).dims.value_or(Numbers{}), 1) > 8'192; }},
    {"ConvTranspose", "with groups, dilation or padding",
     [](const Site& s) {
       return s.number("group", 1) > 1 || largest(s.numbers("dilations")) > 1 ||
              largest(s.numbers("pads")) > 0;
     }},
    {"AveragePool MaxPool", "with a window above 8 or a stride above 16",
     [](const Site& s) { return largest(window_of(s)) > 8 || largest(s.numbers("strides")) > 16; }},
    {"LRN", "with a window other than 3, 5, 7 or 9",
     [](const Site& s) {
       const double size = s.number("size", 3);
       return size < 3 || size > 9 || std::fmod(size, 2) == 0;
     }},
    {"Concat", "not along the channels",
     [](const Site& s) {
       return not_four_dimensional(s.in(0)) || (s.number("axis", 1) != 1 && s.number("axis", 1) != -3);
     }},
    {"Reshape Transpose Slice Split", "not in four dimensions",
     [](const Site& s) { return not_four_dimensional(s.in(0)) || not_four_dimensional(s.out(0)); }},
    {"Resize Upsample", "by a factor that is not whole", grows_unevenly},
});

// Why the node runs on the GPU; empty if it does not.
std::string fallback_reason(const Dataflow& flow, int node, Release release) {
  const SourceNode& source = flow.model.nodes[node];
  if (flow.nodes[node].conditional) return "A node inside a branch or a loop";
  const bool later = release.number >= kLaterDlaRelease && flow.is(node, kLaterDlaOperators);
  if (!later && !flow.is(node, kDlaOperators)) return source.op;
  for (const DlaLimit& limit : kDlaLimits) {
    if ((limit.operators.empty() || flow.is(node, limit.operators)) && limit.applies(flow.site(node))) {
      return formatted("{} {}", source.op, limit.use);
    }
  }
  return "";
}

std::string_view fallback_fix(const Dataflow& flow, int node) {
  if (flow.is(node, "QuantizeLinear DequantizeLinear"))
    return "The DLA takes INT8 scales from a calibration cache: remove the Q/DQ nodes.";
  if (flow.is(node, "GlobalAveragePool ReduceMean"))
    return "A global average runs on the DLA as one or more AveragePool nodes.";
  return "Replace these nodes or move them to the ends of the network: each crossing costs a copy and a "
         "wait.";
}

}  // namespace

void check_dla(const Dataflow& flow, Release release, const std::string& path,
               std::vector<Finding>& findings) {
  Problems fallbacks;
  // The fewest separate runs of the DLA that it takes to reach each node, and whether the last is still
  // going.
  std::vector<std::pair<int, bool>> reach(flow.nodes.size());
  int pieces = 0;
  std::int64_t working = 0;
  for (int node = 0; node < flow.size(); ++node) {
    if (!flow.works(node)) continue;
    const bool vanishes = flow.is(node, "Identity Dropout");
    const std::string reason = vanishes ? "" : fallback_reason(flow, node, release);
    auto& [count, on_dla] = reach[node];
    on_dla = reason.empty();
    count = on_dla && !vanishes ? 1 : 0;
    for (const int producer : flow.nodes[node].before) {
      count =
          std::max(count, reach[producer].first + (on_dla && !vanishes && !reach[producer].second ? 1 : 0));
      if (vanishes) on_dla = reach[producer].second;
    }
    pieces = std::max(pieces, count);
    working += vanishes ? 0 : 1;
    if (!reason.empty()) fallbacks.add(flow.model.nodes[node].name, reason, fallback_fix(flow, node));
  }
  if (fallbacks.empty()) return;
  std::string message =
      formatted("{} of {} would fall back from an Orin's DLA to the GPU, leaving at least {} on the DLA.",
                format_count(fallbacks.count()), counted(working, "node"), counted(pieces, "piece"));
  if (pieces > kMostDlaPieces) message += formatted(" A DLA core loads {} at most.", kMostDlaPieces);
  Finding finding = fallbacks.finding("dla-fallback", Severity::kWarning, std::move(message));
  const tensorrt::Release asked({release.number / 100, release.number % 100});
  if (asked.lacks(tensorrt::Feature::kJetsonDla)) {
    finding.fix +=
        " Jetson's DLA works up to TensorRT 10.7, and again in 11.4.1, on AGX Orin with JetPack 7.2.2 and a "
        "model whose own types are FP16 or INT8.";
  }
  finding.command = formatted("trtexec {} --useDLACore=0{} --allowGPUFallback", shell_quote("--onnx=" + path),
                              asked.has(tensorrt::Feature::kPrecisionFlags) ? " --fp16" : "");
  findings.push_back(std::move(finding));
}

}  // namespace layerscope::onnx
