// "Speed: 1.2ms preprocess, 5.3ms inference, 1.0ms postprocess per image", from Ultralytics and YOLOv5.
#include "base/strings.hpp"
#include "read/stages/frame_samples.hpp"
#include "read/stages/stage_logs.hpp"

namespace layerscope {
namespace {

class UltralyticsSpeeds : public StageLog {
 public:
  explicit UltralyticsSpeeds(const Input& input) : frames_(input) {}

  bool take(std::string_view line) override {
    const std::string_view speeds = after(line, "Speed: ");
    if (!contains(speeds, " per ")) return false;
    std::vector<Stage> stages;
    for (const std::string_view part : split(before(speeds, " per "), ", ")) {
      const std::optional<double> ms = reported_ms(before(part, "ms"));
      const std::string_view name = trim(after(part, "ms"));
      if (!ms || name.empty()) return false;
      // Validation prints this whether or not it has a loss to compute.
      if (name != "loss" || *ms > 0) stages.push_back(reported_stage(name, *ms));
    }
    if (stages.size() < 2) return false;
    frames_.add(std::move(stages));
    return true;
  }

  void finish(Evidence& evidence) override {
    if (frames_.empty()) return;
    Frame& frame = evidence.frame.emplace(frames_.mean("Ultralytics' Speed lines"));
    frame.count.reset();  // a line may be the mean of many images
    bound_engine_gain(frame);
  }

 private:
  FrameSamples frames_;
};

}  // namespace

std::unique_ptr<StageLog> ultralytics_speeds(const Input& input) {
  return std::make_unique<UltralyticsSpeeds>(input);
}

}  // namespace layerscope
