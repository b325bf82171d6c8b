#include "measure/trial/metric_choice.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// Parses NAME or NAME:OUTPUT,OUTPUT. The metrics are in python/layerscope/driver/metrics/.
MetricChoice built_in_metric(std::string_view text, bool has_labels) {
  MetricChoice choice{to_lower(before(text, ":"))};
  if (choice.name == "top-1") choice.name = "top1";
  if (choice.name == "neighbors") choice.name = "neighbours";
  if (has_labels && is_one_of(choice.name, "top1 accuracy")) choice.name = "accuracy";
  if (!is_one_of(choice.name, "top1 accuracy boxes masks neighbours")) {
    throw Error(
        formatted("--metric: {} is none of top1, accuracy, boxes, masks, neighbours, nor FILE.py:FUNCTION.",
                  quoted_name(text)));
  }
  if (has_labels != (choice.name == "accuracy")) {
    throw Error(has_labels
                    ? formatted("--metric {} compares with FP32, and takes no --labels. To use them, give "
                                "--metric FILE.py:FUNCTION.",
                                choice.name)
                    : "--metric accuracy needs --labels. With none, top1 compares with FP32.");
  }
  for (const std::string_view output : split(after(text, ":"), ",")) {
    if (!output.empty()) choice.outputs.emplace_back(output);
  }
  return choice;
}

}  // namespace

std::optional<MetricChoice> choose_metric(const TrialRequest& request) {
  if (request.metric.empty() && request.labels.empty()) {
    if (request.max_drop) throw Error("--max-drop needs --metric or --labels, to say what may drop.");
    return std::nullopt;
  }
  if (request.tolerance)
    throw Error("give --tolerance or a metric, not both. A metric's limit is --max-drop.");
  if (request.run.input_files.empty()) throw Error("a metric means nothing on random values. Give --inputs.");
  if (const double drop = request.max_drop.value_or(kDefaultMaxDrop); !(drop > 0 && drop < 100))
    throw Error(
        "--max-drop is a percentage above 0 and below 100. No number of samples can prove a drop of 0.");
  if (std::error_code ignored; !request.labels.empty() && !std::filesystem::exists(request.labels, ignored))
    throw Error(request.labels, "", "no such file", "Check the path given to --labels");
  const bool is_users = file_of_function("--metric", request.metric).has_value();
  if (is_users) tell_of_users_code(request.metric);
  MetricChoice choice = is_users ? MetricChoice{request.metric}
                                 : built_in_metric(request.metric.empty() ? "accuracy" : request.metric,
                                                   !request.labels.empty());
  choice.labels = request.labels;
  return choice;
}

}  // namespace layerscope
