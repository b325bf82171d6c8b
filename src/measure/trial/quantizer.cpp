#include "measure/trial/quantizer.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analyze/diff/diff.hpp"
#include "analyze/groups/module_paths.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "measure/trial/mlps.hpp"

namespace layerscope {
namespace {

// A kernel this short is mostly its launch, which 8 bits do not shorten.
constexpr double kShortestToGainMs = 0.004;

// The time of the layers that hold each node.
std::unordered_map<std::string, double> times_by_node(const Profile& profile) {
  std::unordered_map<std::string, double> times;
  for (const Layer& layer : profile.layers) {
    for_each_step(layer, [&](const Layer& row) {
      for (const std::string& node : row.sources) times[node] += row.mean_ms.value_or(0);
    });
  }
  return times;
}

// A short convolution stays in, since leaving it out of a chain would add two conversions.
void spare_short_products(std::vector<NodeChoice>& nodes, const Profile& plain) {
  std::unordered_map<std::string, double> times = times_by_node(plain);
  std::map<std::string, double> group_times;
  for (const NodeChoice& one : nodes) group_times[one.group] += times[one.node];
  for (const SourceNode& node : plain.model->nodes) {
    if (node.op.starts_with("Conv")) group_times.erase(node.name);
  }
  for (NodeChoice& one : nodes) {
    const double ms = group_times[one.group];
    if (!one.is_quantized() || ms <= 0 || ms >= kShortestToGainMs) continue;
    one.spared = NodeChoice::Spared::kForSpeed;
    one.why = formatted("it takes only {} ms, which is mostly its launch", format_ms(ms));
  }
}

Quantization every_node_that_suits(EngineMaker& maker, const Recipe& recipe, const std::string& type,
                                   const Profile& plain) {
  Quantization all{type, recipe.build.precision == BuildPrecision::kFp16 ? "fp16" : "fp32",
                   maker.ask(CalibrateRequest{recipe.rewrites, type, maker.channels_for(type)})};
  const ModulePaths paths(plain);
  for (NodeChoice& one : all.nodes) {
    one.module = paths.of_node(one.node).name();
    if (!one.is_quantized() || !is_among(recipe.keep_fp32, one.node)) continue;
    one.spared = NodeChoice::Spared::kUnsuited;
    one.why = "even FP16 breaks it, so it is in FP32";
  }
  spare_short_products(all.nodes, plain);
  return all;
}

Quantization with_harm(EngineMaker& maker, const Recipe& recipe, Quantization quantization) {
  if (std::ranges::any_of(quantization.nodes, [](const NodeChoice& one) { return one.harm.has_value(); }))
    return quantization;
  const HarmRequest::Answer measured =
      maker.ask(HarmRequest{recipe.rewrites, quantization, maker.channels_for(quantization.type)});
  const std::map<std::string, double> shares(measured.begin(), measured.end());
  for (NodeChoice& one : quantization.nodes) {
    if (one.is_quantized() && shares.contains(one.group)) one.harm = shares.at(one.group);
  }
  return quantization;
}

Quantization next_in_search(EngineMaker& maker, const TuningState& state, const std::string& type,
                            const Profile& plain) {
  const PrecisionSearch search = state.precision_search(type);
  switch (search.next()) {
    case PrecisionSearch::Step::kWeaklyTyped:
      return search.repeat();
    case PrecisionSearch::Step::kSpeed:
      return search.for_speed();
    case PrecisionSearch::Step::kAccuracy:
      return search.for_accuracy(with_harm(maker, state.recipe, search.fastest()));
    default:
      return every_node_that_suits(maker, state.recipe, type, plain);
  }
}

}  // namespace

Quantization choose_nodes(EngineMaker& maker, const TuningState& state, const std::string& type,
                          const Profile& plain) {
  Quantization next = next_in_search(maker, state, type, plain);
  spare_before_wide_gelus(next, *plain.model);
  if (std::ranges::any_of(next.nodes, &NodeChoice::is_quantized)) return next;
  std::string refusal = formatted("no node would gain by {}", to_upper(type));
  if (!next.nodes.empty())
    refusal += formatted(". For {}, {}", next.nodes.back().node, next.nodes.back().why);
  throw StepFailure({.kind = RunOutcome::Kind::kRefused, .message = refusal}, "");
}

void note_gains(Quantization& quantization, const Profile& plain, const Profile& quantized) {
  std::unordered_map<std::string, NodeChoice*> chosen = quantization.quantized_by_name();
  const auto share_out = [&](std::vector<std::string> nodes, double gain_ms) {
    std::erase_if(nodes, [&](const std::string& node) { return !chosen.contains(node); });
    sort_unique(nodes);
    for (const std::string& node : nodes) chosen[node]->gain_ms = gain_ms / static_cast<double>(nodes.size());
  };
  const Diff diff = diff_profiles(plain, quantized);
  if (!diff.timed) return;
  for (const QuantizationChange& gain : diff.quantization_gains)
    share_out(gain.nodes, std::max(gain.before_ms - gain.after_ms, 0.0));
  for (const QuantizationChange& loss : diff.quantization_losses)
    share_out(loss.nodes, loss.before_ms - loss.after_ms);
  pool_gains_of_mlps(quantization, *plain.model);
}

}  // namespace layerscope
