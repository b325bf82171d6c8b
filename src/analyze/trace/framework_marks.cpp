#include "analyze/trace/framework_marks.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/strings.hpp"

namespace layerscope {
namespace {

struct MarkRow {
  std::string_view prefix;  // of a range's name, operator type or provider
  EngineMark mark;
  Host integration;
  std::string_view source;
};

// The first row that matches wins.
constexpr auto kMarkRows = std::to_array<MarkRow>({
    {"TRTEngineOp::ExecuteNativeSegment", EngineMark::kFallback, Host::kTfTrt,
     "TensorFlow 2's trt_engine_op.cc"},
    {"TRTEngineOp::ExecuteTrtEngine", EngineMark::kEngine, Host::kTfTrt, "TensorFlow 2's trt_engine_op.cc"},
    {"TRTEngineOp::", EngineMark::kNone, Host::kTfTrt, "TensorFlow 2's trt_engine_op.cc"},
    {"TRTEngineOp", EngineMark::kMaybe, Host::kTfTrt, "TensorFlow's convert_graph.cc"},
    {"tensorrt::execute_engine", EngineMark::kEngine, Host::kTorchTensorRt, "its runtime's documentation"},
    {"PythonTorchTensorRTModule:TensorRTRuntime", EngineMark::kEngine, Host::kTorchTensorRt, "not checked"},
    {"TensorrtExecutionProvider", EngineMark::kEngine, Host::kOnnxRuntime, "the provider's name"},
    {"NvTensorRTRTXExecutionProvider", EngineMark::kEngine, Host::kOnnxRuntime, "the provider's name"},
    {"ExecutionContext::enqueue", EngineMark::kEngine, Host::kUnknown, "traces of TensorRT 8"},
    {"ExecutionContext::execute", EngineMark::kEngine, Host::kUnknown, "traces of TensorRT 8"},
    {"aten::", EngineMark::kOperator, Host::kUnknown, "traces of PyTorch 2.11"},
});

const MarkRow* find_mark_row(std::string_view text) {
  const auto* row = std::ranges::find_if(
      kMarkRows, [&](const MarkRow& candidate) { return text.starts_with(candidate.prefix); });
  return row == kMarkRows.end() ? nullptr : row;
}

std::uint64_t launch_key(std::uint32_t process, std::uint32_t correlation) {
  return (std::uint64_t{process} << 32U) | correlation;
}

}  // namespace

FrameworkMarks::FrameworkMarks(const Trace& trace) : trace_(trace), name_marks_(trace.strings.size()) {
  mark_names();
  for (const Range& range : trace.ranges) {
    if (range.op_type != 0) nodes_.try_emplace(range.name, &range);
    const EngineMark mark = mark_of(range);
    if (mark <= EngineMark::kOperator) continue;
    has_maybe |= mark == EngineMark::kMaybe;
    has_fallback |= mark == EngineMark::kFallback;
    if (mark == EngineMark::kMaybe || (mark == EngineMark::kEngine && range.op_type != 0))
      engine_nodes.insert(range.name);
    for (const StringId text : {range.name, range.op_type, range.domain}) {
      const MarkRow* row = name_marks_[text] == mark ? find_mark_row(trace.strings[text]) : nullptr;
      if (row == nullptr) continue;
      if (integration == Host::kUnknown) integration = row->integration;
      if (mark == EngineMark::kEngine && (engine_range.empty() || row->integration != Host::kUnknown))
        engine_range = row->prefix;
    }
  }
  if (has_maybe || !engine_range.empty()) tie_calls_to_ranges();
}

void FrameworkMarks::mark_names() {
  for (StringId id = 0; id < name_marks_.size(); ++id) {
    if (const MarkRow* row = find_mark_row(trace_.strings[id])) name_marks_[id] = row->mark;
    // The nodes of the fallback function are named after the engine that they stand in for. So are the
    // engine's own layers ("…/Relu-activation:ACTIVATION") and the copy of its output ("…/_2").
    const std::string_view name = trace_.strings[id];
    const bool within_engine = name_marks_[id] == EngineMark::kMaybe && contains(name, "/");
    if (within_engine) name_marks_[id] = EngineMark::kNone;
    if (contains(name, "_native_segment") || (within_engine && !contains(name, ":") && !contains(name, "/_")))
      name_marks_[id] = EngineMark::kFallback;
    if (within_engine && integration == Host::kUnknown) integration = Host::kTfTrt;
  }
}

EngineMark FrameworkMarks::mark_of(const Range& range) const {
  const EngineMark plain = range.kind == RangeKind::kOperator ? EngineMark::kOperator : EngineMark::kNone;
  // TensorRT's layers are named by the user. ONNX Runtime gives the copies around an engine to its provider.
  if (trace_.strings[range.op_type].starts_with("Memcpy")) return plain;
  if (trace_.strings[range.domain] == "TensorRT" && name_marks_[range.name] != EngineMark::kEngine)
    return plain;
  // An operator's type or provider outranks its name, which is the user's.
  const EngineMark named = name_marks_[range.name];
  const bool trust_name = range.op_type == 0 || named == EngineMark::kFallback;
  const EngineMark typed = std::max(name_marks_[range.op_type], name_marks_[range.domain]);
  return typed != EngineMark::kNone ? typed : std::max(plain, trust_name ? named : EngineMark::kNone);
}

std::string_view FrameworkMarks::type_of(StringId node) const {
  const auto found = nodes_.find(node);
  return found == nodes_.end() ? std::string_view() : trace_.strings[found->second->op_type];
}

// One sweep over calls and ranges, which are both in order of process, thread and start.
void FrameworkMarks::tie_calls_to_ranges() {
  struct Open {
    Nanoseconds end;
    Launcher launcher;  // with what the ranges around it say
  };
  std::vector<Open> open;
  std::size_t next = 0;
  const ApiCall* previous = nullptr;
  const auto close_before = [&](Nanoseconds time) {
    while (!open.empty() && open.back().end < time) open.pop_back();
  };
  for (const ApiCall& call : trace_.calls) {
    if (previous != nullptr && (previous->process != call.process || previous->thread != call.thread))
      open.clear();
    previous = &call;
    for (; next < trace_.ranges.size(); ++next) {
      const Range& range = trace_.ranges[next];
      if (std::tie(range.process, range.thread, range.start) >
          std::tie(call.process, call.thread, call.start))
        break;
      const EngineMark mark = mark_of(range);
      if (mark == EngineMark::kNone || range.process != call.process || range.thread != call.thread) continue;
      close_before(range.start + 1);
      Launcher launcher = open.empty() ? Launcher{} : open.back().launcher;
      if (mark > launcher.mark) {
        launcher.mark = mark;
        launcher.range = static_cast<std::int64_t>(next);
      }
      if (mark == EngineMark::kMaybe) launcher.node = range.name;
      open.push_back({range.end, launcher});
    }
    close_before(call.start);
    if (!open.empty() && call.correlation != 0) {
      launches_.emplace_back(launch_key(call.process, call.correlation), open.back().launcher);
    }
  }
  std::ranges::stable_sort(launches_, [](const auto& a, const auto& b) { return a.first < b.first; });
}

FrameworkMarks::Launcher FrameworkMarks::launcher_of(const GpuOp& op) const {
  const std::uint64_t key = launch_key(op.process, op.correlation);
  const auto found =
      std::ranges::partition_point(launches_, [&](const auto& launch) { return launch.first < key; });
  Launcher launcher = found != launches_.end() && found->first == key ? found->second : Launcher{};
  if (op.owner == 0) return launcher;
  const auto node = nodes_.find(op.owner);
  const EngineMark owned =
      node != nodes_.end() ? mark_of(*node->second) : std::max(name_marks_[op.owner], EngineMark::kOperator);
  // Inside a TRTEngineOp, a kernel with an owner of its own is of the fallback.
  const bool falls_back = launcher.mark == EngineMark::kMaybe && owned == EngineMark::kOperator;
  launcher.mark = falls_back ? EngineMark::kFallback : std::max(launcher.mark, owned);
  launcher.node = op.owner;
  return launcher;
}

}  // namespace layerscope
