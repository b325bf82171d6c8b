#include "analyze/findings/notes.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"
#include "model/trace_summary.hpp"
#include "tensorrt/operators.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

struct NameNote {
  std::string_view id, mark, text;
};

constexpr auto kNameNotes = std::to_array<NameNote>({
    {"fused", " + ", "`a + b` is your nodes a and b, fused into one layer and timed together."},
    {"merged", " || ", "`a || b` is two nodes with the same input, merged side by side into one layer."},
    {"pointwise", "PWN(",
     "`PWN(...)` is pointwise nodes (activations, adds, multiplies) fused into one generated kernel."},
    {"foreign-node", "{ForeignNode[",
     "`{ForeignNode[a...b]}` is every node from a to b, handed as one piece to TensorRT's compiler or to the "
     "DLA. Only the build log tells which."},
    {"compiler-step", "_myl",
     "Names with `_myl` are steps made by TensorRT's compiler. Each may hold several of your nodes; detailed "
     "layer information lists them."},
    {"reformat", "Reformatting CopyNode",
     "A reformat (`Reformatting CopyNode`) is a change of layout or precision that TensorRT inserted. It is "
     "named after a neighbour, and is none of your nodes."},
    {"reformatter", "put reformatter ",
     "An `input reformatter` or `output reformatter` converts a tensor's layout or precision before or after "
     "the layer whose name it bears."},
    {"to-nvm", " to nvm", "`to nvm` copies a tensor into the memory and layout that the DLA reads."},
    {"finish", " finish",
     "`copy finish` and the other `finish` rows are the GPU and the DLA synchronising. They compute "
     "nothing."},
});

template <typename Test>
bool any_named_layer(const Assessment& profile, Test test) {
  return std::ranges::any_of(profile.layers,
                             [&](const Layer& layer) { return layer.decode_name && test(layer); });
}

bool holds(const Layer& layer, std::string_view operation) {
  return std::ranges::any_of(layer.sources, [&](const std::string& source) {
    return name_of(guess_operation(source)) == operation;
  });
}

bool batch_norm_may_be_folded(const Assessment& profile) {
  return !profile.model && any_named_layer(profile, [](const Layer& layer) {
    return contains(layer.name, " + ") && (layer.type == "Convolution" || holds(layer, "Convolution"));
  }) && !any_named_layer(profile, [](const Layer& layer) { return holds(layer, "Scale"); });
}

double unplaced_ms(const Assessment& profile) {
  double ms = 0;
  for (const Layer& layer : profile.layers) {
    for (const Layer& step : layer.steps) ms += step.sources.empty() ? step.mean_ms.value_or(0) : 0;
  }
  return ms;
}

std::int64_t uncounted_nodes(const Assessment& profile) {
  if (!profile.model_only) return 0;
  return std::ranges::count_if(profile.model_join->nodes, &NodeJoin::is_uncounted);
}

void add_measurement_notes(const Assessment& profile, const std::vector<Finding>& findings,
                           std::vector<Note>& notes) {
  constexpr std::int64_t kFewest = 5;
  if (!profile.total_ms && !profile.trace &&
      (profile.latency.gpu.typical() || profile.latency.host.typical())) {
    notes.push_back({"no-layer-times",
                     profile.run.host == Host::kTrtexec
                         ? tensorrt::Setup(profile.run)
                               .advise("For each layer's time, run trtexec again with "
                                       "--dumpProfile[[ <separate-profile-run>]].")
                         : "For each layer's time, use `layerscope run` on the engine, or "
                           "`layerscope record` on the program.",
                     Purpose::kAnswer});
  }
  if (!profile.total_ms) return;
  if (profile.iterations && *profile.iterations < kFewest && profile.run.method != TimingMethod::kNcu) {
    notes.push_back({"few-iterations",
                     formatted("The layer times rest on {}, which is too few to trust. Early "
                               "inferences can be twice as slow. Measure again with more.",
                               counted(*profile.iterations, "iteration")),
                     Purpose::kDoubt});
  }
  if (profile.trace) {
    const auto mostly_idle = [](const EngineTiming& timing) {
      return timing.ledger && 4 * timing.ledger->host_ms >= timing.ledger->wall_ms &&
             timing.ledger->host_ms > 0 && timing.work_between.empty();
    };
    if (profile.latency.includes_profiler && std::ranges::any_of(profile.trace->timings, mostly_idle)) {
      notes.push_back({"time-between-inferences",
                       "The time between inferences is your own code or a wait for input, which a trace "
                       "cannot tell apart. Put NVTX ranges around your pre- and post-processing to see."});
    }
    return;
  }
  const bool said =
      std::ranges::any_of(findings, [](const Finding& finding) { return finding.id == "profiler-overhead"; });
  if (profile.run.method == TimingMethod::kIProfiler && !said) {
    notes.push_back({"sum-is-not-latency",
                     "The layer sum is not the latency: it holds the timer's own cost, and no copies.",
                     Purpose::kDoubt});
  }
  // With no command in the input, nothing tells what was asked for; but about 3.2 s in all is the default's
  // mark.
  const double run_ms = *profile.total_ms * static_cast<double>(profile.iterations.value_or(0));
  const bool from_trtexec = std::ranges::any_of(
      profile.inputs, [](const InputFile& input) { return input.format.starts_with("trtexec"); });
  if (from_trtexec && !profile.run.requested_iterations && run_ms > 2500 && run_ms < 3500) {
    notes.push_back({"iteration-count",
                     formatted("The table has {} iterations, whatever --iterations said, because that flag "
                               "is a minimum: trtexec also runs for "
                               "--duration (3 s) after --warmUp (200 ms). Set both to 0 for an exact count.",
                               format_count(*profile.iterations))});
  }
}

}  // namespace

std::vector<Note> explain_surprises(const Assessment& profile, const std::vector<Finding>& findings) {
  std::vector<Note> notes;
  add_measurement_notes(profile, findings, notes);
  if (any_named_layer(profile, [](const Layer& layer) {
        return layer.name.starts_with('{') && !layer.name.starts_with("{ForeignNode[");
      })) {
    notes.push_back(
        {"dla-node",
         "A DLA region, `{a,b,c}`, is those nodes compiled into one piece, which is timed only as a whole.",
         Purpose::kAnswer});
  }
  for (const NameNote& note : kNameNotes) {
    if (any_named_layer(profile, [&](const Layer& layer) { return contains(layer.name, note.mark); })) {
      notes.push_back({std::string(note.id), std::string(note.text)});
    }
  }
  if (const double ms = unplaced_ms(profile); ms > 0 && !profile.model) {
    notes.push_back(
        {"unplaced-kernels",
         formatted(
             "{} of the time is in compiled kernels that name no node. Add the ONNX model to place them.",
             format_percent(profile.share_of(ms))),
         profile.share_of(ms) >= 0.05 ? Purpose::kDoubt : Purpose::kBackground});
  }
  if (const auto nodes = uncounted_nodes(profile); nodes > 0) {
    notes.push_back(
        {"unknown-work",
         formatted("The FLOPs of {} are unknown, so the rows that hold them come first. Their shapes "
                   "depend on the data, or follow an unknown operator.",
                   counted(nodes, "node")),
         Purpose::kDoubt});
  }
  if (batch_norm_may_be_folded(profile)) {
    notes.push_back({"folded-batch-norm",
                     "If your model has batch norm, it was folded into the convolutions' weights: it costs "
                     "nothing and leaves no name."});
  }
  return notes;
}

}  // namespace layerscope
