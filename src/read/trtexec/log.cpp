// Any text: trtexec's log, part of one, or another program's output with layer times among it.
#include <optional>

#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/doctor/scan_log.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/layer_rows.hpp"
#include "read/profiler/printout.hpp"
#include "read/stages/stage_logs.hpp"
#include "read/trtexec/exported_profile.hpp"
#include "read/trtexec/layer_lists.hpp"
#include "read/trtexec/profile_table.hpp"
#include "read/trtexec/run_facts.hpp"
#include "read/trtexec/sweep.hpp"

namespace layerscope {
namespace {

class RunScanner {
 public:
  explicit RunScanner(const Input& input) : input_(&input), table_(input), lists_(input) {}

  [[nodiscard]] bool ends_before(const Line& line) const {
    return facts_.starts_another(line) || table_.starts_another(line) ||
           (table_.has_rows() && line.message.starts_with("&&&& RUNNING"));
  }

  bool take(const Line& line) {
    const bool is_record = line.severity == 0 && contains(line.message, "\"") &&
                           (contains(line.message, "\"name\"") || contains(line.message, "Ms\"") ||
                            contains(line.message, "\"count\"") || contains(line.message, "\"percentage\""));
    if (lists_.take(line)) return true;
    if (is_record && records_.size() < limits::kDocumentBytes) {
      records_.append(line.message) +=
          contains(line.message, "\"percentage\"") && !contains(line.message, "{") ? " }\n" : "\n";
      return true;
    }
    return table_.take(line) || facts_.take(line);
  }

  Evidence finish() {
    Evidence evidence;
    table_.finish(evidence);
    const bool has_table = evidence.times || !evidence.warnings.empty();
    const bool has_records = !evidence.times && read_profile_records(*input_, records_, evidence);
    lists_.finish(evidence);
    facts_.finish(evidence);
    evidence.file.format = facts_.is_trtexec() || has_table ? "trtexec-log"
                           : has_records                    ? "trtexec-profile"
                           : has_layers(evidence)           ? "tensorrt-log"
                                                            : "text";
    return evidence;
  }

  static bool has_layers(const Evidence& run) {
    return run.times || run.graph || run.build_graph || run.placement;
  }

 private:
  const Input* input_;
  RunFactsScanner facts_;
  ProfileTableScanner table_;
  LayerListScanner lists_;
  std::string records_;
};

// Keeps only the run that will be shown, so that memory does not grow with the number of runs. That is the
// one asked for, else the last with times, else the last with layers, else the last.
class RunChooser {
 public:
  explicit RunChooser(std::optional<int> asked) : asked_(asked) {}

  void offer(Evidence run) {
    const auto worth = [](const Evidence& one) {
      return (one.times ? 2 : 0) + (RunScanner::has_layers(one) ? 1 : 0);
    };
    ++count_;
    sweep_.offer(run);
    if (count_ > 1 && (asked_ ? count_ != static_cast<std::size_t>(*asked_) : worth(run) < worth(chosen_)))
      return;
    chosen_ = std::move(run);
    index_ = count_ - 1;
  }

  Evidence& chosen() { return chosen_; }
  [[nodiscard]] std::optional<Load> sweep() const { return asked_ ? std::nullopt : sweep_.around(chosen_); }
  [[nodiscard]] bool passed_over_the_last() const { return !asked_ && index_ + 1 < count_; }
  void announce(const Input& input, bool is_sweep) const {
    choose_run(input, count_, index_, asked_, is_sweep);
  }

 private:
  std::optional<int> asked_;
  Evidence chosen_;
  SweepFinder sweep_;
  std::size_t count_ = 0, index_ = 0;
};

bool is_log(const Input& input) {
  // JSON that no reader took is refused as JSON, which says more.
  const std::string_view json = json_head(input);
  return input.is_text() &&
         (json.empty() || trim(json).size() < trim(input.clean_head()).size() || contains(json, "\n["));
}

void read_log(const Input& input, const Options& options, Evidence& evidence) {
  RunChooser runs(options.run);
  std::optional<RunScanner> run(input);
  PrintoutScanner printout(input);
  StageScanner stages(input);
  LineReader lines(input);
  for (Line line; lines.next(line);) {
    if (run->ends_before(line)) {
      runs.offer(run->finish());
      run.emplace(input);
    }
    if (!run->take(line) && !stages.take(line)) printout.take(line);
  }
  runs.offer(run->finish());
  runs.chosen().file.path = evidence.file.path;
  runs.chosen().load = runs.sweep();
  evidence = std::move(runs.chosen());
  evidence.run.is_superseded = runs.passed_over_the_last();
  if (!evidence.times && evidence.file.format != "trtexec-log" && printout.finish(options, evidence)) {
    evidence.file.format = "profiler-text";
  } else {
    runs.announce(input, evidence.load.has_value());
  }
  // A tool's own report is surer than a guess at the other times around it.
  Evidence reported;
  stages.finish(reported);
  if (reported.frame) {
    const auto is_path = [](const Layer& row) { return contains(row.name, "/"); };
    if (evidence.times && evidence.times->loose &&
        2 * std::ranges::count_if(evidence.times->layers, is_path) <= std::ssize(evidence.times->layers))
      evidence = {.file = evidence.file, .run = evidence.run};
    if (!evidence.times && evidence.file.format != "trtexec-log") evidence.file.format = kStageReport;
    if (reported.run.host != Host::kUnknown) evidence.run.host = reported.run.host;
    evidence.frame = std::move(reported.frame);
  }
  scan_log(input, evidence);
}

}  // namespace

const Format kLog{"text", is_log, read_log};

}  // namespace layerscope
