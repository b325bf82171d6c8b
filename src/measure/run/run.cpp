#include "measure/run/run.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/load/sweep.hpp"
#include "measure/run/candidate.hpp"
#include "measure/run/counters.hpp"
#include "measure/run/folder.hpp"
#include "measure/run/layer_times.hpp"
#include "measure/run/self_test.hpp"
#include "measure/run/source_model.hpp"
#include "measure/run/steps.hpp"
#include "measure/run/trtexec.hpp"

namespace layerscope {
namespace {

RunOutcome fall_back_to_trtexec(const RunOutcome& why, const RunJob& job, const WorkFolder& folder) {
  const bool needs_bindings = !job.python.empty() || job.self_test ||
                              job.layer_timer == TimingMethod::kCupti || !job.input_files.empty() ||
                              job.counters || job.energy;
  const std::string trtexec = needs_bindings ? "" : find_trtexec();
  if (!trtexec.empty()) {
    write_stderr(formatted("No Python bindings: {}.\n", printable(why.message)));
    return run_trtexec(trtexec, job, folder);
  }
  return lack_of_bindings(why, !needs_bindings, folder);
}

void refuse_contradictions(const RunRequest& request) {
  const auto refuse_both = [](bool both, std::string_view one, std::string_view other) {
    if (both) throw Error(formatted("give {} or {}, not both.", one, other));
  };
  refuse_both(request.self_test && request.build_only, "--self-test", "--build-only");
  if (request.layer_timer > TimingMethod::kIProfiler) throw Error("the layer timer is cupti or iprofiler.");
  for (const auto& [asked, flag] :
       {std::pair(request.counters, "--counters"), std::pair(request.energy, "--energy")}) {
    refuse_both(asked && request.build_only, flag, "--build-only");
    refuse_both(asked && request.self_test, flag, "--self-test");
    refuse_both(asked && !request.trtexec.empty(), flag, "--trtexec");
  }
  if (request.trtexec.empty()) return;
  refuse_both(!request.python.empty(), "--trtexec", "--python");
  refuse_both(request.layer_timer.has_value(), "--trtexec", "--layer-timer");
  refuse_both(!request.input_files.empty(), "--trtexec", "--inputs");
  refuse_both(request.self_test, "--trtexec", "--self-test");
  if (find_program(request.trtexec).empty())
    throw Error(request.trtexec, "", "no such program", "Give --trtexec the path of trtexec");
}

// The next step saves it with the run.
void note_lack(std::string_view what, const std::string& reason, RunJob& job) {
  if (!reason.empty()) job.warnings.push_back(formatted("{}: {}.", what, reason));
}

// Builds if there is a model, then measures latency; for --build-only, lists the layers instead.
RunOutcome prepare_engine(RunJob& job, const WorkFolder& folder, Driver& driver) {
  if (!job.onnx.empty()) {
    Reply<BuildReport> built = driver.ask(BuildRequest{});
    if (!built.done()) return built;
    job.engine = folder.file(built.answer.engine);
  }
  if (!job.build_only) return driver.run("latency");
  if (!folder.has(run_files::kListing)) return driver.run("inspect");
  driver.attempt("inspect");  // the build's own list will do if this GPU cannot load the engine
  return {};
}

RunOutcome measure_job(RunJob& job, const WorkFolder& folder) {
  if (!job.trtexec.empty()) return run_trtexec(job.trtexec, job, folder);
  Driver driver(job, folder);
  RunOutcome outcome = prepare_engine(job, folder, driver);
  if (outcome.lacks_python()) return fall_back_to_trtexec(outcome, job, folder);
  if (!outcome.done() || job.build_only) return outcome;
  if (job.self_test) return {.checks = run_self_test(job, folder, driver)};
  if (job.energy) note_lack("No energy was measured", driver.attempt("energy").message, job);
  if (job.counters) note_lack("No counters were read", read_counters(job, folder, driver), job);
  return time_layers(job, folder, driver);
}

}  // namespace

RunResult report_failure(const StepFailure& failure, const RunFolder& folder) {
  if (failure.log.empty()) return {failure.outcome};
  const WorkFolder work(folder.path());
  write_file(work.file(run_files::kLog), failure.log);
  return {failure.outcome, "", formatted("{}/{}", folder.keep_failure(work), run_files::kLog)};
}

RunResult run_model(const RunRequest& request) {
  refuse_contradictions(request);
  const Input model = Input::open(request.model);
  RunJob job = make_job(model, request);
  std::vector<std::string> inputs = job.inputs();
  if (!job.timing_cache.empty()) refuse_overwriting(job.timing_cache, inputs);
  inputs.push_back(job.timing_cache);
  const RunFolder folder(job.output, model.name(), inputs);
  if (job.is_sweep()) {
    try {
      run_sweep(job, folder);
      return {.folder = folder.path()};
    } catch (const StepFailure& failure) {
      return report_failure(failure, folder);
    }
  }
  const WorkFolder work(folder.path());

  RunResult result{measure_job(job, work)};
  if (result.outcome.done()) {
    if (!job.self_test) link_source_model(job, work);
    folder.keep(work);
    result.folder = folder.path();
  } else if (std::error_code ignored; !std::filesystem::is_empty(work.file(run_files::kLog), ignored)) {
    result.log = formatted("{}/{}", folder.keep_failure(work), run_files::kLog);
  }
  return result;
}

}  // namespace layerscope
