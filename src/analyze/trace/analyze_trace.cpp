#include "analyze/trace/analyze_trace.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analyze/frame/find_frame.hpp"
#include "analyze/trace/find_runs.hpp"
#include "analyze/trace/generation.hpp"
#include "analyze/trace/layer_rows.hpp"
#include "analyze/trace/ledger.hpp"
#include "analyze/trace/merge.hpp"
#include "analyze/trace/phases.hpp"
#include "analyze/trace/shapes.hpp"
#include "analyze/trace/summaries.hpp"
#include "analyze/trace/tensorrt_use.hpp"
#include "analyze/trace/timing.hpp"
#include "analyze/trace/untraced.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/hosts.hpp"
#include "tensorrt/kernel_names.hpp"

namespace layerscope {
namespace {

class TraceAnalysis {
 public:
  TraceAnalysis(Trace& trace, LayerList& profile)
      : timeline_(trace),
        profile_(profile),
        summary_(*profile.trace),
        runs_(find_inferences(timeline_)),
        engines_(find_decoder_steps(timeline_, runs_, sort_into_engines(timeline_, runs_))),
        op_layers_(timeline_.ops.size(), kNoId) {}

  void run(const Options& options) {
    summary_.shapes = sort_into_shapes(timeline_, runs_, engines_, profile_.warnings);
    summary_.phases = find_phases(timeline_, runs_, engines_);
    summary_.phase = choose_phase(options.phase);
    for (Run& run : runs_)
      run.inference.reported = run.inference.complete && run.inference.phase == summary_.phase;
    unbounded_ = std::ranges::any_of(
                     runs_, [](const Run& run) { return run.inference.reported && run.may_be_many; }) &&
                 std::ranges::all_of(runs_, [](const Run& run) { return run.bounds == Bounds::kAlone; });
    for (Run& run : runs_) run.inference.reported = run.inference.reported && !unbounded_;
    put_reported_engines_first();
    choose_shapes(timeline_, runs_, options.shape_id, summary_.shapes);
    if (std::ranges::any_of(runs_, [](const Run& run) { return run.inference.reported; })) {
      add_frame();
      add_engines();
      add_cpu_operators();
    } else {
      add_whole_phase();
    }
    summary_.untraced_inferences =
        std::ranges::count(timeline_.trace.watched, false, &WatchedInference::traced);
    add_kernel_totals();
    add_warnings();
    keep_attribution();
  }

 private:
  PhaseKind choose_phase(std::optional<PhaseKind> asked) {
    std::vector<std::string> present;
    for (const PhaseKind kind :
         {PhaseKind::kSteady, PhaseKind::kWarmup, PhaseKind::kBuild, PhaseKind::kSetup}) {
      const bool is_there = std::ranges::any_of(summary_.phases, [&](auto& p) { return p.kind == kind; }) ||
                            std::ranges::any_of(runs_, [&](auto& r) {
                              return r.inference.complete && r.inference.phase == kind;
                            });
      if (!is_there) continue;
      if (!asked && kind != PhaseKind::kSteady) {
        profile_.warnings.push_back(
            formatted("The trace has no steady inference, so its {} phase is shown.", name_of(kind)));
      }
      if (asked.value_or(kind) == kind) return kind;
      present.emplace_back(name_of(kind));
    }
    throw Error(formatted("--phase {}: this trace has no such phase. It has: {}.", name_of(asked),
                          join(present, ", ")));
  }

  void put_reported_engines_first() {
    std::vector<std::int32_t> new_ids(engines_, kNoId);
    std::vector<bool> is_reported(engines_);
    for (const Run& run : runs_) {
      if (run.inference.reported) is_reported[static_cast<std::size_t>(run.inference.engine)] = true;
    }
    // They are already in the order in which they first ran.
    std::int32_t next = 0;
    for (const bool reported : {true, false}) {
      for (std::size_t engine = 0; engine < engines_; ++engine) {
        if (is_reported[engine] == reported) new_ids[engine] = next++;
      }
    }
    for (Run& run : runs_) run.inference.engine = new_ids[static_cast<std::size_t>(run.inference.engine)];
  }

