#include "read/profiler/readings.hpp"

#include <algorithm>
#include <span>
#include <string>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/layer_rows.hpp"
#include "tensorrt/stage_names.hpp"

namespace layerscope {
namespace {

// Inferences of one engine, back to back.
struct Stretch {
  std::size_t start = 0, layers = 0, readings = 0;
};

// The shortest period of a sequence, from the longest prefix that is also a suffix.
std::size_t period_of(std::span<const StringId> names) {
  std::vector<std::size_t> border(names.size());
  for (std::size_t i = 1; i < names.size(); ++i) {
    std::size_t length = border[i - 1];
    while (length > 0 && names[i] != names[length]) length = border[length - 1];
    border[i] = length + (names[i] == names[length] ? 1 : 0);
  }
  return names.size() - border.back();
}

// Where engines differ, each inference starts with the first name, and equal neighbours are one engine's.
std::vector<Stretch> stretches_by_first_name(std::span<const StringId> names) {
  std::vector<Stretch> stretches;
  for (std::size_t start = 0, end = 0; start < names.size(); start = end) {
    for (end = start + 1; end < names.size() && names[end] != names[start] && names[end] != names.front();)
      ++end;
    const auto inference = names.subspan(start, end - start);
    Stretch* const last = stretches.empty() ? nullptr : &stretches.back();
    const bool fits = last != nullptr && (inference.size() == last->layers ||
                                          (end == names.size() && inference.size() < last->layers));
    if (fits && std::equal(inference.begin(), inference.end(),
                           names.begin() + static_cast<std::ptrdiff_t>(last->start))) {
      last->readings += inference.size();
    } else {
      stretches.push_back({start, inference.size(), inference.size()});
    }
  }
  return stretches;
}

std::vector<Stretch> find_stretches(std::span<const StringId> names, std::size_t distinct) {
  const std::size_t period = period_of(names);
  // One name that comes again at the end is a second layer of that name, not a second inference.
  if (names.size() >= period + 2 || (period == 1 && names.size() > 1)) return {{0, period, names.size()}};
  if (names.size() * 2 < distinct * 3) return {{0, names.size(), names.size()}};
  std::vector<Stretch> stretches = stretches_by_first_name(names);
  const auto repeats = [](const Stretch& stretch) {
    return stretch.layers > 1 && stretch.readings > stretch.layers;
  };
  const bool all_long =
      std::ranges::all_of(stretches, [&](const Stretch& stretch) { return stretch.layers * 2 > distinct; });
  if (all_long || std::ranges::any_of(stretches, repeats)) return stretches;
  return {{0, names.size(), names.size()}};
}

// A title's words, in lower case: "Avg. Time (ms)" and "avgTimeMs" both give avg, time, ms.
std::vector<std::string> title_words(std::string_view title) {
  std::vector<std::string> words(1);
  char previous = 0;
  for (const char c : title) {
    const bool part = is_letter(c) || c == '%' || static_cast<unsigned char>(c) >= 0x80;
    const bool hump = c >= 'A' && c <= 'Z' && previous >= 'a' && previous <= 'z';
    if ((!part || hump || c == '%') && !words.back().empty()) words.emplace_back();
    if (part) words.back() += to_lower(c);
    previous = c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool has_word(const std::vector<std::string>& words, std::initializer_list<std::string_view> wanted) {
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
}

}  // namespace

void Readings::add(std::string_view name, double ms) {
  names_.push_back(pool_.intern(name));
  times_ms_.push_back(ms);
  check_layer_count(*input_, distinct_names());
  if (names_.size() > limits::kEvents)
    input_->fail("", formatted("it holds more than {} times, the limit", format_count(limits::kEvents)),
                 "Give a shorter run");
}

LayerTable Readings::table(const Options& options) const {
  const std::vector<Stretch> stretches = find_stretches(names_, distinct_names());
  const Stretch& chosen = stretches[choose_run(*input_, stretches.size(), stretches.size() - 1, options.run)];
  check_layer_count(*input_, chosen.layers);
  const std::size_t inferences = chosen.readings / chosen.layers;
  if (const std::size_t rest = chosen.readings % chosen.layers; rest > 0) {
    input_->warn(formatted("the last inference is cut after {}, and was left out",
                           counted(static_cast<std::int64_t>(rest), "layer")));
  }
  LayerTable table;
  table.iterations = inferences;
  table.resolution_ms = 0.0005;
  for (std::size_t layer = chosen.start; layer < chosen.start + chosen.layers; ++layer) {
    std::vector<double> samples(inferences);
    for (std::size_t i = 0; i < inferences; ++i) samples[i] = times_ms_[layer + (i * chosen.layers)];
    table.layers.push_back(layer_with_samples(pool_[names_[layer]], std::move(samples)));
  }
  return table;
}

Layer layer_with_samples(std::string_view name, std::vector<double> samples_ms) {
  Layer layer;
  layer.name = name;
  const bool several = samples_ms.size() > 1;
  const Spread spread = spread_of(std::move(samples_ms));
  layer.mean_ms = spread.mean;
  if (several) layer.spread = spread;
  return layer;
}

bool names_a_duration(std::string_view name) {
  constexpr std::size_t kLongest = 50;
  if (name.size() > kLongest || name.find_first_of("/+{") != std::string_view::npos) return false;
  const std::vector<std::string> words = title_words(name);
  if (words.size() == 1 && std::ranges::none_of(name, is_digit))
    return has_word(words, {"total", "latency", "elapsed", "inference"});
  return contains(name, " ") &&
         has_word(words, {"total", "time", "latency", "elapsed", "inference", "average", "took"});
}

bool names_a_total(std::string_view name) {
  return names_a_duration(name) && (activity_named(name) == Activity::kUnknown ||
                                    has_word(title_words(name), {"total", "latency", "elapsed", "average"}));
}

std::optional<double> ms_per_unit_in(std::string_view title) {
  for (const std::string& word : title_words(title)) {
    if (const auto ms = ms_per_unit(word)) return ms;
  }
  return std::nullopt;
}

int rank_as_name_title(std::string_view title) {
  const std::vector<std::string> words = title_words(title);
  if (words.size() > 3 || rank_as_time_title(title) > 0 ||
      has_word(words, {"type", "id", "index", "count", "number", "no", "tactic"}))
    return 0;
  return (has_word(words, {"name"}) ? 2 : 0) +
         (has_word(words, {"layer", "layers", "node", "op", "operator", "operation"}) ? 1 : 0);
}

bool titles_a_moment(std::string_view title, std::string_view which) {
  return has_word(title_words(title), {which}) && ms_per_unit_in(title);
}

int rank_as_time_title(std::string_view title) {
  const std::vector<std::string> words = title_words(title);
  if (words.size() > 6 || has_word(words, {"%", "percent", "percentage", "pct", "share", "min", "max", "std",
                                           "stddev", "start", "end"}))
    return 0;
  if (has_word(words, {"avg", "average", "mean"})) return 4;
  if (!has_word(words, {"time", "times", "latency", "duration", "runtime", "elapsed", "median"}) &&
      !ms_per_unit_in(title))
    return 0;
  if (has_word(words, {"total", "sum"})) return 1;
  return has_word(words, {"median"}) ? 2 : 3;
}

}  // namespace layerscope
