#include "measure/trial/output_check.hpp"

#include <algorithm>
#include <array>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"

namespace layerscope {
namespace {

// TF32 has FP16's 11 digits, but only in its products. BF16 has 8 and INT8 about 7.
constexpr Tolerance kInt8Tolerance{0.5, 0.99};
constexpr auto kTolerances =
    std::to_array<Tolerance>({{0.02, 0.99999}, {0.2, 0.9999}, {0.5, 0.998}, kInt8Tolerance, kInt8Tolerance});
// A label is right or wrong. This leaves room only for near ties, as at the edges of a mask.
constexpr double kChangedLabels = 0.001;
// An engine rounds in every layer, and the measure of rounding only at the inputs.
constexpr double kRoundingFactor = 4;
constexpr double kSuspectAccuracy = 0.6;  // guessing between two classes stays below it

bool was_calibrated(const Candidate& candidate) {
  return candidate.report().scales == Scales::kCalibration || candidate.report().scales == Scales::kSamples;
}

std::vector<std::string> notes_on(const CompareRequest::Answer& compared, const Candidate& candidate,
                                  Accuracy::Reference reference) {
  std::vector<std::string> notes = candidate.warnings();
  for (const OutputError& output : compared.outputs) {
    if (output.reference_nonfinite == 0 || reference == Accuracy::Reference::kBaseline) continue;
    notes.push_back(
        formatted("The reference itself has NaN or Inf in {}, so the fault is in the model or in the inputs.",
                  quoted_name(output.name)));
  }
  for (const std::string& name : compared.unsaved)
    notes.push_back(formatted("--reference lacks {}, so that was held against FP32.", quoted_name(name)));
  if (was_calibrated(candidate))
    notes.emplace_back("The first samples calibrated it, and the others judged it.");
  if (const auto& metric = compared.metric; metric && metric->name == "accuracy" && metric->figures &&
                                            metric->figures->reference < kSuspectAccuracy) {
    notes.push_back(
        formatted("The reference itself gets only {} right. Check the labels' order and the preprocessing.",
                  format_percent(metric->figures->reference)));
  }
  if (compared.range_ends > 0)
    notes.emplace_back(
        "The last sample also ran at the ends of the range of shapes, cut or repeated to fit.");
  return notes;
}

}  // namespace

OutputCheck::OutputCheck(EngineMaker& maker, const TrialRequest& request, BuildPrecision precision)
    : maker_(maker),
      request_(request),
      tolerance_(request.tolerance ? Tolerance{*request.tolerance}
                                   : kTolerances.at(static_cast<std::size_t>(precision))),
      kind_(request.references.empty() ? Accuracy::Reference::kFp32 : Accuracy::Reference::kSaved) {}

void OutputCheck::take_reference(Candidate& source) {
  const std::string path = maker_.scratch_file(".reference.npz");
  rounding_ = source.ask(ReferenceRequest{path, source.report().scales == Scales::kModel});
  reference_ = path;
}

void OutputCheck::compare_with_baseline(Candidate& baseline) {
  kind_ = Accuracy::Reference::kBaseline;
  take_reference(baseline);
}

void OutputCheck::build_reference() {
  write_stderr("Building the reference: FP32 with TF32 off\n");
  take_reference(*maker_.build_reference());
}

// Before a Q/DQ, the least difference can round a value to the next step. An output is allowed what that was
// measured to do to it, up to INT8's tolerance.
Tolerance OutputCheck::tolerance_of(const OutputError& output) const {
  if (!tolerance_.cosine) return tolerance_;
  if (output.error && !output.cosine) return {kChangedLabels};
  const auto moved = std::ranges::find(rounding_, output.name, &OutputError::name);
  if (moved == rounding_.end() || !moved->error || !moved->cosine) return tolerance_;
  return {std::clamp(kRoundingFactor * *moved->error, tolerance_.error, kInt8Tolerance.error),
          std::clamp(1 - (kRoundingFactor * (1 - *moved->cosine)), kInt8Tolerance.cosine.value_or(0),
                     *tolerance_.cosine)};
}

// The few samples of a search can prove nothing, so it aims at half of the limit.
bool OutputCheck::looks_right(Candidate& candidate, const std::vector<std::string>& names) {
  const Accuracy seen = compare(candidate, names, Aim::kRepair);
  const std::optional<MetricScore>& metric = seen.metric;
  return seen.outputs_pass() &&
         (!metric || !metric->figures || metric->figures->drop <= metric->max_drop / 2);
}

double OutputCheck::excess_of(Candidate& candidate) {
  const Accuracy seen = compare(candidate, {}, Aim::kScore);
  double excess =
      seen.metric && seen.metric->figures ? seen.metric->figures->drop / seen.metric->max_drop : 0;
  for (const OutputError& output : seen.outputs) {
    if (output.is_scored) continue;
    if (output.tolerance.error > 0)
      excess = std::max(excess, output.error.value_or(0) / output.tolerance.error);
    if (const std::optional<double> least = output.tolerance.cosine; least && output.cosine)
      excess = std::max(excess, (1 - *output.cosine) / (1 - *least));
  }
  return excess;
}

Accuracy OutputCheck::compare(Candidate& candidate, const std::vector<std::string>& names, Aim aim) {
  const auto ask = [&] {
    return candidate.ask(CompareRequest{reference_, request_.references, names, was_calibrated(candidate),
                                        aim != Aim::kVerdict, aim == Aim::kScore});
  };
  if (!has_reference() && request_.references.empty()) build_reference();
  CompareRequest::Answer compared = ask();
  if (compared.outputs.empty() && !has_reference()) {
    build_reference();
    compared = ask();
  }
  if (const std::optional<MetricChoice>& choice = maker_.job().metric) {
    compared.metric.value().name = choice->name;
    compared.metric->max_drop = request_.max_drop.value_or(kDefaultMaxDrop);
  }
  for (OutputError& output : compared.outputs) {
    output.tolerance = tolerance_of(output);
    output.is_scored = compared.metric && is_among(compared.metric->outputs, output.name);
  }
  return {.outputs = compared.outputs,
          .tolerance = tolerance_,
          .metric = compared.metric,
          .reference = kind_,
          .random_inputs = request_.run.input_files.empty(),
          .samples = compared.samples,
          .precision = checked_type(name_of(candidate.report().precision)),
          .notes = notes_on(compared, candidate, kind_),
          .builds = maker_.builds()};
}

}  // namespace layerscope
