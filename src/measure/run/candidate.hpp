#pragma once

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "measure/run/driver.hpp"
#include "measure/run/steps.hpp"

namespace layerscope {

// A step of the driver did not end well.
struct StepFailure : std::exception {
  StepFailure(RunOutcome ending, std::string text) : outcome(std::move(ending)), log(std::move(text)) {}
  RunOutcome outcome;
  std::string log;  // its content, as the folder may go with the exception
};

// One engine of a model, in a work folder of its own. A step that fails throws `StepFailure`.
class Candidate {
 public:
  Candidate(RunJob job, const std::string& parent_folder);

  template <typename Request>
  typename Request::Answer ask(const Request& request, Deadline deadline = {}) {
    Reply<typename Request::Answer> reply = driver_.ask(request, deadline);
    take(reply);
    return std::move(reply.answer);
  }

  void build(const BuildRequest& request, Deadline deadline);
  void adopt(const std::string& folder);         // the engine of an earlier trial, in place of a build
  void share_engine_of(const Candidate& other);  // which must outlive it
  void profile();                                // the latency and the layers, as `run` saves them
  void profile_layers();                         // after a step that has saved the latency
  // Times the layers anew while that many streams run side by side. False if CUPTI cannot.
  bool trace_streams(int streams);
  void drop_engine() const;

  [[nodiscard]] const BuildReport& report() const { return report_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }  // of all its steps
  [[nodiscard]] const RunJob& job() const { return job_; }
  [[nodiscard]] const WorkFolder& files() const { return folder_; }
  [[nodiscard]] const std::string& python() const { return driver_.python(); }
  [[nodiscard]] SavedEngine engine() const { return {job_.engine, job_.cuda_graph}; }

 private:
  void take(const RunOutcome& outcome);
  void share_files_of(const std::string& folder) const;

  RunJob job_;
  WorkFolder folder_;
  Driver driver_;
  BuildReport report_;
  std::vector<std::string> warnings_;
};

}  // namespace layerscope
