#include "read/profiler/likeness.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/profiler/readings.hpp"
#include "read/stages/frame_samples.hpp"
#include "tensorrt/layer_names.hpp"
#include "tensorrt/operators.hpp"
#include "tensorrt/stage_names.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kNamesJudged = 500;

std::string letters_of(std::string_view name) {
  std::string letters = to_lower(name);
  std::erase_if(letters, [](char c) { return !is_letter(c); });
  return letters;
}

bool names_a_stage(std::string_view name) {
  constexpr std::size_t kLongest = 40;
  if (name.size() > kLongest || name.find_first_of("/[") != std::string_view::npos) return false;
  const std::string letters = letters_of(name);
  return std::ranges::any_of(
             split_words(
                 "preproc postproc inferenc network forward prefill generation visuali render capture "
                 "warmup enqueue execute memcpy hd dh load read write draw track"),
             [&](std::string_view stage) {
               return stage.size() > 2
                          ? letters.starts_with(stage) || (stage.size() > 6 && contains(letters, stage))
                          : letters == stage;
             }) ||
         (std::ranges::none_of(name, is_digit) && guess_operation(name) == Operation::kUnknown &&
          activity_named(name) != Activity::kUnknown);
}

// One word or path, as nodes are named, whose operation can be told.
bool names_an_operator(std::string_view name) {
  const bool is_sentence = split_words(name).size() > 2 && !contains(name, " + ") &&
                           !contains(name, " || ") && !name.starts_with('[');
  const Operation operation = is_sentence ? Operation::kUnknown : guess_operation(name);
  // "mean", "max" and "top1" are as often a metric's.
  const bool is_statistic = (operation == Operation::kReduce || operation == Operation::kTopK ||
                             operation == Operation::kElementWise) &&
                            !contains(name, "/") && !contains_nocase(name, "add") &&
                            !contains_nocase(name, "mul") && !contains_nocase(name, "reduce");
  return operation != Operation::kUnknown && !is_statistic && !names_a_stage(name);
}

// No word of a language: "b", "res2a", "stem.0".
bool is_identifier(std::string_view name) {
  return name.find_first_of("=,:") == std::string_view::npos && split_words(name).size() == 1 &&
         (name.size() <= 2 || name.find_first_of("0123456789/.") != std::string_view::npos);
}

// Its name is in the writer's language, so it is known by its value.
void drop_total(const Input& input, std::vector<Layer>& layers) {
  double sum = 0;
  for (const Layer& layer : layers) sum += layer.mean_ms.value_or(0);
  const auto is_total = [&](const Layer& row) {
    constexpr double kRounding = 0.002;
    const bool is_word = row.name.size() > 2 && row.name.find_first_of("0123456789/+_.") == std::string::npos;
    const bool is_part = names_a_stage(row.name) && activity_named(row.name) != Activity::kInference;
    return is_word && !is_part && !names_an_operator(row.name) && sum > 0 &&
           std::abs((2 * row.mean_ms.value_or(0)) - sum) <= kRounding * sum;
  };
  if (layers.size() < 3 || (!is_total(layers.back()) && !is_total(layers.front()))) return;
  const auto total = is_total(layers.back()) ? layers.end() - 1 : layers.begin();
  input.warn(formatted("the row {} equals the sum of the others, so it was left out as their total",
                       quoted_name(total->name)));
  layers.erase(total);
}

Frame frame_of(const Input& input, const LayerTable& table) {
  std::vector<Stage> stages;
  for (const Layer& row : table.layers) stages.push_back(reported_stage(row.name, row.mean_ms.value_or(0)));
  FrameSamples samples(input);
  samples.add(std::move(stages));
  Frame frame = samples.mean("the program's own timers");
  frame.count = table.iterations;
  bound_engine_gain(frame);
  return frame;
}

}  // namespace

void accept_if_layers(const Input& input, LayerTable table, TableClues clues, Evidence& evidence) {
  const auto share_of = [&](bool (*test)(std::string_view)) {
    const auto judged = std::span(table.layers).first(std::min(table.layers.size(), kNamesJudged));
    const auto passing = std::ranges::count_if(judged, test, &Layer::name);
    return static_cast<double>(passing) / static_cast<double>(std::max<std::size_t>(judged.size(), 1));
  };
  table.loose = share_of(has_tensorrt_mark) == 0;
  const bool has_stages = table.loose && share_of(names_a_stage) >= 0.5 &&
                          (table.layers.size() > 1 || share_of(names_a_duration) == 0);
  // Beside layers, the time of the inference is their total.
  if (!has_stages) std::erase_if(table.layers, [](const Layer& row) { return names_a_duration(row.name); });
  if (table.layers.empty()) return;
  drop_total(input, table.layers);
  if (has_stages) {
    evidence.file.format = kStageReport;
    evidence.frame = frame_of(input, table);
    return;
  }
  const double operators = share_of(names_an_operator);
  const bool recurs = table.iterations > 1 && table.layers.size() > 2 &&
                      share_of([](std::string_view name) { return !contains(name, " "); }) == 1;
  const bool is_timed_list =
      clues.has_unit && (operators >= 0.25 || share_of(is_identifier) >= 0.75 || recurs);
  if (!table.loose || clues.says_layer || operators > 0.5 || is_timed_list) {
    evidence.times = std::move(table);
  } else {
    evidence.file.format = kNamedNumbers;
  }
}

}  // namespace layerscope
