#pragma once

#include <memory>
#include <string>

#include "measure/trial/candidate.hpp"
#include "measure/trial/request.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {

// Makes the engines of one model, and holds their outputs against its reference.
class Workshop {
 public:
  // Its scratch files lie in `folder` while it lives.
  Workshop(RunJob job, const TrialRequest& request, const SourceGraph& model, const std::string& folder);

  void start();  // finds TensorRT
  void set_deadline(Deadline deadline) { job_.deadline = deadline; }

  [[nodiscard]] const RunJob& job() const { return job_; }
  [[nodiscard]] const tensorrt::Release& release() const { return release_; }
  [[nodiscard]] const std::string& machine() const { return machine_; }
  [[nodiscard]] bool takes_types_from_model() const;
  [[nodiscard]] int builds() const { return builds_; }
  [[nodiscard]] Recipe asked_recipe() const { return {.build = job_.build, .cuda_graph = job_.cuda_graph}; }
  [[nodiscard]] Recipe reference_recipe() const;
  // The job that makes a recipe's engine on this TensorRT.
  [[nodiscard]] RunJob job_for(const Recipe& recipe) const;

  // With no `folder`, a scratch one.
  std::unique_ptr<Candidate> open(const Recipe& recipe, const std::string& folder = "");
  void build(Candidate& candidate);
  std::unique_ptr<Candidate> make(const Recipe& recipe,
                                  const std::string& folder = "");  // rewritten and built

  // `step` is one that answers with the outputs' errors. `suspects` takes those that it names.
  Accuracy check(Candidate& candidate, const Recipe& recipe, std::string_view step = "compare",
                 std::vector<Suspect>* suspects = nullptr);
  void make_reference();  // at most once
  // The one that was given, or else one that suits the precision, or the model's Q/DQ.
  void set_tolerance(std::optional<double> given, BuildPrecision precision);

  // Leaves the failure's log in the folder, and says where.
  RunResult report(const StepFailure& failure);

 private:
  RunJob job_;
  Candidate scratch_;
  tensorrt::Release release_;
  std::string machine_;
  Tolerance tolerance_;
  int builds_ = 0, folders_ = 0;
  bool model_is_narrow_, model_is_quantized_, has_reference_;
};

// Throws unless the request names an ONNX model, and options that trials can take.
RunJob make_trial_job(const Input& model, const TrialRequest& request, std::string_view command);
Profile profile_of_model(const RunJob& job, const std::vector<std::string>& more_files = {});

}  // namespace layerscope
