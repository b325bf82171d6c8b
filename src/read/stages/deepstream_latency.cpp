// What DeepStream prints under NVDS_ENABLE_COMPONENT_LATENCY_MEASUREMENT: for each batch, when it went into
// and came out of each component. The decoder and the muxer have a line for each frame of the batch.
#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/stages/frame_samples.hpp"
#include "read/stages/stage_logs.hpp"

namespace layerscope {
namespace {

// A component that never set one of its times leaves a 0, which makes its latency the age of the epoch.
constexpr double kLongestLatencyMs = 3'600'000;

std::optional<double> number_after(std::string_view line, std::string_view key) {
  const std::string_view rest = trim(after(after(line, key), "="));
  return parse_local_number(rest.substr(0, rest.find_first_of(" \t")));
}

bool is_muxer(std::string_view name) { return name.starts_with("nvstreammux"); }
bool is_decoder(std::string_view name) { return contains(name, "decoder"); }

// One component's time with one batch, as the mean over its frames.
struct Visit {
  std::string name;
  double in = 0, out = 0, frames = 0;
};

class DeepStreamLatencies : public StageLog {
 public:
  explicit DeepStreamLatencies(const Input& input) : input_(input), frames_(input) {}

  bool take(std::string_view line) override {
    if (!contains(line, "=")) return false;
    if (contains(line, "Comp name")) return take_component(line);
    const bool is_header = contains(line, "*BATCH-NUM");
    if (!is_header && !contains(line, "Frame latency")) return false;
    has_headers_ = has_headers_ || is_header;
    end_batch();
    return true;
  }

  void finish(Evidence& evidence) override {
    if (batch_.size() >= last_components_) end_batch();  // or else the log ends inside it
    if (frames_.empty()) return;
    if (unusable_ > 0)
      input_.warn(formatted("left out {} with no usable times", counted(unusable_, "component line")));
    Frame& frame = evidence.frame.emplace(frames_.mean("DeepStream's component latencies"));
    frame.is_pipeline = frame.shows_idling = true;
    frame.unit = has_batches_ ? "batch" : "frame";
    evidence.run.host = Host::kDeepStream;
    // The first batches, which are slow, are followed by a burst.
    const auto steady = ends_.end() - std::min<std::ptrdiff_t>(std::ssize(ends_), frame.count.value_or(0));
    if (ends_.end() - steady < 2 || ends_.back() <= *steady) return;
    frame.period_ms = (ends_.back() - *steady) / static_cast<double>(ends_.end() - steady - 1);
    double engines = 0, others = 0;
    for (const Stage& stage : frame.stages) {
      double& busiest = stage.kind == StageKind::kEngine ? engines : others;
      busiest = std::max(busiest, stage.own_ms());
    }
    // Unless an engine is nearly always at work, something else sets the rate.
    if (engines > 0)
      frame.engine_ms =
          engines >= kBusyShare * *frame.period_ms ? std::max(0.0, *frame.period_ms - others) : 0;
  }

 private:
  bool take_component(std::string_view line) {
    std::string_view name =
        trim(before(before(after(after(line, "Comp name"), "="), "in_system_timestamp"), "source_id"));
    if (name.empty()) return false;
    const std::optional<double> in = number_after(line, "in_system_timestamp");
    const std::optional<double> out = number_after(line, "out_system_timestamp");
    if (!in || !out || *out < *in || *out - *in > kLongestLatencyMs) {
      ++unusable_;
      return true;
    }
    // Each source has a decoder, and they work side by side.
    if (is_decoder(name)) name = name.substr(0, name.find_last_not_of("0123456789") + 1);
    auto visit = std::ranges::find(batch_, name, &Visit::name);
    const bool is_by_frame = is_decoder(name) || is_muxer(name);
    const bool follows_the_rest =
        !batch_.empty() && !is_decoder(batch_.back().name) && !is_muxer(batch_.back().name);
    if (visit != batch_.end() && (!is_by_frame || (!has_headers_ && follows_the_rest))) {
      end_batch();
      visit = batch_.end();
    }
    if (batch_.size() == limits::kStages) end_batch();
    Visit& own =
        visit == batch_.end() || batch_.empty() ? batch_.emplace_back(Visit{std::string(name)}) : *visit;
    ++own.frames;
    own.in += (*in - own.in) / own.frames;
    own.out += (*out - own.out) / own.frames;
    has_batches_ = has_batches_ || own.frames > 1;
    return true;
  }

  // A component takes batches one at a time, so it starts on one only when the one before has left it.
  Stage stage_of(const Visit& visit) {
    Stage stage = reported_stage(visit.name, std::max(0.0, visit.out - visit.in));
    const auto [last, is_first] = last_out_.try_emplace(visit.name, visit.out);
    stage.idle_ms = is_muxer(visit.name) ? stage.mean_ms
                    : is_first           ? 0
                                         : std::clamp(last->second - visit.in, 0.0, stage.mean_ms);
    stage.wait_ms = stage.idle_ms;
    last->second = visit.out;
    return stage;
  }

  void end_batch() {
    std::vector<Visit> batch = std::exchange(batch_, {});
    if (batch.empty()) return;
    // A paste may begin inside a batch, which shows when the next has more components.
    if (batch.size() > last_components_ && ends_.size() == 1) {
      frames_ = FrameSamples(input_);
      ends_.clear();
    }
    last_components_ = batch.size();
    std::ranges::stable_sort(batch, {}, &Visit::in);
    std::vector<Stage> stages;
    double reached = batch.front().in, between_ms = 0;
    for (const Visit& visit : batch) {
      Stage& stage = stages.emplace_back(stage_of(visit));
      // Secondary engines may run side by side.
      if (reached - visit.in > stage.mean_ms / 2) {
        stage.lane = static_cast<int>(stages.size());
        continue;
      }
      between_ms += std::max(0.0, visit.in - reached);
      reached = visit.out;
    }
    stages.push_back({.name = "(between components)",
                      .kind = StageKind::kOther,
                      .mean_ms = between_ms,
                      .wait_ms = between_ms,
                      .idle_ms = between_ms});
    frames_.add(std::move(stages));
    ends_.push_back(reached);
  }

  const Input& input_;
  FrameSamples frames_;
  std::vector<Visit> batch_;
  std::map<std::string, double> last_out_;
  std::vector<double> ends_;  // of each batch
  std::size_t last_components_ = 0;
  std::int64_t unusable_ = 0;
  bool has_headers_ = false, has_batches_ = false;
};

}  // namespace

std::unique_ptr<StageLog> deepstream_latencies(const Input& input) {
  return std::make_unique<DeepStreamLatencies>(input);
}

}  // namespace layerscope