  // The loops of trtexec and of `run` say nothing of the user's.
  void add_frame() {
    const Host host = profile_.run.host;
    if (summary_.phase != PhaseKind::kSteady || host == Host::kTrtexec || host == Host::kLayerscope) return;
    std::optional<Frame> frame = find_frame(timeline_, runs_, profile_.warnings);
    if (!frame) return;
    profile_.frame = std::move(frame);
    for (Run& run : runs_) {
      const bool is_marked = run.range != kNoId && timeline_.ranges[run.range].is_tensorrts;
      run.has_stages = is_marked || has_tensorrt_layers(timeline_, run);
    }
  }

  void add_engines() {
    std::vector<std::vector<const Run*>> reported(engines_);
    std::vector<std::vector<const Run*>> others(engines_);
    for (const Run& run : runs_)
      (run.inference.reported ? reported : others)[static_cast<std::size_t>(run.inference.engine)].push_back(
          &run);
    LedgerBuilder ledgers(timeline_, runs_, summary_.phases);
    const std::map<std::int32_t, Untraced> untraced = time_untraced(timeline_, runs_, profile_.warnings);
    for (std::size_t engine = 0; engine < engines_; ++engine) {
      const std::vector<const Run*>& own = reported[engine];
      profile_.engines.push_back({.name = name_of_engine(own.empty() ? *others[engine].back() : *own.back()),
                                  .iterations = own.size(),
                                  .total_ms = {}});
      if (own.empty()) continue;
      add_layers(timeline_, own, others[engine], profile_.layers, op_layers_);
      warn_of_unlike_gpus(engine, own);
      Latency latency;
      latency.includes_profiler = true;
      summary_.timings.push_back(
          time_engine(timeline_, ledgers, own, runs_.data(), profile_.layers, op_layers_, latency));
      if (const auto found = untraced.find(static_cast<std::int32_t>(engine));
          found != untraced.end() && summary_.phase == PhaseKind::kSteady)
        latency.untraced = summary_.timings.back().untraced = found->second;
      // Several engines have no one latency, and one measured with no profiler is better than the trace's.
      const bool alone = engine == 0 && (engines_ == 1 || reported[1].empty());
      if (alone && !profile_.latency.gpu.typical() && !profile_.latency.host.typical())
        profile_.latency = std::move(latency);
    }
  }

  // An engine's times are over all of its inferences, so they can fit none of the GPUs that share them.
  void warn_of_unlike_gpus(std::size_t engine, const std::vector<const Run*>& runs) {
    constexpr double kUnlikeRatio = 1.1;
    std::map<std::uint32_t, std::vector<double>> by_gpu;
    for (const Run* const run : runs)
      by_gpu[run->inference.device].push_back(to_ms(run->inference.gpu_end - run->inference.gpu_start));
    if (by_gpu.size() < 2) return;
    std::vector<double> medians;
    std::vector<std::string> words;
    for (auto& [gpu, times] : by_gpu) {
      medians.push_back(spread_of(std::move(times)).median.value_or(0));
      words.push_back(formatted("{} ms on GPU {}", format_ms(medians.back()), gpu));
    }
    if (std::ranges::max(medians) <= kUnlikeRatio * std::ranges::min(medians)) return;
    profile_.warnings.push_back(
        formatted("The times of engine {} are over {} GPUs, which differ. Its median GPU time is {}.", engine,
                  by_gpu.size(), join(words, ", ")));
  }

