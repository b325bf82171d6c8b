#include "measure/run/steps.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/statistics.hpp"
#include "measure/run/work_folder.hpp"
#include "read/saved/trial_record.hpp"

namespace layerscope {
namespace {

std::vector<OutputError> errors_in(Json list) {
  std::vector<OutputError> outputs;
  for (const Json row : list.elements()) outputs.push_back(read_output_error(row));
  return outputs;
}

// The driver is told only of the nodes that it is to quantise.
void write_chosen(JsonWriter& json, const std::optional<Quantization>& quantization,
                  const std::string& channels) {
  if (!json.begin_object_if("quantization", quantization.has_value())) return;
  std::vector<NodeChoice> chosen = quantization->nodes;
  std::erase_if(chosen, [](const NodeChoice& one) { return !one.is_quantized(); });
  json.field("type", quantization->type);
  json.field_or_null("channels", channels);
  json.objects("nodes", chosen, [&](const NodeChoice& one) {
    json.field("node", one.node);
    json.field("group", one.group);
    json.field("range", one.range);
    json.field("residual_range", one.residual_range);
  });
  json.end_object();
}

}  // namespace

std::vector<std::int64_t> sizes_in(Json list) {
  std::vector<std::int64_t> sizes;
  for (const Json size : list.elements()) sizes.push_back(size.integer().value_or(0));
  return sizes;
}

void BuildRequest::write(JsonWriter& json) const {
  write_rewrites(json, "rewrites", rewrites);
  json.field("keep_fp32", keep_fp32);
  write_chosen(json, quantization, channels);
  json.field("is_judged", is_judged);
  json.field("has_own_timings", has_own_timings);
}

BuildReport BuildRequest::read(Json answer) {
  BuildReport report{.engine = answer["engine"].text(),
                     .is_rewritten = answer["is_rewritten"].truth(),
                     .precision = value_named<BuildPrecision>(answer["precision"].view()),
                     .types = answer["types"].texts(),
                     .scales = value_named<Scales>(answer["scales"].view()).value_or(Scales::kPlaceholders),
                     .settings = read_settings(answer["settings"]),
                     .script = answer["script"].text(),
                     .seconds = answer["seconds"].number().value_or(0)};
  for (const Json range : answer["ranges"].elements()) {
    report.low.emplace_back(range["name"].text(), sizes_in(range["low"]));
    report.best.emplace_back(range["name"].text(), sizes_in(range["best"]));
    report.high.emplace_back(range["name"].text(), sizes_in(range["high"]));
  }
  return report;
}

BuildReport saved_build_report(const std::string& folder) {
  const JsonDocument facts(Input::open(formatted("{}/{}", folder, run_files::kFacts)));
  if (!facts.root()["build"].is_object())
    throw Error(folder, "", "it does not say how its engine was built", "Give -o a new folder");
  return BuildRequest::read(facts.root()["build"]);
}

void PlacesRequest::write(JsonWriter& json) const {
  write_rewrites(json, "done", done);
  write_rewrites(json, "wanted", wanted);
}

PlacesRequest::Answer PlacesRequest::read(Json answer) {
  Answer found;
  for (const Json row : answer.elements()) found.push_back({row["nodes"].texts(), row["obstacle"].text()});
  return found;
}

void ChannelsRequest::write(JsonWriter& json) const { json.field("path", path); }

void CalibrateRequest::write(JsonWriter& json) const {
  write_rewrites(json, "rewrites", rewrites);
  json.field("kind", kind);
  json.field_or_null("channels", channels);
}

CalibrateRequest::Answer CalibrateRequest::read(Json answer) {
  Answer nodes;
  for (const Json row : answer.elements()) {
    nodes.push_back(
        {.node = row["node"].text(),
         .group = row["group"].text(),
         .range = row["range"].number(),
         .residual_range = row["residual_range"].number(),
         .spared = row["range"].number() ? NodeChoice::Spared::kNo : NodeChoice::Spared::kUnsuited,
         .why = row["obstacle"].text()});
  }
  return nodes;
}

void HarmRequest::write(JsonWriter& json) const {
  write_rewrites(json, "rewrites", rewrites);
  write_chosen(json, quantization, channels);
}

HarmRequest::Answer HarmRequest::read(Json answer) {
  Answer shares;
  for (const Json row : answer.elements())
    shares.emplace_back(row["group"].text(), row["share"].number().value_or(0));
  return shares;
}

MachineRequest::Answer MachineRequest::read(Json answer) {
  return {answer["tensorrt"].text(), answer["gpu"].text(), answer["takes_types_from_model"].truth()};
}

void ReferenceRequest::write(JsonWriter& json) const {
  json.field("path", path);
  json.field("measures_rounding", measures_rounding);
}

ReferenceRequest::Answer ReferenceRequest::read(Json answer) { return errors_in(answer); }

void CompareRequest::write(JsonWriter& json) const {
  json.field_or_null("reference", reference);
  json.field("saved_outputs", saved_outputs);
  json.field("names", names);
  json.field("was_calibrated", was_calibrated);
  json.field("is_search", is_search);
  json.field("only_scores", only_scores);
}

CompareRequest::Answer CompareRequest::read(Json answer) {
  const auto count = [&](std::string_view key) {
    return static_cast<int>(answer[key].integer().value_or(0));
  };
  return {errors_in(answer["outputs"]), count("samples"), count("range_ends"), answer["unsaved"].texts(),
          read_metric_score(answer["metric"])};
}

void SurveyRequest::write(JsonWriter& json) const { json.field("excerpts", excerpts); }

SurveyRequest::Answer SurveyRequest::read(Json answer) { return read_suspects(answer); }

void DriftRequest::write(JsonWriter& json) const {
  json.field("excerpts", excerpts);
  json.field("model", model);
}

DriftRequest::Answer DriftRequest::read(Json answer) { return read_suspects(answer); }

void RaceRequest::write(JsonWriter& json) const {
  json.field("engine", other.path);
  json.field("cuda_graph", other.cuda_graph);
  json.field("needs_cuda_graph", needs_cuda_graph);
}

Race RaceRequest::read(Json answer) {
  const std::vector<Json> own = answer["own_ms"].elements(), other = answer["other_ms"].elements();
  Race race;
  std::vector<double> differences;
  for (std::size_t turn = 0; turn < own.size(); ++turn) {
    const double own_ms = own[turn].number().value(), other_ms = other.at(turn).number().value();
    race.own_ms += own_ms / static_cast<double>(own.size());
    race.other_ms += other_ms / static_cast<double>(own.size());
    differences.push_back(other_ms - own_ms);
  }
  race.margin_ms = margin_of_mean(differences);
  return race;
}

}  // namespace layerscope
