#include "analyze/analyze.hpp"

#include <algorithm>

#include "analyze/findings/findings.hpp"
#include "analyze/findings/notes.hpp"
#include "analyze/join/join.hpp"
#include "analyze/layers/passes.hpp"
#include "analyze/load/load.hpp"
#include "analyze/memory/memory.hpp"
#include "analyze/model/join_model.hpp"
#include "analyze/roofline/roofline.hpp"
#include "analyze/trace/analyze_trace.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"
#include "model/validate.hpp"
#include "tensorrt/layer_names.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

void keep_engine(LayerList& profile, int engine) {
  const auto count = static_cast<int>(profile.engines.size());
  if (engine >= count) {
    throw Error(formatted("--engine {}: there {} {}, numbered from 0.", engine, count == 1 ? "is" : "are",
                          counted(count, "engine")));
  }
  std::vector<int> new_ids;
  new_ids.reserve(profile.layers.size());
  int next = 0;
  for (const Layer& layer : profile.layers) new_ids.push_back(layer.engine == engine ? next++ : -1);
  std::erase_if(profile.layers, [&](const Layer& layer) { return layer.engine != engine; });
  if (profile.trace) keep_layers_in_trace(profile, new_ids);
}

// A shape that depends on the data is copied to the host, and enqueue waits for it.
bool waits_for_a_shape(const Layer& layer) { return contains_nocase(layer.name, "[DeviceToShapeHostCopy"); }

bool has_sizes_from_data(const SourceGraph& model, const ModelJoin& join) {
  for (std::size_t id = 0; id < join.nodes.size(); ++id) {
    const bool is_computed = join.nodes[id].fate == NodeFate::kLayer;
    if (is_computed && is_one_of(model.nodes[id].op, "NonZero NonMaxSuppression")) return true;
  }
  return false;
}

void add_totals(Breakdown& profile) {
  for (const Layer& layer : profile.layers) {
    if (!layer.mean_ms) continue;
    profile.total_ms = profile.total_ms.value_or(0) + *layer.mean_ms;
  }
  if (profile.engines.empty()) return;
  const auto engine_of = [&](const Layer& layer) -> Engine& {
    return profile.engines.at(static_cast<std::size_t>(layer.engine));
  };
  profile.iterations = profile.layers.empty() ? profile.engines.front().iterations
                                              : engine_of(profile.layers.front()).iterations;
  for (const Layer& layer : profile.layers) {
    if (engine_of(layer).iterations != profile.iterations) profile.iterations.reset();
  }
}

void add_engine_totals(LayerList& profile) {
  for (Engine& engine : profile.engines) engine.total_ms.reset();
  for (const Layer& layer : profile.layers) {
    const auto index = static_cast<std::size_t>(layer.engine);
    if (index >= profile.engines.size()) profile.engines.resize(index + 1);
    auto& total = profile.engines[index].total_ms;
    if (layer.mean_ms) total = total.value_or(0) + *layer.mean_ms;
  }
}

LayerList list_layers(RunDescription description, std::vector<Evidence>& files, const Options& options) {
  LayerList list{std::move(description)};
  if (std::ranges::any_of(files, [](const Evidence& file) { return file.trace || file.trace_totals; })) {
    analyze_traces(files, options, list);
  } else if (options.phase.value_or(PhaseKind::kSteady) != PhaseKind::kSteady) {
    throw Error("--phase needs a trace: a profile table has no phases.");
  } else if (options.shape_id) {
    throw Error("--shape-id needs a trace.");
  }
  join_layers(files, options, list);
  join_counters(files, list);
  describe_layers(list.layers);
  list.run.capturable = list.run.capturable && std::ranges::none_of(list.layers, waits_for_a_shape);
  account_for_dla(list);
  add_engine_totals(list);
  if (options.engine) keep_engine(list, *options.engine);
  if (list.trace) add_load_in_trace(list);
  if (list.load && options.p99_limit_ms) list.load->p99_limit_ms = options.p99_limit_ms;
  if (list.load) judge_load(*list.load, tensorrt::Setup(list.run).uses_cuda_graph());
  return list;
}

Breakdown break_down(LayerList list, const std::vector<Evidence>& files, const Options& options) {
  std::shared_ptr<ModelJoin> join = join_model(list, options);
  if (join && has_sizes_from_data(*list.model, *join)) list.run.capturable = false;
  add_titles(list, join.get());
  std::vector<Edge> edges = find_edges(list.layers);
  Breakdown breakdown{std::move(list), std::move(join), std::move(edges)};
  add_totals(breakdown);
  if (auto doubt = check_latency_fits(files, breakdown)) breakdown.warnings.push_back(std::move(*doubt));
  return breakdown;
}

Assessment assess(std::vector<Evidence>& files, const Options& options) {
  RunDescription description = join_facts(files);
  const std::string paths = join(description.input_paths(), ", ");
  try {
    return place_on_roofline(break_down(list_layers(std::move(description), files, options), files, options),
                             options);
  } catch (const NameTooDeep& fault) {  // of a trace's range; a table's were checked as it was read
    throw fault.in(paths);
  }
}

}  // namespace

Profile analyze(std::vector<Evidence> files, const Options& options) {
  Assessment assessment = assess(files, options);
  std::vector<Finding> findings = find_problems(assessment, files);
  std::vector<Note> notes = explain_surprises(assessment, findings);
  Profile profile{std::move(assessment), std::move(findings), std::move(notes)};
  profile.memory = break_down_memory(profile);
  if (is_validating()) validate(profile);
  return profile;
}

void require_layers(const Profile& profile) {
  if ((!profile.layers.empty() && !profile.model_only) || profile.trace) return;
  const std::string files = join(profile.input_paths(), ", ");
  const auto any_is = [&](std::string_view format) {
    return std::ranges::any_of(profile.inputs,
                               [&](const InputFile& input) { return input.format == format; });
  };
  const auto error = std::ranges::find_if(
      profile.findings, [](const Finding& finding) { return finding.severity == Severity::kError; });
  if (error != profile.findings.end()) {
    throw Error(files, "", formatted("the run failed before any layer was timed ({})", error->id),
                "`layerscope doctor` on it gives the cause and the fix");
  }
  // Stages or whole-inference times alone are still worth showing.
  if (profile.model_only || profile.frame || profile.load || profile.latency.gpu.typical() ||
      profile.latency.host.typical())
    return;
  if (any_is(kNamedNumbers)) {
    throw Error(
        files, "", "nothing shows that these names and numbers are layers and their times",
        "If they are, save them as CSV under the header layer,ms. Or measure with `layerscope record`");
  }
  if (profile.run.board) {
    throw Error(files, "", "this is the state of a Jetson, and holds no times",
                "Give it beside the log, the profile or the folder of the run that it covers");
  }
  if (any_is(kOwnOutput)) {
    throw Error(files, "", "this is a result of Layerscope's, which it does not read back",
                "Give the files that it was made from");
  }
  if (any_is("trtexec-log")) {
    throw Error(files, "", "this trtexec log has no profile table",
                tensorrt::Setup(profile.run)
                    .advise("Run trtexec again with --dumpProfile[[ <separate-profile-run>]]"));
  }
  throw Error(
      files, "",
      any_is("text") ? "this text is of no known format, and holds no layer times" : "no layers are listed",
      "Give the output of trtexec with --dumpProfile or --exportProfile, a profiler's times or a GPU trace; "
      "`layerscope record` measures a program");
}

}  // namespace layerscope
