#include "analyze/trace/tensorrt_tally.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "tensorrt/kernel_names.hpp"

namespace layerscope {
namespace {

bool is_framework(std::string_view library) {
  return library == "PyTorch" || library == "TensorFlow" || library == "Eigen" || library == "ONNX Runtime" ||
         library == "Triton";
}

// Whether a kernel with this name might be TensorRT's all the same.
bool may_be_tensorrts(std::string_view name, const KernelInfo& info) {
  if (is_framework(info.library) || info.library == "NCCL") return false;
  return !info.library.empty() || contains(name, "xmma") || name.ends_with("\u2026") || name.ends_with("...");
}

std::string outside_label(const Layer& layer, std::string_view kernel, const KernelInfo& info) {
  const bool is_kernel_row = layer.name == kernel || layer.role == Role::kOther;
  if (!is_kernel_row) return layer.name;
  return info.description.empty() ? std::string(kernel) : std::string(before(info.description, ","));
}

// Classifies each kernel name once, and remembers the result.
class KernelWitness {
 public:
  KernelWitness(const TraceSummary& summary, TensorRtTally& tally) : tally_(tally) {
    for (const KernelTotal& kernel : summary.kernels) {
      const KernelInfo& info = known_.try_emplace(kernel.name, kernel.info).first->second;
      if (tally.framework.empty() && is_framework(info.library)) tally.framework = info.library;
      if (info.proves_tensorrt && tally.earlier_proof.empty()) tally.earlier_proof = kernel.name;
    }
  }

  const KernelInfo& operator()(std::string_view name) {
    const auto [known, is_new] = known_.try_emplace(name);
    if (is_new) known->second = describe_kernel(name);
    return known->second;
  }

  void count_inside(std::string_view name, const KernelInfo& info, double ms) {
    tally_.inside_ms += ms;
    if (!info.proves_tensorrt || (!tally_.proof.empty() && ms <= proof_ms_)) return;
    tally_.proof = name;
    proof_ms_ = ms;
  }

 private:
  TensorRtTally& tally_;
  std::unordered_map<std::string_view, KernelInfo> known_;
  double proof_ms_ = 0;
};

// With no launches to go by, a kernel that several libraries share is taken for TensorRT's only in a
// program that shows no framework.
void tally_summary(const LayerList& profile, TensorRtTally& tally) {
  KernelWitness witness(*profile.trace, tally);
  tally.has_layers =
      std::ranges::any_of(profile.layers, [](const Layer& layer) { return layer.decode_name; });
  const bool only_tensorrt = !tally.earlier_proof.empty() && tally.framework.empty();
  const auto add = [&](const Layer& layer, std::string_view name, double ms) {
    const KernelInfo& info = witness(name);
    const bool shared = !info.proves_tensorrt && may_be_tensorrts(name, info);
    const bool assumed = shared && only_tensorrt && !tally.has_layers;
    tally.by_names_alone |= assumed;
    if (layer.decode_name || info.proves_tensorrt || assumed) return witness.count_inside(name, info, ms);
    tally.outside_ms[outside_label(layer, name, info)] += ms;
    if (shared) tally.unclaimed_ms = tally.shared_ms += ms;
  };
  for (const Layer& layer : profile.layers) {
    for (const LayerKernel& kernel : layer.kernels) add(layer, kernel.name, kernel.mean_ms);
    if (!layer.kernels.empty() || !layer.mean_ms) continue;
    (layer.decode_name ? tally.inside_ms : tally.outside_ms[layer.name]) += *layer.mean_ms;
    if (!layer.decode_name) tally.unclaimed_ms = tally.shared_ms += *layer.mean_ms;
  }
  if (tally.inside_ms > 0 || !tally.outside_ms.empty()) return;
  tally.per_inference = false;
  Layer unnamed;
  unnamed.decode_name = false;
  unnamed.role = Role::kOther;
  for (const KernelTotal& kernel : profile.trace->kernels) add(unnamed, kernel.name, kernel.sum_ms);
}

// A layer's share of one inference of its engine.
double per_inference_ms(const LayerList& profile, const Layer& layer, Nanoseconds time) {
  const std::optional<std::int64_t> iterations =
      profile.engines[static_cast<std::size_t>(layer.engine)].iterations;
  return to_ms(time) / static_cast<double>(std::max<std::int64_t>(1, iterations.value_or(1)));
}

const Layer* reported_layer(const LayerList& profile, std::int32_t layer, std::int32_t inference) {
  if (layer == kNoId) return nullptr;
  if (inference != kNoId && !profile.trace->inferences[static_cast<std::size_t>(inference)].reported)
    return nullptr;
  return &profile.layers[static_cast<std::size_t>(layer)];
}

void tally_host_operators(const LayerList& profile, const FrameworkMarks& marks, TensorRtTally& tally) {
  const TraceSummary& summary = *profile.trace;
  const Trace& trace = *summary.events;
  tally.on_host = true;
  for (std::size_t id = 0; id < summary.range_layers.size(); ++id) {
    const Layer* layer = reported_layer(profile, summary.range_layers[id], summary.range_inferences[id]);
    if (layer == nullptr) continue;
    const Range& range = trace.ranges[id];
    const double ms = per_inference_ms(profile, *layer, range.end - range.start);
    const EngineMark mark = marks.mark_of(range);
    const bool confirmed = mark == EngineMark::kMaybe && !marks.engine_range.empty() && !marks.has_fallback;
    if (mark == EngineMark::kEngine || confirmed) {
      tally.inside_ms += ms;
      continue;
    }
    tally.outside_ms[trace.strings[range.op_type != 0 ? range.op_type : range.name]] += ms;
    if (mark == EngineMark::kMaybe && !marks.has_fallback) tally.unclaimed_ms += ms;
  }
}

class KernelTally {
 public:
  KernelTally(const LayerList& profile, const FrameworkMarks& marks, TensorRtTally& tally)
      : profile_(profile),
        trace_(*profile.trace->events),
        marks_(marks),
        tally_(tally),
        witness_(*profile.trace, tally),
        infos_(trace_.strings.size()) {}

