#include "analyze/diff/judge.hpp"

#include <algorithm>
#include <cmath>

#include "analyze/layers/working_kernel.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// Layer times move this much between runs of one engine, and more when few inferences are averaged: the
// GPU's event timer ticks about once a microsecond.
constexpr double kNoiseShare = 0.03, kNoiseMs = 0.0003;
constexpr double kThinNoiseShare = 0.05, kThinNoiseMs = 0.0021;
constexpr std::int64_t kEnoughIterations = 10;

// The layers that one run has in a group, and their time.
struct Part {
  const OutlineLayer* main = nullptr;  // its slowest working layer, else its slowest
  int working = 0, conversions = 0;
  KindCounts counts{};
  double noise_ms = 0;
};

Part part_of(const DiffSide& side, const ComparedRun& run) {
  Part part;
  double variance = 0;
  for (const int id : side.layers) {
    const OutlineLayer& one = run.outline[static_cast<std::size_t>(id)];
    if (part.main == nullptr ||
        std::pair(one.works, one.layer->mean_ms) > std::pair(part.main->works, part.main->layer->mean_ms)) {
      part.main = &one;
    }
    if (one.works) ++part.working;
    if (!one.works && one.launches) ++part.conversions;
    for (std::size_t kind = 0; kind < part.counts.size(); ++kind) part.counts.at(kind) += one.counts.at(kind);
    variance += std::pow(one.layer->spread.stddev.value_or(0), 2);
  }
  const bool thin = run.profile.iterations.value_or(kEnoughIterations) < kEnoughIterations;
  part.noise_ms = std::max({side.ms * (thin ? kThinNoiseShare : kNoiseShare), thin ? kThinNoiseMs : kNoiseMs,
                            std::sqrt(variance)});
  return part;
}

// "INT8", or "INT8 with FP16 output".
std::string precision_words(const Layer& layer, bool with_output) {
  std::string words = to_upper(layer.precision);
  if (!with_output || words.empty()) return words;
  const std::string& out = layer.detail.outputs[0].dtype;
  const bool same = out.empty() || out == layer.precision || (out == "fp32" && layer.precision == "tf32");
  return same ? words : formatted("{} with {} output", words, to_upper(out));
}

std::string change_of(std::string_view from, std::string_view to) {
  return from.empty() || to.empty() || from == to ? std::string() : formatted("{} to {}", from, to);
}

std::string precision_change(const Part& a, const Part& b, const ComparedRun& before,
                             const ComparedRun& after) {
  const Layer &first = *a.main->layer, &second = *b.main->layer;
  if (!first.precision.empty() && !second.precision.empty()) {
    const auto typed = [](const Layer& layer) {
      return !layer.detail.from_model && !layer.detail.outputs.empty();
    };
    const bool with_output = typed(first) && typed(second);
    return change_of(precision_words(first, with_output), precision_words(second, with_output));
  }
  const bool was_quantised = count_of(a.counts, Kind::kQuantize) > 0;
  if (a.working > 0 && was_quantised != (count_of(b.counts, Kind::kQuantize) > 0)) {
    return was_quantised ? "no longer quantised" : "now quantised";
  }
  const std::string built = change_of(before.profile.run.precision, after.profile.run.precision);
  return built.empty() ? built : "builder precision " + built;
}

std::string shape_change(const Part& a, const Part& b, const ComparedRun& before, const ComparedRun& after) {
  const LayerDetail &first = a.main->layer->detail, &second = b.main->layer->detail;
  if (a.working == b.working && !first.outputs.empty() && !second.outputs.empty()) {
    const Tensor &from = first.outputs[0], &to = second.outputs[0];
    if (from.shape && to.shape && element_count(from) && element_count(to) &&
        element_count(from) != element_count(to)) {
      return "output " + change_of(shape_text(*from.shape), shape_text(*to.shape));
    }
    if (a.main->weights != 0 && b.main->weights != 0 && a.main->weights != b.main->weights)
      return "other weights";
  }
  const std::optional<std::int64_t> from = before.summary.batch, to = after.summary.batch;
  return from && to && from != to ? formatted("batch {} to {}", *from, *to) : "";
}

std::string tactic_change(const Layer& first, const Layer& second) {
  const std::string_view from = main_kernel(first), to = main_kernel(second);
  if (!from.empty() && !to.empty()) {
    // A kernel's name is its tactic's, with an ending and sometimes a prefix.
    if (contains(from, to) || contains(to, from)) return {};
    const auto cores = [](const Layer& layer) {
      return layer.work ? layer.work->tensor_cores : std::nullopt;
    };
    if (!cores(first) || !cores(second) || cores(first) == cores(second)) return "another kernel";
    return cores(second).value_or(false) ? "another kernel, now on Tensor Cores"
                                         : "another kernel, now off Tensor Cores";
  }
  return change_of(first.detail.tactic_value, second.detail.tactic_value).empty() ? "" : "another tactic";
}

