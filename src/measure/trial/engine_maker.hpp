#pragma once

#include <memory>
#include <string>

#include "measure/run/candidate.hpp"
#include "measure/run/folder.hpp"
#include "measure/run/run.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {

// Makes engines of one model from recipes. Their files lie hidden in the result's folder.
class EngineMaker {
 public:
  EngineMaker(RunJob job, const RunFolder& folder);

  void start(const MachineRequest& needs = {});  // finds TensorRT
  // A build that is still going then is stopped, and throws `OutOfTime`.
  void set_deadline(Deadline deadline) { deadline_ = deadline; }

  [[nodiscard]] const RunJob& job() const { return job_; }
  [[nodiscard]] const RunFolder& folder() const { return folder_; }
  [[nodiscard]] const tensorrt::Release& release() const { return release_; }
  [[nodiscard]] const MachineRequest::Answer& machine() const { return machine_; }
  [[nodiscard]] int builds() const { return builds_; }
  [[nodiscard]] std::string scratch_file(std::string_view name) const { return scratch_.files().file(name); }
  [[nodiscard]] Recipe asked_recipe() const { return {.build = job_.build, .cuda_graph = job_.cuda_graph}; }

  // A step on the model alone, which the deadline stops too.
  template <typename Request>
  typename Request::Answer ask(const Request& request) const {
    return Candidate(job_, folder_.path()).ask(request, deadline_);
  }

  // The file of the figures by channel that `type` is balanced with, or nothing if it needs none. They are
  // too many to save with the trials, so a command that resumes measures them again.
  std::string channels_for(const std::string& type);

  // Builds an engine whose outputs are real, so that they can be checked.
  std::unique_ptr<Candidate> build(const Recipe& recipe);
  // One that shares no timings with earlier builds, and so chooses its kernels anew.
  std::unique_ptr<Candidate> build_afresh(const Recipe& recipe);
  // Builds in FP32 with TF32 off, on the GPU, after `rewrites`. The deadline does not stop it.
  std::unique_ptr<Candidate> build_reference(std::vector<Rewrite> rewrites = {});
  // Only to be timed, for a job with other shapes.
  std::unique_ptr<Candidate> build_for(RunJob job, const Recipe& recipe);
  // The engine that a trial saved in `folder`, launched as the recipe says.
  [[nodiscard]] std::unique_ptr<Candidate> reopen(const std::string& folder, const Recipe& recipe) const;

 private:
  [[nodiscard]] std::unique_ptr<Candidate> open(RunJob job, const Recipe& recipe) const;
  std::unique_ptr<Candidate> build(RunJob job, const Recipe& recipe, BuildRequest request, Deadline deadline);

  RunJob job_;
  const RunFolder& folder_;
  Candidate scratch_;
  MachineRequest::Answer machine_;
  tensorrt::Release release_;
  Deadline deadline_;
  int builds_ = 0;
  bool has_channels_ = false;
};

}  // namespace layerscope
