// Attention whose scores go through memory, and why.
#include <algorithm>
#include <map>

#include "analyze/findings/layers/rules.hpp"
#include "analyze/layers/quantized_nodes.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"

namespace layerscope {
namespace {

constexpr double kAttentionShare = 0.03;
// Scaling, masking and reformats may lie between a softmax and its matrix multiplications.
constexpr int kAttentionReach = 8;
// The head sizes of TensorRT's fused kernels, from its guide's table of multi-head attention fusion.
constexpr std::int64_t kLeastHead = 16, kMostHead = 256, kHeadStep = 8;

struct UnfusedBlock {
  LayerIds layers;
  int softmax = 0, scores = 0;  // layers
  const AttentionBlock* nodes = nullptr;
};

// The matrix multiplication nearest to `softmax` in the direction `step`, with only light layers on the way.
int nearest_product(const Survey& survey, int softmax, int step) {
  for (int id = softmax + step; id >= 0 && id < survey.size() && std::abs(id - softmax) <= kAttentionReach;
       id += step) {
    if (survey.kind(id) == Kind::kMatMul) return id;
    // A plugin, or a row whose name says nothing, may be what really makes or takes the softmax's tensor.
    const bool is_stranger = survey.kind(id) == Kind::kUnknown && !is_generated(survey.layer(id));
    if ((survey.kind(id) < Kind::kAdd && survey.kind(id) != Kind::kSoftmax) || is_stranger ||
        survey.kind(id) == Kind::kRegion)
      break;
  }
  return -1;
}

// Attention's products have no weights; a classifier's and a router's do.
bool has_weights(const Layer& layer) {
  return (layer.detail.weights && layer.detail.weights->count > 0) ||
         std::ranges::any_of(layer.detail.inputs,
                             [](const Tensor& tensor) { return contains(tensor.name, "_dconst"); });
}

// Whether the layer's softmax is known in the model, and is no attention's there.
bool model_denies(const Survey& survey, int softmax) {
  const Assessment& profile = survey.profile();
  if (!profile.model_join || survey.layer(softmax).sources.empty()) return false;
  return std::ranges::none_of(profile.model_join->attention, [&](const AttentionBlock& block) {
    return is_among(survey.layer(softmax).sources, profile.model->nodes[block.softmax].name);
  });
}

std::vector<UnfusedBlock> blocks_by_order(const Survey& survey) {
  std::vector<UnfusedBlock> blocks;
  if (!survey.in_execution_order()) return blocks;
  for (const int softmax : survey.select([&](int id) { return survey.kind(id) == Kind::kSoftmax; })) {
    const int scores = nearest_product(survey, softmax, -1), context = nearest_product(survey, softmax, 1);
    const bool is_new = blocks.empty() || blocks.back().scores != scores;  // a softmax may take two kernels
    if (scores < 0 || context < 0 || !is_new || has_weights(survey.layer(scores)) ||
        has_weights(survey.layer(context)) || model_denies(survey, softmax))
      continue;
    UnfusedBlock& block = blocks.emplace_back(UnfusedBlock{{}, softmax, scores});
    int first = scores;
    while (first > 0 && only_serves(survey.layer(first - 1))) --first;
    for (int id = first; id <= context; ++id) block.layers.push_back(id);
  }
  return blocks;
}

std::vector<UnfusedBlock> blocks_by_model(const Survey& survey) {
  const auto holder = [&](int node, auto is_kind) {
    const LayerIds ids = survey.holders_of(node);
    const auto found = std::ranges::find_if(ids, [&](int id) { return is_kind(survey.kind(id)); });
    return found == ids.end() ? -1 : *found;
  };
  const auto multiplies = [](Kind kind) { return multiplies_matrices(kind) && kind != Kind::kAttention; };
  std::vector<UnfusedBlock> blocks;
  for (const AttentionBlock& nodes : survey.profile().model_join->attention) {
    const int softmax =
        holder(nodes.softmax, [](Kind kind) { return kind != Kind::kAttention && kind != Kind::kRegion; });
    const int scores = holder(nodes.scores, multiplies), context = holder(nodes.context, multiplies);
    if (softmax < 0 || scores < 0 || context < 0 || scores == context) continue;
    UnfusedBlock block{survey.holders_of(nodes.softmax), softmax, scores, &nodes};
    extend(block.layers, std::array{scores, context});
    for (const int node : nodes.between) extend(block.layers, survey.holders_of(node));
    for (const int product : {nodes.scores, nodes.context}) {
      std::ranges::copy_if(survey.holders_of(product), std::back_inserter(block.layers),
                           [&](int id) { return only_serves(survey.layer(id)); });
    }
    for (int id = scores; id < std::min(context, scores + (2 * kAttentionReach)); ++id) {
      if (survey.kind(id) == Kind::kReformat) block.layers.push_back(id);
    }
    blocks.push_back(std::move(block));
  }
  return blocks;
}

std::string reason_in_model(const SourceGraph& model, const AttentionBlock& block) {
  if (block.gives_weights) return "its weights are an output of the model";
  if (const std::int64_t head = block.head_size.value_or(kLeastHead);
      head < kLeastHead || head > kMostHead || head % kHeadStep != 0)
    return formatted("its head size, {}, is not a multiple of {} from {} to {}", head, kHeadStep, kLeastHead,
                     kMostHead);
  int masks = 0;
  for (const int node : block.between) {
    const std::string& op = model.nodes[node].op;
    if (is_one_of(op, "Cast Identity Dropout Reshape Squeeze Unsqueeze QuantizeLinear DequantizeLinear"))
      continue;
    if (node > block.softmax) return formatted("a {} node follows the softmax", op);
    if (!is_one_of(op, "Mul Div Add Sub Where")) return formatted("a {} node lies before the softmax", op);
    masks += is_one_of(op, "Mul Div") ? 0 : 1;
  }
  if (masks > 1) return "more than one mask or bias is added to the scores";
  return block.queries == 1 ? "it has one query, as a step of decoding does" : "";
}

constexpr std::string_view kQuantized = "Q/DQ nodes inside it take it apart";

bool is_quantized(const Survey& survey, const UnfusedBlock& block) {
  if (block.nodes != nullptr && std::ranges::any_of(block.nodes->between, [&](int node) {
        return kind_of(onnx::operator_of(survey.profile().model->nodes[node]).operation) == Kind::kQuantize;
      }))
    return true;
  // The compiler, unlike a calibrator, makes a product narrow only for Q/DQ nodes.
  return std::ranges::any_of(block.layers, [&](int id) {
    const Layer& layer = survey.layer(id);
    return layer.compiled && multiplies_matrices(survey.kind(id)) &&
           is_one_of(layer.precision, "int8 fp8 fp4");
  });
}

std::string likely_reason(const Survey& survey, const UnfusedBlock& block) {
  if (survey.setup().release().lacks(tensorrt::Feature::kFusedAttention))
    return "this TensorRT fuses little attention from ONNX";
  std::string reason = block.nodes == nullptr ? "" : reason_in_model(*survey.profile().model, *block.nodes);
  if (reason.empty() && is_quantized(survey, block)) return std::string(kQuantized);
  const std::string& precision = survey.layer(block.scores).precision;
  if (reason.empty() && (precision == "fp32" || precision == "tf32")) return "it runs in FP32";
  return reason.empty() && block.nodes != nullptr
             ? "the builder has no fused kernel for its sizes and mask, or timed that slower"
             : reason;
}

std::string name_qdq_nodes(const Survey& survey, const UnfusedBlock& block) {
  std::vector<std::string> nodes;
  for (const int id : block.layers) extend(nodes, qdq_nodes_in(survey.layer(id)));
  sort_unique(nodes);
  if (nodes.empty()) return {};
  return formatted(" ({}{})", quoted_name(nodes.front()),
                   nodes.size() > 1 ? formatted(" and {} more", nodes.size() - 1) : "");
}

std::string how_to_spare(const std::vector<std::string>& products) {
  return "Leave attention out of the quantisation: in Model Optimizer, disable_mha_qdq=True. With no Q/DQ on "
         "the query, key, value or softmax, it fuses in FP16." +
         (products.empty() ? "" : " Or exclude its matrix multiplications. " + how_to_exclude(products));
}

std::string how_to_fuse(const Survey& survey) {
  const bool should_upgrade = survey.setup().release().lacks(tensorrt::Feature::kFusedAttention) &&
                              survey.setup().can_have(tensorrt::Feature::kFusedAttention);
  return formatted(
      "{}Use FP16, a head size that is a multiple of 8, and only a scale and a mask on the scores. BF16 and "
      "8-bit types fuse too. Export with opset 17 or later, and do not make the attention weights an output.",
      should_upgrade ? "Upgrade to TensorRT 8.6 or later, which fuses attention from ONNX. " : "");
}

}  // namespace

std::optional<Finding> find_unfused_attention(Survey& survey) {
  if (survey.profile().model_only) return std::nullopt;
  std::vector<UnfusedBlock> blocks = blocks_by_order(survey);
  if (survey.profile().model_join) {
    if (auto known = blocks_by_model(survey); known.size() >= blocks.size()) blocks = std::move(known);
  }
  LayerIds ids;
  for (const UnfusedBlock& block : blocks) extend(ids, block.layers);
  std::erase_if(ids, [&](int id) { return survey.ms(id) <= 0; });
  // A fused kernel still does both products, but the scores never leave the chip.
  const auto gain = [&](int id) { return multiplies_matrices(survey.kind(id)) ? 0 : survey.ms(id); };
  auto finding = survey.price("unfused-attention", ids, survey.is_timed() ? kAttentionShare : 0, gain);
  if (!finding) return std::nullopt;

  std::map<std::string, std::int64_t> reasons;
  std::vector<std::pair<double, std::string>> lines;
  std::vector<std::string> products;
  for (UnfusedBlock& block : blocks) {
    sort_unique(block.layers);
    const std::string reason = likely_reason(survey, block);
    if (!reason.empty()) ++reasons[reason];
    const double ms = survey.sum_ms(block.layers);
    if (reason == kQuantized) {
      for (const int id : block.layers) extend(products, quantized_products_in(survey.layer(id)));
    }
    lines.emplace_back(
        -ms, formatted(
                 "{}{}{}", survey.is_timed() ? format_ms(ms) + " ms around " : "",
                 quoted_name(block.nodes != nullptr ? survey.profile().model->nodes[block.nodes->softmax].name
                                                    : label_of(survey.layer(block.softmax))),
                 reason.empty() ? "" : ": " + reason + name_qdq_nodes(survey, block)));
  }
  std::ranges::stable_sort(lines, {}, &std::pair<double, std::string>::first);
  finding->counted = as_rows(finding->layers);
  finding->evidence.clear();
  for (auto& [ms, line] : lines) finding->evidence.push_back(std::move(line));
  finding->message =
      formatted("Attention is not fused in {}, so its scores go through memory. {}.",
                counted(std::ssize(blocks), "block"), survey.summary(finding->layers, "layer"));
  for (const auto& [reason, count] : reasons)
    finding->message += formatted(" The likely reason{}: {}.",
                                  count < std::ssize(blocks) ? formatted(" in {}", count) : "", reason);
  if (reasons.empty() && blocks.front().nodes == nullptr) finding->message += " The ONNX model may tell why.";
  const auto quantized = reasons.find(std::string(kQuantized));
  if (quantized != reasons.end()) finding->fix = how_to_spare(products);
  if (quantized == reasons.end() || quantized->second < std::ssize(blocks))
    finding->fix += (finding->fix.empty() ? "" : " ") + how_to_fuse(survey);
  return finding;
}

}  // namespace layerscope
