// jetson-inference's "Timing Report", which has a row for each stage: "Network  CPU 9.4ms  CUDA 8.9ms".
#include <algorithm>

#include "base/strings.hpp"
#include "read/stages/frame_samples.hpp"
#include "read/stages/stage_logs.hpp"

namespace layerscope {
namespace {

class JetsonReports : public StageLog {
 public:
  explicit JetsonReports(const Input& input) : input_(input), frames_(input) {}

  bool take(std::string_view line) override {
    if (contains(line, "Timing Report")) {
      const std::string_view path = trim(after(line, "Timing Report"));
      model_ = path.substr(path.find_last_of("/\\") + 1);
      return true;
    }
    if (!contains(after(line, "CUDA"), "ms")) return false;
    const std::string_view row = before(line, "CPU"), times = after(line, "CPU");
    const std::vector<std::string_view> words = split_words(row);
    const std::optional<double> host = reported_ms(before(times, "ms"));
    const std::optional<double> gpu = reported_ms(before(after(times, "CUDA"), "ms"));
    if (words.empty() || !host || !gpu) return false;
    if (words.back() == "Total") {
      has_totals_ = is_whole_ = true;
    } else if (is_one_of(words.back(), "Pre-Process Network Post-Process Visualize")) {
      add_row(words.back(), *host, *gpu);
    } else {
      return false;
    }
    return true;
  }

  void finish(Evidence& evidence) override {
    const bool is_cut = has_totals_ && !is_whole_ && !frames_.empty();
    if (is_cut) input_.warn("its last timing report is cut short, and was left out");
    if (!is_cut) end_frame();
    if (frames_.empty()) return;
    Frame& frame = evidence.frame.emplace(frames_.mean("jetson-inference's timing report"));
    double host_ms = 0, gpu_ms = 0;
    for (const Stage& stage : frame.stages) {
      host_ms += stage.mean_ms;
      gpu_ms += stage.gpu_ms.value_or(0);
    }
    for (Stage& stage : frame.stages) {
      // A host that only launches the work has waited for it somewhere else.
      if (gpu_ms > host_ms) stage.mean_ms = stage.gpu_ms.value_or(0);
      if (!has_several_models_) stage.name = before(stage.name, " (");
    }
    bound_engine_gain(frame);
  }

 private:
  // A program with several networks prints a report for each in every frame.
  void add_row(std::string_view row, double host_ms, double gpu_ms) {
    constexpr std::size_t kMostRows = 64;
    Stage stage = reported_stage(row, host_ms);
    if (!model_.empty()) stage.name += " (" + model_ + ")";
    stage.cpu_ms = host_ms;
    stage.gpu_ms = gpu_ms;
    if (stages_.size() == kMostRows || std::ranges::count(stages_, stage.name, &Stage::name) > 0) end_frame();
    has_several_models_ = has_several_models_ || (has_rows_ && model_ != last_model_);
    last_model_ = model_;
    has_rows_ = true;
    is_whole_ = false;
    stages_.push_back(std::move(stage));
  }

  void end_frame() { frames_.add(std::exchange(stages_, {})); }

  const Input& input_;
  FrameSamples frames_;
  std::vector<Stage> stages_;
  std::string model_, last_model_;
  bool has_rows_ = false, has_several_models_ = false, has_totals_ = false, is_whole_ = false;
};

}  // namespace

std::unique_ptr<StageLog> jetson_inference_reports(const Input& input) {
  return std::make_unique<JetsonReports>(input);
}

}  // namespace layerscope
