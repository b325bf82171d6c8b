// TensorRT Edge-LLM's times by stage: its printed summary, and the JSON of --profileOutputFile.
#include <algorithm>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/stages/frame_samples.hpp"
#include "read/stages/stage_logs.hpp"

namespace layerscope {
namespace {

struct TimedRuns {
  std::string name;
  std::int64_t runs = 0;
  double total_ms = 0;
};

// The JSON's stages are in no order, and the summary has the encoders last.
int place_in_request(const TimedRuns& stage) {
  if (contains_nocase(stage.name, "encoder") || contains_nocase(stage.name, "multimodal")) return 0;
  if (contains_nocase(stage.name, "prefill")) return starts_with_nocase(stage.name, "llm") ? 1 : 2;
  return 3;
}

// Some releases time the whole generation as one run, and others each token. A request has one prefill.
std::optional<Frame> request_of(const Input& input, std::vector<TimedRuns> stages, std::string source) {
  // This one is timed inside the others.
  std::erase_if(stages, [](const TimedRuns& stage) { return stage.runs <= 0 || stage.name == "llm_layer"; });
  if (stages.empty()) return std::nullopt;
  if (stages.size() > limits::kStages)
    input.fail("", formatted("it names more than {} stages", limits::kStages), "Give the profile of one run");
  std::ranges::stable_sort(stages, {}, place_in_request);
  const auto prefill = std::ranges::find(stages, 1, place_in_request);
  const std::int64_t requests =
      (prefill != stages.end() ? prefill : std::ranges::min_element(stages, {}, &TimedRuns::runs))->runs;
  Frame frame{.unit = "request", .source = std::move(source), .count = requests};
  for (const TimedRuns& timed : stages) {
    Stage& stage =
        frame.stages.emplace_back(reported_stage(timed.name, timed.total_ms / static_cast<double>(requests)));
    stage.kind = StageKind::kEngine;
    stage.gpu_ms = stage.mean_ms;
  }
  bound_engine_gain(frame);
  return frame;
}

// "LLM Prefill - Total Runs: 3, Total GPU Time: 192.60 ms, Average: 64.20 ms"
class EdgeLlmSummaries : public StageLog {
 public:
  explicit EdgeLlmSummaries(const Input& input) : input_(input) {}

  bool take(std::string_view line) override {
    if (!contains(after(line, "Total GPU Time:"), "ms")) return false;
    const std::optional<std::int64_t> runs = parse_integer(before(after(line, " Total Runs:"), ","));
    const std::optional<double> total_ms =
        runs ? reported_ms(before(after(line, "Total GPU Time:"), "ms")) : std::nullopt;
    if (!runs || !total_ms) return false;
    std::string_view name = before(line, " Total Runs:");
    name = name.substr(0, name.rfind(' '));  // without the dash, which an editor may have made longer
    name = trim(name.substr(name.rfind(']') + 1));
    if (stages_.size() > limits::kStages) return true;
    if (std::ranges::count(stages_, name, &TimedRuns::name) > 0) {
      stages_.clear();
      ++summaries_;
    }
    stages_.push_back({std::string(name), *runs, *total_ms});
    return true;
  }

  void finish(Evidence& evidence) override {
    evidence.frame = request_of(input_, std::move(stages_), "Edge-LLM's summary");
    if (summaries_ > 1) input_.warn(formatted("it holds {} summaries, and the last is shown", summaries_));
  }

 private:
  const Input& input_;
  std::vector<TimedRuns> stages_;
  std::int64_t summaries_ = 1;
};

bool is_edge_llm_profile(const Input& input) {
  return has_json_key(json_head(input), "stages") && has_json_key(json_head(input), "stage_id");
}

void read_edge_llm_profile(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const JsonDocument document(input);
  std::vector<TimedRuns> stages;
  for (const Json stage : document.root()["stages"].elements()) {
    const std::optional<std::int64_t> runs = stage["total_runs"].integer();
    const std::optional<double> total_ms = stage["total_gpu_time_ms"].number();
    if (!runs || !total_ms || !reported_ms(formatted("{}", *total_ms))) {
      input.fail(formatted("stage {}", stages.size() + 1),
                 "it has no usable total_runs and total_gpu_time_ms", "Give the file as Edge-LLM wrote it");
    }
    stages.push_back({stage["stage_id"].text(), *runs, *total_ms});
  }
  evidence.frame = request_of(input, std::move(stages), "Edge-LLM's profile");
  if (!evidence.frame) input.fail("", "none of its stages ran", "Run a request with profiling on");
}

}  // namespace

std::unique_ptr<StageLog> edge_llm_summaries(const Input& input) {
  return std::make_unique<EdgeLlmSummaries>(input);
}

const Format kEdgeLlmProfile{kStageReport, is_edge_llm_profile, read_edge_llm_profile};

}  // namespace layerscope
