// Operators that work element by element, with the arithmetic that exporters do on shapes.
#include <algorithm>
#include <array>

#include "analyze/model/shapes/site.hpp"
#include "base/strings.hpp"

namespace layerscope::onnx {
namespace {

struct Arithmetic {
  std::string_view op;
  double (*apply)(double a, double b);
};

constexpr double truth(bool holds) { return holds ? 1 : 0; }

constexpr auto kArithmetic = std::to_array<Arithmetic>({
    {"Add", [](double a, double b) { return a + b; }},
    {"Sum", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"Mod", [](double a, double b) { return a - (b * std::floor(a / b)); }},
    {"Pow", [](double a, double b) { return std::pow(a, b); }},
    {"Max", [](double a, double b) { return std::max(a, b); }},
    {"Min", [](double a, double b) { return std::min(a, b); }},
    {"Equal", [](double a, double b) { return truth(a == b); }},
    {"Less", [](double a, double b) { return truth(a < b); }},
    {"Greater", [](double a, double b) { return truth(a > b); }},
    {"LessOrEqual", [](double a, double b) { return truth(a <= b); }},
    {"GreaterOrEqual", [](double a, double b) { return truth(a >= b); }},
    {"And", [](double a, double b) { return truth(a != 0 && b != 0); }},
    {"Or", [](double a, double b) { return truth(a != 0 || b != 0); }},
    {"Not", [](double a, double) { return truth(a == 0); }},
    {"Neg", [](double a, double) { return -a; }},
    {"Abs", [](double a, double) { return std::abs(a); }},
    {"Relu", [](double a, double) { return std::max(a, 0.0); }},
    {"Floor", [](double a, double) { return std::floor(a); }},
    {"Ceil", [](double a, double) { return std::ceil(a); }},
    {"Round", [](double a, double) { return std::nearbyint(a); }},
    {"Sqrt", [](double a, double) { return std::sqrt(a); }},
    {"Reciprocal", [](double a, double) { return 1 / a; }},
});

// Rounds as the type would: a size times a float scale must fall on the same side of an integer.
void round_to_type(Facts& tensor) {
  if (!tensor.values) return;
  for (double& value : *tensor.values) {
    if (contains(tensor.dtype, "int")) value = std::trunc(value);
    if (tensor.dtype == "fp32" && std::abs(value) < 1e38) value = static_cast<float>(value);
    if (tensor.dtype == "bool" && !std::isnan(value)) value = truth(value != 0);
  }
}

// An input's elements, one for each of the output's; null unless it has one element or as many.
std::optional<Numbers> spread_values(const Facts& input, const Facts& output) {
  if (!input.values || !(output.elements() <= kMostFoldedValues)) return std::nullopt;
  const auto count = static_cast<std::size_t>(output.elements());
  if (input.values->size() == 1) return Numbers(count, input.values->front());
  return input.values->size() == count ? input.values : std::nullopt;
}

void fold_arithmetic(const Site& site, Facts& output) {
  const auto* row =
      std::ranges::find_if(kArithmetic, [&](const Arithmetic& candidate) { return site.is(candidate.op); });
  if (row == kArithmetic.end() || site.has(2) || site.number("fmod", 0) != 0) return;
  if (!site.has(1) && is_one_of(row->op, "Sum Max Min")) return;
  std::optional<Numbers> left = spread_values(site.in(0), output);
  const std::optional<Numbers> right = spread_values(site.in(site.has(1) ? 1 : 0), output);
  if (!left || !right) return;
  for (std::size_t i = 0; i < left->size(); ++i) {
    const double a = (*left)[i];
    const double b = (*right)[i];
    (*left)[i] = std::isnan(a) || std::isnan(b) ? kUnknownNumber : row->apply(a, b);
    // PyTorch's expand() asks whether each size is -1. One that was read from a shape never is.
    if (site.is("Equal") && std::isnan(a) && b == -1 && site.in(0).origin == Origin::kShape) (*left)[i] = 0;
  }
  output.values = std::move(left);
  round_to_type(output);
}

std::optional<Numbers> broadcast_inputs(const Site& site) {
  Numbers dims;
  for (const int input : site.node().inputs) {
    const std::optional<Numbers>& operand = site.tensor(input).dims;
    if (!operand) return std::nullopt;
    dims = broadcast(dims, *operand);
  }
  return dims;
}

void unary_rule(const Site& site, Outputs& out) {
  out[0].dims = site.in(0).dims;
  fold_arithmetic(site, out[0]);
}

void binary_rule(const Site& site, Outputs& out) {
  // Before opset 7 the second operand was fitted to the first.
  out[0].dims = site.number("broadcast", 0) != 0 ? site.in(0).dims : broadcast_inputs(site);
  fold_arithmetic(site, out[0]);
}

void comparison_rule(const Site& site, Outputs& out) {
  out[0].dtype = "bool";
  binary_rule(site, out);
}

void where_rule(const Site& site, Outputs& out) {
  out[0].dtype = site.in(1).dtype;
  out[0].dims = broadcast_inputs(site);
  std::optional<Numbers> chosen = spread_values(site.in(0), out[0]);
  const std::optional<Numbers> yes = spread_values(site.in(1), out[0]);
  const std::optional<Numbers> no = spread_values(site.in(2), out[0]);
  if (!chosen || !yes || !no) return;
  for (std::size_t i = 0; i < chosen->size(); ++i) {
    if (!std::isnan((*chosen)[i])) (*chosen)[i] = (*chosen)[i] != 0 ? (*yes)[i] : (*no)[i];
  }
  out[0].values = std::move(chosen);
}

void cast_rule(const Site& site, Outputs& out) {
  out[0] = site.in(0);
  out[0].dtype = site.is("Cast") ? site.text("to") : site.in(1).dtype;
  round_to_type(out[0]);
}

void identity_rule(const Site& site, Outputs& out) {
  out[0] = site.in(0);
  if (out.size() > 1) out[1] = {"bool", site.in(0).dims, {}};  // Dropout's mask
}

void quantize_rule(const Site& site, Outputs& out) {
  out[0].dims = site.in(0).dims;
  const std::string& op = site.node().op;
  if (op.ends_with("DequantizeLinear")) {
    out[0].dtype = site.text("output_dtype", site.in(1).dtype);
  } else if (op.starts_with("TRT_")) {
    out[0].dtype = contains(op, "INT4") ? "int4" : "fp8";
  } else {
    out[0].dtype = site.has(2) ? site.in(2).dtype : site.text("output_dtype", "uint8");
  }
  if (out.size() == 3) {  // DynamicQuantizeLinear also gives its scale and zero point
    out[1] = {"fp32", Numbers{}, {}};
    out[2] = {"uint8", Numbers{}, {}};
  }
}

void like_rule(const Site& site, Outputs& out) {
  out[0] = {std::string(site.text("dtype", site.in(0).dtype)), site.in(0).dims, {}};
}

}  // namespace

void add_pointwise_rules(RuleTable& table) {
  table.add(
      "Abs Neg Not BitwiseNot Sign Ceil Floor Round Sqrt Reciprocal Exp Log Erf Sin Cos Tan Asin Acos Atan "
      "Sinh "
      "Cosh Asinh Acosh Atanh Relu LeakyRelu PRelu ThresholdedRelu Clip Shrink Sigmoid Tanh Elu Selu Celu "
      "Softplus Softsign HardSigmoid HardSwish Swish Mish Gelu Softmax LogSoftmax Hardmax LRN CumSum CumProd "
      "BatchNormalization InstanceNormalization GroupNormalization LayerNormalization RMSNormalization "
      "LpNormalization MeanVarianceNormalization RotaryEmbedding Trilu ReverseSequence Scatter "
      "ScatterElements "
      "ScatterND TensorScatter",
      unary_rule);
  table.add("Add Sum Mean Sub Mul Div Mod Pow Max Min BitShift BitwiseAnd BitwiseOr BitwiseXor", binary_rule);
  table.add("Equal Less Greater LessOrEqual GreaterOrEqual And Or Xor IsNaN IsInf", comparison_rule);
  table.add("Where", where_rule);
  table.add("Cast CastLike", cast_rule);
  table.add("Identity Dropout", identity_rule);
  table.add("QuantizeLinear DequantizeLinear DynamicQuantizeLinear", quantize_rule);
  table.add("EyeLike RandomUniformLike RandomNormalLike Bernoulli", like_rule);
}

}  // namespace layerscope::onnx
