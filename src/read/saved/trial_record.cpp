// The trials.json that `accuracy` and `tune` save; docs/tune.md describes it.
#include "read/saved/trial_record.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/overloaded.hpp"
#include "base/strings.hpp"
#include "model/verdict.hpp"
#include "read/format.hpp"
#include "read/saved/saved_file.hpp"

namespace layerscope {
namespace {

constexpr std::int64_t kLargestCount = 1'000'000'000;  // so that no sum or `int` overflows
constexpr std::string_view kTuneAgain = "Run the command again, into a new folder";

int small_count(Json value) {
  return static_cast<int>(std::clamp<std::int64_t>(value.integer().value_or(0), 0, kLargestCount));
}

std::vector<OutputError> saved_outputs(Json list, const Tolerance& common) {
  // Where an output has no tolerance of its own, integers were allowed this share of the default one.
  constexpr double kForIntegers = 0.25;
  std::vector<OutputError> outputs;
  for (const Json row : list.elements()) {
    OutputError& output = outputs.emplace_back(read_output_error(row));
    const double factor = common.cosine && !output.cosine ? kForIntegers : 1;
    output.tolerance = row["tolerance"].exists()
                           ? Tolerance{row["tolerance"].number().value_or(0), row["least_cosine"].number()}
                           : Tolerance{factor * common.error, common.cosine};
    output.is_scored = row["by_metric"].truth();
  }
  return outputs;
}

std::optional<int> optional_count(Json value) {
  return value.exists() ? std::optional(small_count(value)) : std::nullopt;
}

std::optional<Accuracy> saved_accuracy(Json json) {
  if (!json.is_object()) return std::nullopt;
  const Tolerance tolerance{json["tolerance"].number().value_or(0), json["least_cosine"].number()};
  Accuracy accuracy{
      .outputs = saved_outputs(json["outputs"], tolerance),
      .tolerance = tolerance,
      .metric = read_metric_score(json["metric"]),
      .reference =
          value_named<Accuracy::Reference>(json["reference"].view()).value_or(Accuracy::Reference::kFp32),
      .random_inputs = json["random_inputs"].truth(),
      .samples = optional_count(json["samples"]),
      .precision = checked_type(json["precision"].view()),
      .notes = json["notes"].texts(),
      .builds = small_count(json["builds"])};
  if (const Json fix = json["fix"]; fix.is_object()) {
    accuracy.repair = {read_suspects(fix["causes"]), saved_outputs(fix["outputs"], tolerance),
                       fix["smallest"].truth(),      fix["gpu_ms"].number(),
                       fix["cost_ms"].number(),      read_metric_score(fix["metric"])};
  }
  return accuracy;
}

std::optional<GainRange> saved_range(Json list) {
  const std::vector<Json> ends = list.elements();
  if (ends.size() != 2) return std::nullopt;
  return GainRange{ends[0].number().value_or(0), ends[1].number().value_or(0)};
}

std::optional<Recipe> saved_recipe(Json json) {
  if (!json.is_object()) return std::nullopt;
  Recipe recipe{.build = read_settings(json["settings"]),
                .keep_fp32 = json["keep_fp32"].texts(),
                .cuda_graph = json["cuda_graph"].truth()};
  for (const Json row : json["rewrites"].elements())
    recipe.rewrites.push_back({row["name"].text(), row["value"].text()});
  return recipe;
}

std::optional<Quantization> saved_quantization(Json json) {
  if (!json.is_object()) return std::nullopt;
  Quantization quantization{json["type"].text(), json["rest"].text(), {}, json["excess"].number()};
  for (const Json row : json["nodes"].elements()) {
    quantization.nodes.push_back(
        {row["node"].text(), row["module"].text(), row["group"].text(), row["range"].number(),
         row["residual_range"].number(),
         value_named<NodeChoice::Spared>(row["spared"].view()).value_or(NodeChoice::Spared::kNo),
         row["why"].text(), row["gain_ms"].number(), row["harm"].number()});
  }
  return quantization;
}

std::optional<int> saved_id(const Input& input, Json id, std::size_t count) {
  if (!id.exists()) return std::nullopt;
  const std::int64_t value = id.integer().value_or(-1);
  if (value < 0 || static_cast<std::size_t>(value) >= count)
    input.fail("tuning", "it refers to a trial that it does not have", kTuneAgain);
  return static_cast<int>(value);
}

Tuning saved_tuning(const Input& input, Json json) {
  Tuning tuning{.speedup = json["speedup"].number(),
                .fingerprint = json["fingerprint"].text(),
                .recipe = saved_recipe(json["recipe"]),
                .is_checked = !json["checked"].exists() || json["checked"].truth()};
  for (const Json row : json["trials"].elements()) {
    const auto verdict = value_named<Trial::Verdict>(row["verdict"].view());
    if (!verdict)
      input.fail(formatted("trial {}", tuning.trials.size()), "it has no known verdict", kTuneAgain);
    tuning.trials.push_back({.parent = saved_id(input, row["parent"], tuning.trials.size()),
                             .change = row["change"].text(),
                             .description = row["description"].text(),
                             .finding = row["finding"].text(),
                             .predicted_ms = row["predicted_ms"].number(),
                             .predicted_range = saved_range(row["predicted_range_ms"]),
                             .changes_feeding = row["changes_feeding"].truth(),
                             .verdict = *verdict,
                             .gpu_ms = row["gpu_ms"].number(),
                             .gain_ms = row["gain_ms"].number(),
                             .margin_ms = row["margin_ms"].number(),
                             .accuracy = saved_accuracy(row["accuracy"]),
                             .quantization = saved_quantization(row["quantization"]),
                             .memory_bytes = row["memory_bytes"].number(),
                             .note = row["note"].text(),
                             .warnings = row["warnings"].texts(),
                             .build_limit = optional_count(row["build_limit"]),
                             .seconds = row["seconds"].number().value_or(0)});
    // The first release of this format saved no reason.
    Trial& trial = tuning.trials.back();
    const bool lost = trial.verdict == Trial::Verdict::kInaccurate ||
                      (trial.verdict == Trial::Verdict::kNoGain && !wins(trial));
    if (lost && trial.note.empty() && trial.gain_ms) trial.note = why_rejected(trial, "its parent");
  }
  if (tuning.trials.empty()) input.fail("tuning", "it has no trials", kTuneAgain);
  tuning.best = saved_id(input, json["best"], tuning.trials.size());
  if (tuning.best && tuning.recipe) tuning.recipe->quantization = tuning.trials[*tuning.best].quantization;
  for (const Json row : json["batches"].elements())
    tuning.batches.push_back({small_count(row["batch"]), row["gpu_ms"].number(), row["items_per_s"].number(),
                              row["p99_ms"].number(), row["note"].text()});
  return tuning;
}

bool is_trial_record(const Input& input) { return is_saved_as(input, "layerscope-trials"); }

void read_trial_record(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const JsonDocument document(input);
  const Json root = document.root();
  require_version(input, root, "record of trials");
  TrialRecord& record = evidence.trials.emplace();
  record.accuracy = saved_accuracy(root["accuracy"]);
  if (root["tuning"].is_object()) record.tuning = saved_tuning(input, root["tuning"]);
  if (const Json how = root["reproduce"]; how.is_object())
    record.reproduction = {how["layerscope"].text(), how["trtexec"].text(), how["python"].text()};
}

}  // namespace

BuildSettings read_settings(Json json) {
  BuildSettings settings;
  for_each_option(settings, [&](BuildOption option, auto& setting) {
    const Json value = json[option.key()];
    Overloaded{[&](std::optional<BuildPrecision>& own) { own = value_named<BuildPrecision>(value.view()); },
               [&](std::optional<int>& own) { own = optional_count(value); },
               [&](std::vector<std::string>& own) { own = value.texts(); },
               [&](std::string& own) { own = value.text(); },
               [&](bool& own) { own = value.truth(); }}(setting);
  });
  return settings;
}

OutputError read_output_error(Json row) {
  return {row["name"].text(),       row["max_abs"].number(),       row["error"].number(),
          row["cosine"].number(),   small_count(row["nonfinite"]), small_count(row["reference_nonfinite"]),
          row["same_shape"].truth()};
}

std::optional<MetricScore> read_metric_score(Json json) {
  if (!json.is_object()) return std::nullopt;
  MetricScore score{json["name"].text(), json["outputs"].texts(), json["reading"].text(),
                    json["max_drop"].number().value_or(0), small_count(json["samples"])};
  const std::vector<Json> ends = json["drop_interval"].elements();
  if (ends.size() == 2 && ends[0].number() && ends[1].number()) {
    score.figures = {json["reference"].number().value_or(0), json["value"].number().value_or(0),
                     json["drop"].number().value_or(0), ends[0].number().value_or(0),
                     ends[1].number().value_or(0)};
  }
  return score;
}

std::vector<Suspect> read_suspects(Json list) {
  std::vector<Suspect> suspects;
  for (const Json row : list.elements()) {
    suspects.push_back({row["node"].text(),
                        value_named<FaultCause>(row["cause"].view()).value_or(FaultCause::kAccumulation),
                        row["value"].number().value_or(0), row["keep"].texts(), row["shows_as_nan"].truth()});
  }
  return suspects;
}

const Format kTrialRecord{"layerscope-trials", is_trial_record, read_trial_record};

}  // namespace layerscope
