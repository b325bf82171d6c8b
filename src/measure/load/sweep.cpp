#include "measure/load/sweep.hpp"

#include <algorithm>
#include <memory>

#include "analyze/load/load.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/load/growth.hpp"
#include "measure/load/setups.hpp"
#include "measure/run/source_model.hpp"

namespace layerscope {
namespace {

void check_sweep(RunJob& job) {
  const auto refuse = [](bool is_given, std::string_view flag,
                         std::string_view with = "--streams, --batches, --sweep or --p99") {
    if (is_given) throw Error(formatted("{} does not go with {}.", flag, with));
  };
  refuse(job.build_only, "--build-only");
  refuse(job.self_test, "--self-test");
  refuse(job.counters, "--counters");
  refuse(job.energy, "--energy");
  refuse(!job.trtexec.empty(), "--trtexec");
  refuse(!job.batches.empty() && !job.sweep.empty(), "--batches",
         "--sweep, whose shapes have their own batch");
  refuse(!job.input_files.empty() && !job.sweep.empty(), "--inputs",
         "--sweep, as the inputs have their own shapes");
  if (job.streams.empty()) job.streams = {1};
  sort_unique(job.streams);
  sort_unique(job.batches);
  if (std::cmp_greater(job.streams.back(), limits::kStreams))
    throw Error(formatted("at most {} streams can be measured.", limits::kStreams));
  if (job.streams.size() * std::max<std::size_t>({1, job.batches.size(), 2 * job.sweep.size()}) >
      limits::kLoadPoints)
    throw Error(formatted("a sweep can have at most {} points.", format_count(limits::kLoadPoints)));
}

class Sweep {
 public:
  Sweep(RunJob job, const RunFolder& folder) : job_(std::move(job)), folder_(folder) { job_.is_quiet = true; }

  void run() {
    const SweepPlan plan = plan_sweep(job_, declared_inputs());
    if (plan.shared_build && !job_.onnx.empty()) shared_ = build(*plan.shared_build, "every shape");
    for (const Setup& setup : plan.setups) measure(setup);
    if (measured_.empty())
      throw failure_.value_or(
          StepFailure({RunOutcome::Kind::kRefused, "the engine does not fit in the GPU's memory"}, ""));
    load_.p99_limit_ms = job_.p99_ms;
    judge_load(load_, job_.cuda_graph);
    const Measured& kept = load_.peak ? of_point(load_.best.value_or(*load_.peak)) : measured_.back();
    if (load_.is_over_shapes()) load_.growth = growth_of_modules(load_.points);
    if (load_.peak) add_growth_of_layers(kept);
    write_file(kept.engine->files().file(run_files::kLoad), saved_load(load_));
    folder_.keep(kept.engine->files());
  }

 private:
  struct Measured {
    int first_point = 0;
    std::unique_ptr<Candidate> engine;
    Profile profile;
  };

  DeclaredInputs declared_inputs() {
    if (job_.batches.empty() && job_.sweep.empty() && job_.usual_shapes.empty()) return {};
    if (!job_.onnx.empty()) return inputs_of(*read_model(job_.onnx));
    if (job_.sweep.empty() && job_.input_shapes.empty() && job_.usual_shapes.empty()) return {};
    Candidate engine(job_, folder_.path());
    return inputs_of(engine);
  }

  [[nodiscard]] std::unique_ptr<Candidate> build(const RunJob& job, const std::string& what) const {
    write_stderr(formatted("Building the engine{}\n", what.empty() ? "" : " for " + what));
    auto engine = std::make_unique<Candidate>(job, folder_.path());
    engine->build({}, {});
    return engine;
  }

  [[nodiscard]] std::unique_ptr<Candidate> engine_for(const Setup& setup) const {
    if (!setup.job.onnx.empty() && !shared_)
      return build(setup.job, setup.about.batch ? setup.about.label() : "");
    auto engine = std::make_unique<Candidate>(setup.job, folder_.path());
    if (shared_) engine->share_engine_of(*shared_);
    return engine;
  }

