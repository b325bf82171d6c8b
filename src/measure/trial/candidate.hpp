#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "measure/run/driver.hpp"
#include "read/json.hpp"

namespace layerscope {

// A step of the driver did not end well.
struct StepFailure : std::exception {
  StepFailure(RunOutcome ending, std::string text) : outcome(std::move(ending)), log(std::move(text)) {}
  RunOutcome outcome;
  std::string log;  // its content, as the folder may go with the exception
};

// An engine that is saved, and how it is launched.
struct Rival {
  std::string engine;
  bool cuda_graph = false;
};

struct Race {
  double own_ms = 0, rival_ms = 0;
  double margin_ms = 0;  // of their difference, at 99%

  [[nodiscard]] double gain_ms() const { return rival_ms - own_ms; }
};

// One engine of a model, in a folder of its own. A step that fails throws `StepFailure`.
class Candidate {
 public:
  // `job` has a task. Nothing stays in `folder` unless `files().keep()` is called.
  Candidate(RunJob job, const std::string& folder);

  std::unique_ptr<JsonDocument> ask(std::string_view step);
  // Gives how many places each of the task's rewrites changed.
  std::vector<std::int64_t> rewrite();
  void build();
  Race race(const Rival& rival, bool needs_cuda_graph = false);
  void measure_latency();
  void profile();  // the latency and the layers, as `run` saves them
  void drop_engine() const;

  [[nodiscard]] RunJob& job() { return job_; }
  [[nodiscard]] RunFolder& files() { return folder_; }
  [[nodiscard]] const std::string& python() const { return driver_.python(); }
  [[nodiscard]] Rival as_rival() const { return {folder_.work_file(run_files::kEngine), job_.cuda_graph}; }

 private:
  void require(RunOutcome outcome) const;

  RunJob job_;
  RunFolder folder_;
  Driver driver_;
};

}  // namespace layerscope