std::string moved_nodes(const Part& a, const Part& b) {
  if (a.working != b.working || a.main->nodes.empty() || b.main->nodes.empty()) return {};
  // A region's name may give only its first and last nodes.
  if (count_of(a.counts, Kind::kRegion) + count_of(b.counts, Kind::kRegion) > 0) return {};
  for (const auto& [kind, words] :
       {std::pair(Kind::kAdd, "an add"), std::pair(Kind::kPooling, "a pooling")}) {
    if (count_of(a.counts, kind) != count_of(b.counts, kind)) {
      return formatted("{} {}", count_of(a.counts, kind) < count_of(b.counts, kind) ? "took in" : "gave up",
                       words);
    }
  }
  return {};
}

// A foreign node may be the DLA's, unless the command or the layer information is there to tell.
std::string device_words(const Layer& layer, const Profile& profile) {
  const bool is_assumed = layer.device == Device::kGpu && layer.name.starts_with('{') && !profile.trace &&
                          layer.detail.layer_type.empty() && profile.run.command.empty();
  return is_assumed ? "" : to_upper(name_of(layer.device));
}

std::string regrouping(const Part& a, const Part& b) {
  if (a.working == b.working) return {};
  const int from = a.working + a.conversions, to = b.working + b.conversions;
  if (from == 0 || to == 0) return from == 0 ? "now a kernel of its own" : "no longer a kernel";
  return from == to ? "nodes are divided differently" : formatted("{} became {}", counted(from, "layer"), to);
}

std::string_view conversion_words(const OutlineLayer& one) {
  if (one.works) return "layer";
  if (one.layer->role == Role::kSync) return "synchronisation";
  if (one.kind == Kind::kQuantize) return "Q/DQ layer";
  return one.kind == Kind::kReformat ? "reformat" : "idle layer";
}

// Each difference with the cause that it stands for, the most telling first. The words may be empty.
std::vector<std::pair<Cause, std::string>> differences(const Part& a, const Part& b,
                                                       const ComparedRun& before, const ComparedRun& after) {
  const Layer &first = *a.main->layer, &second = *b.main->layer;
  const bool only_converts = a.working == 0 && b.working == 0;
  const bool reformats_changed = a.working == b.working && a.conversions != b.conversions;
  const bool other_gpu = !change_of(before.summary.gpu, after.summary.gpu).empty();
  return {
      {Cause::kDevice, change_of(device_words(first, before.profile), device_words(second, after.profile))},
      {Cause::kFusion, regrouping(a, b)},
      {Cause::kReformat,
       only_converts ? change_of(conversion_words(*a.main), conversion_words(*b.main)) : ""},
      {Cause::kReformat,
       reformats_changed ? (a.conversions < b.conversions ? "added reformat" : "removed reformat") : ""},
      {Cause::kShape, shape_change(a, b, before, after)},
      {Cause::kPrecision, precision_change(a, b, before, after)},
      {Cause::kDevice, other_gpu ? "another GPU" : ""},
      {Cause::kFusion,
       a.working == b.working && a.working > 1 ? "nodes are divided differently" : moved_nodes(a, b)},
      {Cause::kTactic, tactic_change(first, second)},
  };
}

void explain_one_sided(DiffGroup& group, const Part& part, bool is_new) {
  const Cause change = is_new ? Cause::kAdded : Cause::kRemoved;
  group.cause = part.working > 0 ? change : Cause::kReformat;
  group.detail = formatted("{} {}", name_of(change), conversion_words(*part.main));
}

}  // namespace

void explain_group(DiffGroup& group, const ComparedRun& before, const ComparedRun& after, bool timed) {
  const Part a = part_of(group.sides.front(), before), b = part_of(group.sides.back(), after);
  group.noise_ms = std::max(a.noise_ms, b.noise_ms);
  if (a.main != nullptr && b.main != nullptr) {
    std::vector<std::string> details;
    for (const auto& [cause, words] : differences(a, b, before, after)) {
      if (words.empty()) continue;
      if (details.empty()) group.cause = cause;
      details.push_back(words);
    }
    group.detail = join(details, "; ");
    if (timed && std::abs(group.delta_ms) <= group.noise_ms) group.cause = Cause::kNoise;
  } else if (a.main != nullptr || b.main != nullptr) {
    explain_one_sided(group, a.main != nullptr ? a : b, a.main == nullptr);
  }
  if (timed ? group.delta_ms == 0 : group.detail.empty()) group.cause = Cause::kUnchanged;
}

}  // namespace layerscope
