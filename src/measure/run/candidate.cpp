#include "measure/run/candidate.hpp"

#include <filesystem>

#include "base/lists.hpp"
#include "measure/record/injection.hpp"
#include "measure/run/layer_times.hpp"
#include "measure/run/source_model.hpp"

namespace layerscope {

Candidate::Candidate(RunJob job, const std::string& parent_folder)
    : job_(std::move(job)), folder_(parent_folder), driver_(job_, folder_) {}

void Candidate::take(const RunOutcome& outcome) {
  for (const std::string& warning : outcome.warnings) {
    if (!is_among(warnings_, warning)) warnings_.push_back(warning);
  }
  if (outcome.done()) return;
  RunOutcome ending = outcome.lacks_python() ? lack_of_bindings(outcome, false, folder_) : outcome;
  throw StepFailure(std::move(ending), folder_.text_of(run_files::kLog));
}

void Candidate::build(const BuildRequest& request, Deadline deadline) {
  report_ = ask(request, deadline);
  job_.engine = folder_.file(report_.engine);
  if (report_.is_rewritten) job_.onnx = folder_.file(run_files::kModel);
}

void Candidate::adopt(const std::string& folder) {
  report_ = saved_build_report(folder);
  share_files_of(folder);
  job_.engine = folder_.file(run_files::kEngine);
}

void Candidate::share_engine_of(const Candidate& other) {
  report_ = other.report_;
  driver_.use_python_of(other.driver_);
  share_files_of(other.folder_.path());
  job_.engine = other.job_.engine;
  job_.onnx = other.job_.onnx;
}

void Candidate::share_files_of(const std::string& folder) const {
  folder_.share_files_of(folder);
  for (const std::string& path : recordings_in(folder_.path())) std::filesystem::remove(path);
}

void Candidate::profile() {
  take(driver_.run("latency"));
  profile_layers();
}

void Candidate::profile_layers() {
  take(time_layers(job_, folder_, driver_));
  // A model that came packed, or through a pipe, has no file that a link could lead to.
  if (!job_.onnx.empty() && job_.source_model.empty() && !folder_.has(run_files::kModel))
    std::filesystem::copy_file(job_.onnx, folder_.file(run_files::kModel));
  link_source_model(job_, folder_);
}

bool Candidate::trace_streams(int streams) {
  job_.traced_streams = streams;
  return time_layers_with_cupti(job_, folder_, driver_).reason.empty();
}

void Candidate::drop_engine() const {
  for (const std::string_view name : {run_files::kEngine, run_files::kModel, run_files::kWeights})
    folder_.remove(name);
}

}  // namespace layerscope
