#include "measure/trial/candidate.hpp"

#include <filesystem>

#include "base/statistics.hpp"
#include "measure/run/ways.hpp"

namespace layerscope {

Candidate::Candidate(RunJob job, const std::string& folder)
    : job_(std::move(job)), folder_(folder, job_.model, job_.inputs()), driver_(job_, folder_) {}

void Candidate::require(RunOutcome outcome) const {
  if (outcome.done()) return;
  const bool lacks_bindings = outcome.kind == RunOutcome::Kind::kNoBindings;
  const std::string log = folder_.work_file(run_files::kLog);
  if (lacks_bindings) outcome = lack_of_bindings(outcome.message, false, folder_);
  std::error_code ignored;
  throw StepFailure(std::move(outcome),
                    std::filesystem::exists(log, ignored) ? Input::open(log).read_all() : "");
}

std::unique_ptr<JsonDocument> Candidate::ask(std::string_view step) {
  require(driver_.run(step));
  return std::make_unique<JsonDocument>(Input::open(folder_.work_file(".answer.json")).read_all());
}

std::vector<std::int64_t> Candidate::rewrite() {
  std::vector<std::int64_t> changes;
  if (job_.task->rewrites.empty()) return changes;
  job_.onnx = folder_.work_file(run_files::kModel);
  job_.source_model.clear();
  const auto answer = ask("rewrite");
  for (const Json count : answer->root()["changes"].elements())
    changes.push_back(count.integer().value_or(0));
  return changes;
}

void Candidate::build() { require(driver_.run("build")); }

Race Candidate::race(const Rival& rival, bool needs_cuda_graph) {
  job_.task->rival = rival.engine;
  job_.task->rival_cuda_graph = rival.cuda_graph;
  job_.task->needs_cuda_graph = needs_cuda_graph;
  const auto answer = ask("race");
  const std::vector<Json> own = answer->root()["own_ms"].elements(),
                          other = answer->root()["rival_ms"].elements();
  Race race;
  std::vector<double> differences;
  for (std::size_t turn = 0; turn < own.size(); ++turn) {
    const double own_ms = own[turn].number().value(), rival_ms = other.at(turn).number().value();
    race.own_ms += own_ms / static_cast<double>(own.size());
    race.rival_ms += rival_ms / static_cast<double>(own.size());
    differences.push_back(rival_ms - own_ms);
  }
  race.margin_ms = margin_of_mean(differences);
  return race;
}

void Candidate::measure_latency() { require(driver_.run("latency")); }

void Candidate::profile() {
  measure_latency();
  require(time_layers(job_, folder_, driver_));
  if (std::error_code ignored; !std::filesystem::exists(folder_.work_file(run_files::kModel), ignored))
    link_source_model(job_, folder_);
}

void Candidate::drop_engine() const {
  for (const std::string_view name : {run_files::kEngine, run_files::kModel, run_files::kWeights}) {
    std::error_code ignored;
    std::filesystem::remove(folder_.work_file(name), ignored);
  }
}

}  // namespace layerscope
