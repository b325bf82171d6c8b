// Convolutions, pooling, matrix multiplications, attention and recurrent cells.
#include "analyze/model/shapes/network_rules.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope::onnx {
namespace {

void set_product_type(const Site& site, Facts& output) {
  if (site.node().op.ends_with("Integer")) output.dtype = "int32";
  if (site.node().op.starts_with("QLinear")) output.dtype = site.in(7).dtype;
}

double slid_size(const Site& site, const Numbers& window, std::size_t axis) {
  const double size = site.dim(0, static_cast<int>(axis + 2));
  const double stride = element_or(site.numbers("strides"), axis, 1);
  const double reach = ((window[axis] - 1) * element_or(site.numbers("dilations"), axis, 1)) + 1;
  const bool same = site.text("auto_pad").starts_with("SAME");
  const double before = element_or(site.numbers("pads"), axis, 0);
  const double padding = before + element_or(site.numbers("pads"), axis + window.size(), 0);
  if (site.is("ConvTranspose")) {
    const double grown =
        (stride * (size - 1)) + element_or(site.numbers("output_padding"), axis, 0) + reach - padding;
    const Numbers given = site.numbers("output_shape");
    if (given.size() >= window.size()) return given[given.size() - window.size() + axis];
    return same ? size * stride : grown;
  }
  if (same) return std::ceil(size / stride);
  const double steps = (size + padding - reach) / stride;
  if (site.number("ceil_mode", 0) == 0) return std::floor(steps) + 1;
  // A last window that would start in the padding is dropped.
  return std::ceil(steps) + (std::ceil(steps) * stride >= size + before ? 0 : 1);
}

std::optional<Numbers> slid_dims(const Site& site, double channels) {
  const Numbers window = window_of(site);
  if (window.empty() || window.size() > kMostDimensions) return std::nullopt;
  Numbers dims{site.dim(0, 0), channels};
  for (std::size_t axis = 0; axis < window.size(); ++axis) dims.push_back(slid_size(site, window, axis));
  return dims;
}

void convolution_rule(const Site& site, Outputs& out) {
  const bool transposed = site.is("ConvTranspose");
  out[0].dims = slid_dims(
      site, transposed ? site.dim(1, 1) * site.number("group", 1) : site.dim(weights_input(site), 0));
  set_product_type(site, out[0]);
}

void pooling_rule(const Site& site, Outputs& out) {
  out[0].dims = slid_dims(site, site.dim(0, 1));
  if (out.size() > 1) out[1] = {"int64", out[0].dims, {}};
}

void global_pooling_rule(const Site& site, Outputs& out) {
  std::optional<Numbers> dims = site.in(0).dims;
  for (std::size_t i = 2; dims && i < dims->size(); ++i) (*dims)[i] = 1;
  out[0].dims = std::move(dims);
}

void matmul_rule(const Site& site, Outputs& out) {
  set_product_type(site, out[0]);
  const std::optional<Numbers>& a = site.in(0).dims;
  const std::optional<Numbers>& b = site.in(weights_input(site)).dims;
  if (!a || !b || a->empty() || b->empty()) return;
  const auto batch = [](const Numbers& dims) {
    return Numbers(dims.begin(), dims.end() - (dims.size() > 1 ? 2 : 1));
  };
  Numbers dims = broadcast(batch(*a), batch(*b));
  if (a->size() > 1) dims.push_back((*a)[a->size() - 2]);
  if (b->size() > 1) dims.push_back(b->back());
  out[0].dims = std::move(dims);
}

void gemm_rule(const Site& site, Outputs& out) {
  out[0].dims = Numbers{site.dim(0, site.number("transA", 0) != 0 ? 1 : 0),
                        site.dim(1, site.number("transB", 0) != 0 ? 0 : 1)};
}

bool measure_einsum_term(std::string_view term, const Numbers& dims, EinsumSizes& sizes) {
  const std::size_t dots = term.find("...");
  const std::size_t letters = term.size() - (dots == std::string_view::npos ? 0 : 3);
  if (letters > dims.size()) return false;
  std::size_t axis = 0;
  for (std::size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      const auto first = dims.begin() + static_cast<std::ptrdiff_t>(axis);
      sizes.ellipsis = broadcast(sizes.ellipsis,
                                 Numbers(first, first + static_cast<std::ptrdiff_t>(dims.size() - letters)));
      axis += dims.size() - letters;
      i += 2;
    } else {
      double& size = sizes.of_letter.try_emplace(term[i], 1).first->second;
      size = broadcast({size}, {dims[axis++]})[0];
    }
  }
  return true;
}

