#include "model/trial_json.hpp"

#include "model/saved_json.hpp"

namespace layerscope {
namespace {

void write_output_errors(JsonWriter& json, const std::vector<OutputError>& outputs) {
  json.objects("outputs", outputs, [&](const OutputError& output) {
    json.field("name", output.name);
    json.field("max_abs", output.max_abs);
    json.field("error", output.error);
    json.field("cosine", output.cosine);
    json.field("nonfinite", output.nonfinite);
    json.field("reference_nonfinite", output.reference_nonfinite);
    json.field("same_shape", output.same_shape);
    json.field("tolerance", output.tolerance.error);
    json.field("least_cosine", output.tolerance.cosine);
    json.field("by_metric", output.is_scored);
    json.field("passed", output.passed());
  });
}

void write_metric(JsonWriter& json, const std::optional<MetricScore>& metric) {
  if (!json.begin_object_if("metric", metric.has_value())) return;
  const std::optional<MetricScore::Figures>& figures = metric->figures;
  json.field("name", metric->name);
  json.field("outputs", metric->outputs);
  json.field_or_null("reading", metric->reading);
  json.field("reference", figures ? std::optional(figures->reference) : std::nullopt);
  json.field("value", figures ? std::optional(figures->value) : std::nullopt);
  json.field("drop", figures ? std::optional(figures->drop) : std::nullopt);
  json.field("drop_interval",
             figures ? std::optional(std::vector{figures->least_drop, figures->most_drop}) : std::nullopt);
  json.field("max_drop", metric->max_drop);
  json.field("samples", metric->samples);
  json.field("verdict", name_of(metric->verdict()));
  json.field("summary", metric->in_words());
  json.end_object();
}

void write_repair(JsonWriter& json, const Repair& repair) {
  json.objects("causes", repair.culprits, [&](const Suspect& culprit) {
    json.field("node", culprit.node);
    json.field("cause", name_of(culprit.cause));
    json.field("value", culprit.value);
    json.field("keep", culprit.keep);
  });
  json.field("keep_fp32", repair.keep_fp32());
  json.field("smallest", repair.smallest);
  write_output_errors(json, repair.outputs);
  write_metric(json, repair.metric);
  json.field("gpu_ms", repair.gpu_ms);
  json.field("cost_ms", repair.cost_ms);
}

void write_accuracy(JsonWriter& json, const std::optional<Accuracy>& accuracy) {
  if (!json.begin_object_if("accuracy", accuracy.has_value())) return;
  write_output_errors(json, accuracy->outputs);
  write_metric(json, accuracy->metric);
  json.field("passed", accuracy->passed());
  json.field("undecided", accuracy->is_undecided());
  json.field("loss", accuracy->nonfinite() == 0 ? accuracy->loss() : std::nullopt);
  json.field("tolerance", accuracy->tolerance.error);
  json.field("least_cosine", accuracy->tolerance.cosine);
  json.field_or_null("precision", accuracy->precision);
  json.field("reference", name_of(accuracy->reference));
  json.field("samples", accuracy->samples);
  json.field("random_inputs", accuracy->random_inputs);
  json.key("culprits").begin_array();
  if (accuracy->repair) {
    for (const Suspect& culprit : accuracy->repair->culprits) json.value(culprit.node);
  }
  json.end_array();
  if (json.begin_object_if("fix", accuracy->repair.has_value())) {
    write_repair(json, *accuracy->repair);
    json.end_object();
  }
  json.field("builds", accuracy->builds);
  json.field("notes", accuracy->notes);
  json.end_object();
}

void write_quantization(JsonWriter& json, const std::optional<Quantization>& quantization) {
  if (!json.begin_object_if("quantization", quantization.has_value())) return;
  json.field("type", quantization->type);
  json.field("rest", quantization->rest);
  json.field("summary", quantization->in_words());
  json.field("excess", quantization->excess);
  json.objects("nodes", quantization->nodes, [&](const NodeChoice& one) {
    json.field("node", one.node);
    json.field_or_null("module", one.module);
    json.field("group", one.group);
    json.field("range", one.range);
    json.field("residual_range", one.residual_range);
    json.field_or_null("spared", one.is_quantized() ? "" : name_of(one.spared));
    json.field_or_null("why", one.why);
    json.field("gain_ms", one.gain_ms);
    json.field("harm", one.harm);
  });
  json.end_object();
}

void write_trial(JsonWriter& json, const Trial& trial) {
  json.field("parent", trial.parent);
  json.field("change", trial.change);
  json.field("description", trial.description);
  json.field_or_null("finding", trial.finding);
  json.field("predicted_ms", trial.predicted_ms);
  const std::optional<GainRange>& range = trial.predicted_range;
  json.field("predicted_range_ms",
             range ? std::optional(std::vector{range->least_ms, range->most_ms}) : std::nullopt);
  json.field("changes_feeding", trial.changes_feeding);
  json.field("gpu_ms", trial.gpu_ms);
  std::optional<std::vector<double>> interval;
  if (trial.gpu_ms && trial.margin_ms)
    interval = {*trial.gpu_ms - *trial.margin_ms, *trial.gpu_ms + *trial.margin_ms};
  json.field("interval_ms", interval);
  json.field("gain_ms", trial.gain_ms);
  json.field("margin_ms", trial.margin_ms);
  json.field("parent_ms", trial.parent_ms());
  json.field("gain_share", trial.gain_share());
  write_accuracy(json, trial.accuracy);
  write_quantization(json, trial.quantization);
  json.field("memory_bytes", trial.memory_bytes);
  json.field("verdict", name_of(trial.verdict));
  json.field_or_null("note", trial.note);
  json.field("warnings", trial.warnings);
  json.field("build_limit", trial.build_limit);
  json.field("seconds", trial.seconds);
}

void write_tuning(JsonWriter& json, const std::optional<Tuning>& tuning) {
  if (!json.begin_object_if("tuning", tuning.has_value())) return;
  json.field("baseline", 0);
  json.field("best", tuning->best);
  json.field("speedup", tuning->speedup);
  json.field("baseline_ms", tuning->baseline_ms());
  json.objects("trials", tuning->trials, [&](const Trial& trial) {
    json.field("id", &trial - tuning->trials.data());
    write_trial(json, trial);
  });
  json.field("front", tuning->front());
  json.objects("batches", tuning->batches, [&](const BatchPoint& point) {
    json.field("batch", point.batch);
    json.field("gpu_ms", point.gpu_ms);
    json.field("items_per_s", point.items_per_s);
    json.field("p99_ms", point.p99_ms);
    json.field_or_null("note", point.note);
  });
  json.field_or_null("fingerprint", tuning->fingerprint);
  json.field("checked", tuning->is_checked);
  if (const std::optional<Recipe>& recipe = tuning->recipe;
      json.begin_object_if("recipe", recipe.has_value())) {
    write_settings(json, recipe->build);
    write_rewrites(json, "rewrites", recipe->rewrites);
    json.field("keep_fp32", recipe->keep_fp32);
    json.field("cuda_graph", recipe->cuda_graph);
    json.end_object();
  }
  json.end_object();
}

}  // namespace

void write_trial_record(JsonWriter& json, const TrialRecord& record) {
  write_accuracy(json, record.accuracy);
  write_tuning(json, record.tuning);
  if (!json.begin_object_if("reproduce", record.reproduction.has_value())) return;
  json.field("layerscope", record.reproduction->layerscope);
  json.field("trtexec", record.reproduction->trtexec);
  json.field("python", record.reproduction->python);
  json.end_object();
}

std::string saved_trial_record(const TrialRecord& record) {
  return saved_json("layerscope-trials", write_trial_record, record);
}

}  // namespace layerscope