  std::vector<LoadPoint> points_of(const Setup& setup, Candidate& engine) const {
    if (!setup.steps.empty()) {
      LoadPoint point = measure_steps(engine, setup.steps, setup.cache);
      point.items_per_inference = setup.about.items_per_inference;
      return {point};
    }
    return measure_streams(engine, job_.streams);
  }

  // A set-up that fails is a row for each of its points.
  void measure(const Setup& setup) {
    std::vector<LoadPoint> points;
    try {
      std::unique_ptr<Candidate> engine = engine_for(setup);
      const bool is_named = setup.about.batch || setup.about.phase || !setup.about.shapes.empty();
      write_stderr(formatted("Measuring {}\n", is_named ? printable(setup.about.label()) : "under load"));
      points = points_of(setup, *engine);
      if (points.front().throughput) {
        engine->profile_layers();
        Profile profile = engine->files().load();
        points.front().modules = module_times(profile);
        measured_.push_back({static_cast<int>(load_.points.size()), std::move(engine), std::move(profile)});
      }
    } catch (const StepFailure& failure) {
      if (!failure_) failure_ = failure;
      points = failed_points(setup, failure);  // also if they were timed, as the best must have its layers
    }
    for (LoadPoint& point : points) {
      point.batch = setup.about.batch;
      point.shapes = setup.about.shapes;
      point.phase = setup.about.phase;
      point.context = setup.about.context;
    }
    extend(load_.points, points);
  }

  [[nodiscard]] std::vector<LoadPoint> failed_points(const Setup& setup, const StepFailure& failure) const {
    const bool lacks_memory =
        contains_nocase(failure.log, "out of memory") || contains(failure.log, "OutOfMemory");
    std::vector<LoadPoint> points;
    for (const int streams : job_.streams) {
      points.push_back({.streams = setup.about.phase ? std::nullopt : std::optional(streams),
                        .lacks_memory = lacks_memory,
                        .note = lacks_memory ? std::string(kDoesNotFit)
                                             : std::string(before(failure.outcome.message, ". "))});
    }
    return points;
  }

  // The last that begins at the point or before it.
  [[nodiscard]] const Measured& of_point(int point) const {
    const auto later = std::ranges::upper_bound(measured_, point, {}, &Measured::first_point);
    return later == measured_.begin() ? *later : *std::prev(later);
  }

  void add_growth_of_layers(const Measured& kept) {
    const auto add = [&](int from, int to, const Profile& before, const Profile& after) {
      Growth growth{from, to, false, growth_of_layers(before, after)};
      if (!growth.parts.empty()) load_.growth.push_back(std::move(growth));
    };
    if (measured_.size() > 1)
      add(measured_.front().first_point, measured_.back().first_point, measured_.front().profile,
          measured_.back().profile);
    // Only CUPTI sees kernels that run side by side.
    int most = kept.first_point;
    while (most + 1 < kept.first_point + std::ssize(job_.streams) && load_.points[most + 1].throughput)
      ++most;
    if (most == kept.first_point || job_.streams.front() != 1 ||
        kept.profile.run.method != TimingMethod::kCupti)
      return;
    write_stderr(formatted("Timing the layers at {}\n", load_.points[most].label()));
    Candidate crowd(kept.engine->job(), folder_.path());
    crowd.share_engine_of(*kept.engine);
    if (crowd.trace_streams(job_.streams[most - kept.first_point]))
      add(kept.first_point, most, kept.profile, crowd.files().load());
  }

  RunJob job_;
  const RunFolder& folder_;
  std::unique_ptr<Candidate> shared_;
  std::vector<Measured> measured_;
  std::optional<StepFailure> failure_;  // the first
  Load load_;
};

}  // namespace

void run_sweep(RunJob job, const RunFolder& folder) {
  check_sweep(job);
  Sweep(std::move(job), folder).run();
}

}  // namespace layerscope