void einsum_rule(const Site& site, Outputs& out) {
  if (const std::optional<EinsumSizes> sizes = einsum_sizes(site)) out[0].dims = sizes->output;
}

void recurrent_rule(const Site& site, Outputs& out) {
  const double directions = site.text("direction") == "bidirectional" ? 2 : 1;
  const double hidden = site.number("hidden_size", site.dim(2, 2));
  const bool batch_first = site.number("layout", 0) != 0;
  const double outer = site.dim(0, 0);
  const double inner = site.dim(0, 1);
  for (Facts& state : out)
    state.dims = batch_first ? Numbers{outer, directions, hidden} : Numbers{directions, inner, hidden};
  out[0].dims =
      batch_first ? Numbers{outer, inner, directions, hidden} : Numbers{outer, directions, inner, hidden};
}

void attention_rule(const Site& site, Outputs& out) {
  std::optional<Numbers> dims = site.in(0).dims;
  if (!dims || dims->empty()) return;
  dims->back() = site.dim(2, -1);
  if (dims->size() == 3) dims->back() *= site.number("q_num_heads", 1) / site.number("kv_num_heads", 1);
  out[0].dims = std::move(dims);
}

void grid_sample_rule(const Site& site, Outputs& out) {
  std::optional<Numbers> grid = site.in(1).dims;
  if (!grid || grid->size() < 2) return;
  grid->pop_back();
  grid->insert(grid->begin() + 1, site.dim(0, 1));
  out[0].dims = std::move(grid);
}

void roi_align_rule(const Site& site, Outputs& out) {
  out[0].dims = Numbers{site.dim(1, 0), site.dim(0, 1), site.number("output_height", 1),
                        site.number("output_width", 1)};
}

}  // namespace

std::size_t weights_input(const Site& site) { return site.node().op.starts_with("QLinear") ? 3 : 1; }

Numbers window_of(const Site& site) {
  Numbers window = site.numbers("kernel_shape");
  const std::optional<Numbers>& weights = site.in(weights_input(site)).dims;
  if (window.empty() && weights && weights->size() > 2) window.assign(weights->begin() + 2, weights->end());
  return window;
}

std::optional<EinsumSizes> einsum_sizes(const Site& site) {
  const std::string equation = replace_all(site.text("equation"), " ", "");
  const std::string_view operands = before(equation, "->");
  EinsumSizes sizes;
  std::size_t input = 0;
  for (const std::string_view term : split(operands, ",")) {
    const std::optional<Numbers>& dims = site.in(input++).dims;
    if (!dims || !measure_einsum_term(term, *dims, sizes)) return std::nullopt;
  }
  std::string result(after(equation, "->"));
  if (!contains(equation, "->")) {
    result = "...";
    for (const auto& [letter, size] : sizes.of_letter) {
      if (std::ranges::count(operands, letter) == 1) result += letter;
    }
  }
  for (const char letter : replace_all(result, "...", ".")) {
    const auto size = sizes.of_letter.find(letter);
    if (letter == '.') extend(sizes.output, sizes.ellipsis);
    if (letter != '.') sizes.output.push_back(size == sizes.of_letter.end() ? kUnknownNumber : size->second);
  }
  return sizes;
}

void add_network_rules(RuleTable& table) {
  table.add("Conv ConvInteger QLinearConv DeformConv ConvTranspose", convolution_rule);
  table.add("MaxPool AveragePool LpPool", pooling_rule);
  table.add("GlobalAveragePool GlobalMaxPool GlobalLpPool", global_pooling_rule);
  table.add("MatMul MatMulInteger QLinearMatMul", matmul_rule);
  table.add("Gemm", gemm_rule);
  table.add("Einsum", einsum_rule);
  table.add("LSTM GRU RNN", recurrent_rule);
  table.add("Attention", attention_rule);
  table.add("GridSample", grid_sample_rule);
  table.add("RoiAlign", roi_align_rule);
}

}  // namespace layerscope::onnx
