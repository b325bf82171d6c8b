#include "model/validate.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/format.hpp"
#include "base/system.hpp"
#include "model/source_graph.hpp"
#include "model/trace.hpp"
#include "model/trace_summary.hpp"

namespace layerscope {
namespace {

void require(bool holds, std::string_view rule) {
  if (!holds) throw std::logic_error(formatted("a bug in Layerscope: it does not hold that {}", rule));
}

bool is_time(std::optional<double> ms) { return !ms || *ms >= 0; }
bool is_close(double a, double b) { return a == b || std::abs(a - b) <= 1e-6 * std::max(a, b); }

template <typename Ids, typename List>
void require_ids(const Ids& ids, const List& list, std::string_view rule, int least = 0) {
  for (const auto id : ids) require(id >= least && id < std::ssize(list), rule);
}

void validate_layers(const std::vector<Layer>& layers) {
  for (const Layer& layer : layers) {
    require(!layer.name.empty(), "a layer has a name");
    require(is_time(layer.mean_ms) && is_time(layer.reported_ms), "a layer's time is not negative");
    for (const LayerKernel& kernel : layer.kernels)
      require(is_time(kernel.mean_ms), "a kernel's time is not negative");
    validate_layers(layer.steps);
    double steps_ms = 0;
    for (const Layer& step : layer.steps) steps_ms += step.mean_ms.value_or(0);
    require(layer.steps.empty() || is_close(steps_ms, layer.mean_ms.value_or(0)),
            "a region's steps add up to it");
    if (layer.source_shares.empty()) continue;
    require(layer.source_shares.size() == layer.sources.size(), "each source has a share");
    require(is_close(std::accumulate(layer.source_shares.begin(), layer.source_shares.end(), 0.0), 1),
            "a layer's shares add up to 1");
  }
}

void validate_names(const Trace& trace) {
  for (const GpuOp& op : trace.ops) require(op.name < trace.strings.size(), "GPU work has a name");
  for (const Range& range : trace.ranges) require(range.name < trace.strings.size(), "a range has a name");
}

// A file may hold impossible times. The analysis leaves them out.
void validate_times(const Trace& trace) {
  for (const GpuOp& op : trace.ops) require(op.start <= op.end, "GPU work ends after it starts");
  for (const Range& range : trace.ranges) require(range.start <= range.end, "a range ends after it starts");
}

void validate_frame(const Frame& frame, const std::vector<Engine>& engines) {
  require(!frame.stages.empty() && frame.stages.front().lane == 0, "a frame has stages of its own");
  for (const Stage& stage : frame.stages) {
    require(!stage.name.empty(), "a stage has a name");
    require(
        is_time(stage.mean_ms) && is_time(stage.cpu_ms) && is_time(stage.wait_ms) && is_time(stage.gpu_ms),
        "a stage's times are not negative");
    require(!stage.cpu_ms || !stage.wait_ms || is_close(*stage.cpu_ms + *stage.wait_ms, stage.mean_ms),
            "a stage's work and its wait add up to it");
    require_ids(stage.engines, engines, "a stage runs engines that exist");
  }
  for (const StageSpan& span : frame.spans)
    require_ids(std::array{span.stage}, frame.stages, "a span is of a stage that exists");
}

void validate_model(const SourceGraph& model) {
  for (const SourceNode& node : model.nodes) {
    require_ids(node.inputs, model.tensors, "a node reads tensors of the model", kAbsent);
    require_ids(node.outputs, model.tensors, "a node writes tensors of the model", kAbsent);
    require_ids(std::array{node.parent}, model.nodes, "a node is held by a node", kAbsent);
  }
  require_ids(model.inputs, model.tensors, "an input is a tensor");
}

}  // namespace

void validate(const Evidence& file) {
  for (const auto member : kLayerTables) {
    if (const auto& table = file.*member) validate_layers(table->layers);
  }
  if (file.trace) validate_names(*file.trace);
  if (file.model) validate_model(*file.model);
}

void validate(const Profile& profile) {
  validate_layers(profile.layers);
  double sum = 0;
  for (const Layer& layer : profile.layers) {
    require(!layer.title.empty(), "a layer has a title");
    for (const Layer& step : layer.steps) require(!step.title.empty(), "a step has a title");
    require_ids(std::array{layer.engine}, profile.engines, "a layer is of an engine");
    sum += layer.mean_ms.value_or(0);
  }
  require(is_close(sum, profile.total_ms.value_or(0)), "the layers add up to the total");
  for (const Edge& edge : profile.edges)
    require(0 <= edge.from && edge.from < edge.to && edge.to < std::ssize(profile.layers),
            "an edge runs forwards between layers");
  for (const Finding& finding : profile.findings) {
    require_ids(finding.layers, profile.layers, "a finding is about layers that exist");
    require(!finding.id.empty() && is_time(finding.at_stake_ms),
            "a finding has an id, and no negative price");
  }
  if (profile.model_join) {
    require(profile.model_join->nodes.size() == profile.model->nodes.size(), "each node has a fate");
    for (const NodeJoin& node : profile.model_join->nodes)
      require_ids(node.layers, profile.layers, "a node is in layers that exist");
  }
  if (profile.frame) validate_frame(*profile.frame, profile.engines);
  if (!profile.trace) return;
  if (profile.trace->events) validate_times(*profile.trace->events);
  require_ids(profile.trace->op_layers, profile.layers, "GPU work is in a layer that exists", kNoId);
  for (const KernelTotal& kernel : profile.trace->kernels)
    require_ids(kernel.layers, profile.layers, "a kernel is in layers that exist");
}

bool is_validating() {
  static const bool asked = !variable("LAYERSCOPE_VALIDATE").empty();
  return asked;
}

}  // namespace layerscope