  void run() {
    const TraceSummary& summary = *profile_.trace;
    for (const GpuOp& op : trace_.ops) {
      const bool is_proof = op.kind == GpuOpKind::kKernel && info(op.name).proves_tensorrt;
      if (is_proof && marks_.has_maybe) confirmed_.insert(marks_.launcher_of(op).node);
    }
    for (std::size_t id = 0; id < trace_.ops.size(); ++id) {
      const GpuOp& op = trace_.ops[id];
      const Layer* layer = reported_layer(profile_, summary.op_layers[id], summary.op_inferences[id]);
      const bool computes = op.kind == GpuOpKind::kKernel || op.kind == GpuOpKind::kWholeGraph;
      if (layer != nullptr && computes) {
        place({&op, layer, marks_.launcher_of(op)}, summary.op_inferences[id]);
      } else if (const Layer* stage = computes ? stage_work(summary.op_inferences[id]) : nullptr) {
        count({&op, stage, marks_.launcher_of(op)}, false);
      }
    }
    for (auto& [key, stream] : streams_) settle(stream, false);
    for (const auto& [key, ms] : outside_) {
      const auto& [layer, name, node] = key;
      const std::string_view type = marks_.type_of(node);
      tally_.outside_ms[type.empty() ? outside_label(*layer, trace_.strings[name], info(name))
                                     : std::string(type)] += ms;
    }
    count_engines();
  }

 private:
  struct Work {
    const GpuOp* op;
    const Layer* layer;
    FrameworkMarks::Launcher launcher;
  };
  // Kernels that nothing claims, waiting to see what follows them on their stream.
  struct Stream {
    std::int32_t inference = kNoId;
    bool after_inside = false;
    std::vector<Work> waiting;
  };

  const KernelInfo& info(StringId name) {
    if (infos_[name] == nullptr) infos_[name] = &witness_(trace_.strings[name]);
    return *infos_[name];
  }

  // Stands in for the layer of a kernel that a frame's stage launched around that inference.
  const Layer* stage_work(std::int32_t id) {
    if (id == kNoId || !profile_.frame) return nullptr;
    const Inference& inference = profile_.trace->inferences[static_cast<std::size_t>(id)];
    if (!inference.reported) return nullptr;
    Layer& layer = stage_layers_[inference.engine];
    layer.engine = inference.engine;
    layer.role = Role::kOther;
    return &layer;
  }

