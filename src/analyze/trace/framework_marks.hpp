#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "model/run.hpp"
#include "model/trace.hpp"

namespace layerscope {

// What a range says of TensorRT. Ordered so that of two ranges around a launch, the later kind decides.
enum class EngineMark : std::uint8_t {
  kNone,
  kOperator,  // a framework's own
  kMaybe,     // TRTEngineOp, which falls back to TensorFlow without a sign
  kEngine,    // surely runs an engine
  kFallback,
};

// The ranges by which TF-TRT, Torch-TensorRT, ONNX Runtime and TensorRT itself show in a trace.
class FrameworkMarks {
 public:
  explicit FrameworkMarks(const Trace& trace);

  struct Launcher {
    EngineMark mark = EngineMark::kNone;
    StringId node = 0;        // the framework's node, if it has a name of its own
    std::int64_t range = -1;  // the engine's range, which tells one call of it from the next
  };
  [[nodiscard]] Launcher launcher_of(const GpuOp& op) const;
  [[nodiscard]] EngineMark mark_of(const Range& range) const;
  [[nodiscard]] std::string_view type_of(StringId node) const;  // empty if unknown

  Host integration = Host::kUnknown;  // that a range names
  std::string_view engine_range;      // the text of one that surely runs an engine
  std::set<StringId> engine_nodes;    // TF-TRT's and ONNX Runtime's
  bool has_maybe = false, has_fallback = false;

 private:
  void mark_names();
  void tie_calls_to_ranges();

  const Trace& trace_;
  std::vector<EngineMark> name_marks_;  // by string id
  std::map<StringId, const Range*> nodes_;
  std::vector<std::pair<std::uint64_t, Launcher>> launches_;  // sorted by process and correlation id
};

}  // namespace layerscope