  // Those that run from the end of the inference before the first reported one, to the start of the one after
  // the last.
  void add_cpu_operators() {
    const auto reported = [](const Run& run) { return run.inference.reported; };
    const auto first = std::ranges::find_if(runs_, reported);
    const auto end = std::find_if(runs_.rbegin(), runs_.rend(), reported).base();
    const Nanoseconds from = first == runs_.begin() ? 0 : (first - 1)->inference.end;
    const Nanoseconds until = end == runs_.end() ? kLatestTime : end->inference.start;
    const auto count =
        static_cast<double>(std::max<std::int64_t>(1, profile_.engines.front().iterations.value_or(1)));
    const StringPool& strings = timeline_.trace.strings;
    std::unordered_map<StringId, std::size_t> places;
    for (const Range& range : timeline_.trace.ranges) {
      if (!timeline_.is_cpu_operator(range) || range.start < from || range.start >= until) continue;
      const auto [place, is_new] = places.try_emplace(range.name, places.size());
      if (is_new) summary_.cpu_operators.push_back({strings[range.name], strings[range.op_type]});
      summary_.cpu_operators[place->second].mean_ms += to_ms(range.end - range.start) / count;
    }
    std::ranges::stable_sort(summary_.cpu_operators, [](auto& a, auto& b) { return a.mean_ms > b.mean_ms; });
  }

  [[nodiscard]] std::string name_of_engine(const Run& run) const {
    const StringPool& strings = timeline_.trace.strings;
    if (engines_ == 1) return {};
    if (run.bounds == Bounds::kUserRange && timeline_.ranges[run.range].role == RangeRole::kUser)
      return strings[timeline_.ranges[run.range].name];
    const StringId first = timeline_.layer_name(run.kernels.front());
    const StringId last = timeline_.layer_name(run.kernels.back());
    constexpr std::size_t kLongest = 40;
    if (first == 0 || last == 0 || strings[first].size() > kLongest || strings[last].size() > kLongest)
      return {};
    return first == last ? strings[first] : strings[first] + " ... " + strings[last];
  }

  void add_whole_phase() {
    std::vector<OpId> ops;
    auto phase = summary_.phases.begin();
    for (OpId id = 0; id < timeline_.ops.size(); ++id) {
      while (phase != summary_.phases.end() && phase->end <= timeline_.ops[id].start) ++phase;
      if (phase != summary_.phases.end() && phase->kind == summary_.phase) ops.push_back(id);
    }
    profile_.engines.resize(std::max<std::size_t>(engines_, 1));
    add_totals_as_layers(timeline_, ops, profile_.layers, op_layers_);
    profile_.warnings.push_back(
        unbounded_
            ? "Where one inference ends and the next begins could not be found, so each row is a total over "
              "the whole run, and not per inference. Put an NVTX range around each."
            : formatted("The {} phase holds no inference, so each row is a total over the whole phase.",
                        name_of(summary_.phase)));
  }

  void add_kernel_totals() {
    std::unordered_map<StringId, std::size_t> places;
    std::vector<std::set<int>> layers;
    for (OpId id = 0; id < timeline_.ops.size() && !timeline_.on_host; ++id) {
      const GpuOp& op = timeline_.ops[id];
      summary_.opaque_graph_launches += op.kind == GpuOpKind::kWholeGraph ? 1 : 0;
      if (op.kind != GpuOpKind::kKernel) continue;
      const auto [place, is_new] = places.try_emplace(op.name, layers.size());
      if (is_new) {
        summary_.kernels.push_back({.name = timeline_.trace.strings[op.name], .layers = {}});
        layers.emplace_back();
      }
      ++summary_.kernels[place->second].calls;
      summary_.kernels[place->second].sum_ms += to_ms(op.end - op.start);
      if (op_layers_[id] != kNoId) layers[place->second].insert(op_layers_[id]);
    }
    for (std::size_t at = 0; at < layers.size(); ++at)
      summary_.kernels[at].layers.assign(layers[at].begin(), layers[at].end());
    std::ranges::stable_sort(summary_.kernels, [](auto& a, auto& b) { return a.sum_ms > b.sum_ms; });
  }