  void place(const Work& work, std::int32_t inference) {
    const KernelInfo& kernel = info(work.op->name);
    const EngineMark mark = work.launcher.mark;
    // TensorFlow 2 names the operator that launched a kernel, which after a fallback is one of its own. Its
    // timeline has only that name.
    const bool launched_by_engine_op = work.op->owner == work.launcher.node &&
                                       trace_.strings[work.op->name] == marks_.type_of(work.op->owner);
    const bool confirmed = mark == EngineMark::kMaybe &&
                           (confirmed_.contains(work.launcher.node) || launched_by_engine_op) &&
                           !is_framework(kernel.library);
    const bool inside =
        kernel.proves_tensorrt || mark == EngineMark::kEngine || confirmed || work.layer->decode_name;
    tally_.has_layers |= work.layer->decode_name;
    Stream& stream = streams_[{work.op->process, work.op->device, work.op->stream}];
    if (stream.inference != inference) settle(stream, false);
    stream.inference = inference;
    const bool unclaimed = mark == EngineMark::kNone && !is_framework(kernel.library);
    if (!inside && unclaimed && stream.after_inside && marks_.engine_range.empty())
      return stream.waiting.push_back(work);
    settle(stream, inside);
    count(work, inside);
  }

  // What lies between two of TensorRT's kernels is TensorRT's.
  void settle(Stream& stream, bool inside) {
    tally_.by_names_alone |= inside && !stream.waiting.empty();
    for (const Work& work : stream.waiting) count(work, inside);
    stream.waiting.clear();
    stream.after_inside = inside;
  }

  void count(const Work& work, bool inside) {
    const GpuOp& op = *work.op;
    const std::string_view name = trace_.strings[op.name];
    const double ms = per_inference_ms(profile_, *work.layer, op.end - op.start);
    const EngineMark mark = work.launcher.mark;
    if (inside) {
      witness_.count_inside(name, info(op.name), ms);
      if (mark == EngineMark::kEngine) engine_calls_[work.layer->engine].insert(work.launcher.range);
      if (marks_.engine_nodes.contains(work.launcher.node)) nodes_run_.insert(work.launcher.node);
      engines_run_.insert(work.layer->engine);
      return;
    }
    outside_[{work.layer, op.name, work.launcher.node}] += ms;
    const bool own = is_framework(info(op.name).library);
    if (mark == EngineMark::kFallback || (mark == EngineMark::kMaybe && own)) tally_.fallback_ms += ms;
    if (mark == EngineMark::kFallback || own) return;
    const bool nameless = op.kind == GpuOpKind::kWholeGraph || mark == EngineMark::kMaybe;
    if (!nameless && !marks_.has_maybe && !may_be_tensorrts(name, info(op.name))) return;
    tally_.shared_ms += ms;
    if (mark != EngineMark::kOperator) tally_.unclaimed_ms += ms;
  }

  void count_engines() {
    if (!nodes_run_.empty()) {
      tally_.engines = static_cast<int>(nodes_run_.size());
    } else if (marks_.integration == Host::kTorchTensorRt) {  // its engines have no names: count the calls
      double calls = 0;
      for (const auto& [engine, ranges] : engine_calls_) {
        const std::int64_t runs = profile_.engines[static_cast<std::size_t>(engine)].iterations.value_or(1);
        calls += static_cast<double>(ranges.size()) / static_cast<double>(std::max<std::int64_t>(1, runs));
      }
      tally_.engines = std::max(1, static_cast<int>(std::lround(calls)));
    } else if (marks_.engine_nodes.empty() && (tally_.has_layers || !marks_.engine_range.empty())) {
      tally_.engines = static_cast<int>(engines_run_.size());
    }
  }

  const LayerList& profile_;
  const Trace& trace_;
  const FrameworkMarks& marks_;
  TensorRtTally& tally_;
  KernelWitness witness_;
  std::vector<const KernelInfo*> infos_;  // by name
  std::set<StringId> confirmed_, nodes_run_;
  std::set<int> engines_run_;
  std::map<int, Layer> stage_layers_;  // by engine
  std::map<int, std::set<std::int64_t>> engine_calls_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, Stream> streams_;
  std::map<std::tuple<const Layer*, StringId, StringId>, double> outside_;  // by layer, kernel and node
};

}  // namespace

TensorRtTally tally_tensorrt(const LayerList& profile, const FrameworkMarks* marks) {
  TensorRtTally tally;
  if (marks == nullptr) {
    tally_summary(profile, tally);
    return tally;
  }
  if (profile.trace->range_layers.empty()) {
    KernelTally(profile, *marks, tally).run();
  } else {
    tally_host_operators(profile, *marks, tally);
  }
  if (!tally.engines && !marks->engine_nodes.empty())
    tally.engines = static_cast<int>(marks->engine_nodes.size());
  return tally;
}

}  // namespace layerscope