  void add_warnings() {
    std::vector<std::string>& warnings = profile_.warnings;
    const auto cut = std::ranges::count_if(runs_, [](const Run& run) { return !run.inference.complete; });
    if (cut > 0 && timeline_.trace.windows.empty()) {
      warnings.push_back(
          formatted("Left out {} cut by the start or end of the trace.", counted(cut, "inference")));
    }
    if (std::ranges::any_of(
            runs_, [](const Run& r) { return r.inference.reported && r.bounds == Bounds::kAlone; })) {
      warnings.emplace_back(
          "No range marks an inference and no sequence of kernels repeats, so the work is shown as one "
          "inference.");
    }
    if (std::ranges::any_of(runs_, [](const Run& run) { return run.inference.reported && run.varies; })) {
      warnings.emplace_back(
          "Inferences that begin and end alike but run different work were taken as one engine with loops or "
          "branches. A "
          "layer's time is its mean over all of them, those that skip it too.");
    }
    const auto shown =
        std::ranges::find_if(summary_.shapes, [](const ShapeTiming& one) { return one.shown && one.step; });
    if (shown != summary_.shapes.end()) {
      const bool is_decode = shown->step == DecoderPhase::kDecode;
      warnings.push_back(formatted("The layers' times are those of {}. --shape-id {} gives those of {}.",
                                   is_decode ? "decoding" : "the prefill",
                                   shown - summary_.shapes.begin() + (is_decode ? -1 : 1),
                                   is_decode ? "the prefill" : "decoding"));
    } else if (!summary_.shapes.empty()) {
      warnings.emplace_back(
          "An engine ran at several shapes, and its times are those of one of them. --shape-id picks "
          "another.");
    }
    if (timeline_.on_host)
      warnings.emplace_back("The trace has no kernels: its times are the operators' wall times on the host.");
    if (timeline_.trace.coarse_starts) {
      warnings.emplace_back(
          "Start times are rounded in this format, so there is no latency or time breakdown. CSV and SQLite "
          "keep "
          "them.");
    }
  }

  void keep_attribution() {
    std::vector<std::int32_t> op_inferences(timeline_.ops.size(), kNoId);
    for (const Run& run : runs_) {
      for_each_op(
          run, [&](OpId id) { op_inferences[id] = static_cast<std::int32_t>(summary_.inferences.size()); });
      summary_.inferences.push_back(run.inference);
    }
    if (!timeline_.on_host) {
      summary_.op_layers = std::move(op_layers_);
      summary_.op_inferences = std::move(op_inferences);
      for (const Launch& launch : timeline_.launches) summary_.op_calls.push_back(launch.call);
      return;
    }
    summary_.op_layers = summary_.op_inferences = std::vector(timeline_.trace.ops.size(), kNoId);
    summary_.range_layers = summary_.range_inferences = std::vector(timeline_.trace.ranges.size(), kNoId);
    for (OpId id = 0; id < timeline_.ops.size(); ++id) {
      const auto range = static_cast<std::size_t>(timeline_.launches[id].range);
      summary_.range_layers[range] = op_layers_[id];
      summary_.range_inferences[range] = op_inferences[id];
    }
  }

  LaunchTimeline timeline_;
  LayerList& profile_;
  TraceSummary& summary_;
  std::vector<Run> runs_;
  std::size_t engines_;
  std::vector<std::int32_t> op_layers_;
  bool unbounded_ = false;
};

// A range of no known domain is one of TensorRT's layers if the engine's layer information lists it.
void adopt_listed_layers(const std::vector<Evidence>& files, std::vector<Layer>& layers) {
  std::set<std::string_view> listed;
  for (const Evidence& file : files) {
    if (!file.graph) continue;
    for (const Layer& layer : file.graph->layers) listed.insert(layer.name);
  }
  for (Layer& layer : layers) layer.decode_name = layer.decode_name || listed.contains(layer.name);
}

// Failing any sign of a framework, whatever calls TensorRT is the user's own code.
Host host_in(const LayerList& profile) {
  const Trace* const events = profile.trace->events.get();
  for (StringId id = 0; events != nullptr && id < events->strings.size(); ++id) {
    if (const Host host = tensorrt::host_of_range(events->strings[id]); host != Host::kUnknown) return host;
  }
  return events != nullptr && profile.trace->tensorrt.verdict == TensorRtUse::Verdict::kYes ? Host::kProgram
                                                                                            : Host::kUnknown;
}

void analyze_timeline(std::vector<Evidence>& files, const Options& options, LayerList& profile) {
  const std::shared_ptr<Trace> trace = merge_traces(files, profile.warnings);
  const auto is_operator = [](const Range& range) { return range.kind == RangeKind::kOperator; };
  for (const Evidence& file : files) {
    if (file.trace && trace->ops.empty() && std::ranges::none_of(trace->ranges, is_operator)) {
      throw Error(file.file.path, "", "the trace holds no GPU work and no operators",
                  "Check that the program ran inference while it was traced");
    }
    if (file.trace_totals && !file.trace) {
      profile.warnings.push_back(
          formatted("The summary {} was set aside, as there is a timeline.", quoted_name(file.file.path)));
    }
  }
  profile.trace = std::make_shared<TraceSummary>();
  profile.trace->events = trace;
  trace->warmed_up = profile.run.host == Host::kLayerscope;
  TraceAnalysis(*trace, profile).run(options);
}

}  // namespace

void analyze_traces(std::vector<Evidence>& files, const Options& options, LayerList& profile) {
  if (std::ranges::any_of(files, [](const Evidence& file) { return file.trace != nullptr; })) {
    analyze_timeline(files, options, profile);
  } else if (options.phase.value_or(PhaseKind::kSteady) == PhaseKind::kSteady) {
    analyze_totals(files, profile);
  } else {
    throw Error("--phase needs a timeline: a summary has no phases.");
  }
  if (!profile.run.method) profile.run.method = TimingMethod::kTrace;
  for (KernelTotal& kernel : profile.trace->kernels) kernel.info = describe_kernel(kernel.name);
  profile.trace->tensorrt = find_tensorrt_use(profile);
  const bool is_from_trace = profile.frame && !profile.frame->spans.empty();
  if (is_from_trace && profile.trace->tensorrt.verdict == TensorRtUse::Verdict::kNo) profile.frame.reset();
  if (profile.run.host == Host::kUnknown) profile.run.host = host_in(profile);
  if (!profile.trace->timings.empty() && profile.trace->timings.front().graph)
    profile.run.options.try_emplace("CUDA Graph", "Enabled");
  adopt_listed_layers(files, profile.layers);
}

void keep_layers_in_trace(LayerList& profile, const std::vector<int>& new_ids) {
  TraceSummary& trace = *profile.trace;
  const auto renumber = [&](int& layer) {
    if (layer != kNoId) layer = new_ids[static_cast<std::size_t>(layer)];
  };
  std::for_each(trace.op_layers.begin(), trace.op_layers.end(), renumber);
  std::for_each(trace.range_layers.begin(), trace.range_layers.end(), renumber);
  for (KernelTotal& kernel : trace.kernels) {
    std::for_each(kernel.layers.begin(), kernel.layers.end(), renumber);
    std::erase(kernel.layers, kNoId);
  }
  const int kept = profile.layers.empty() ? kNoId : profile.layers.front().engine;
  std::erase_if(trace.timings, [&](const EngineTiming& timing) { return timing.engine != kept; });
  for (EngineTiming& timing : trace.timings) {
    for (SlowInference& slow : timing.slowest) renumber(slow.layer);
    for (IdleGap& gap : timing.gaps) renumber(gap.layer);
    if (profile.latency.gpu.typical() || profile.latency.host.typical()) continue;
    profile.latency.host = timing.latency;
    profile.latency.gpu = timing.gpu;
    profile.latency.enqueue = timing.enqueue;
    profile.latency.untraced = timing.untraced;
    profile.latency.includes_profiler = true;
  }
}

}  // namespace layerscope
