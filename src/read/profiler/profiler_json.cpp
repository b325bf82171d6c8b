// A home-made IProfiler's JSON: names to times or to lists of times, or a list of records or pairs.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/layer_rows.hpp"
#include "read/profiler/likeness.hpp"
#include "read/profiler/readings.hpp"

namespace layerscope {
namespace {

struct NamedTimes {
  std::string_view name;
  Json times;  // a number or a list
  double ms_per_unit = 1;
};

template <typename Rank>
std::pair<std::string_view, Json> best_member(const Json& record, Rank rank) {
  std::pair<std::string_view, Json> best;
  for (const auto& member : record.members()) {
    if (rank(member.first) > rank(best.first)) best = member;
  }
  return best;
}

NamedTimes named_times(std::string_view name, const Json& value) {
  if (!value.is_object()) return {name, value};
  const auto [title, times] = best_member(value, rank_as_time_title);
  return {name, times, ms_per_unit_in(title).value_or(1)};
}

std::vector<NamedTimes> entries_in(const Json& holder) {
  std::vector<NamedTimes> entries;
  for (const auto& [name, value] : holder.members()) entries.push_back(named_times(name, value));
  for (const Json record : holder.elements()) {
    if (const auto pair = record.elements(); pair.size() == 2) {
      entries.push_back({pair[0].view(), pair[1]});
    } else if (const Json name = best_member(record, rank_as_name_title).second; name.is_string()) {
      entries.push_back(named_times(name.view(), record));
    } else {  // one object an inference
      for (const auto& [layer, value] : record.members()) entries.push_back({layer, value});
    }
  }
  return entries;
}

std::vector<Json> values_of(const NamedTimes& entry) {
  return entry.times.is_array() ? entry.times.elements() : std::vector{entry.times};
}

// Most must be numbers, and some fractions: a settings file has neither.
bool look_like_times(const std::vector<NamedTimes>& entries) {
  std::size_t numeric = 0;
  bool fraction = false;
  for (const NamedTimes& entry : entries) {
    const std::vector<Json> values = values_of(entry);
    const auto is_number = [](const Json& value) { return value.number().has_value(); };
    if (!entry.name.empty() && std::ranges::any_of(values, is_number)) ++numeric;
    fraction = fraction || std::ranges::any_of(values, [](const Json& value) {
                 return std::fmod(value.number().value_or(0), 1) != 0;
               });
  }
  return fraction && numeric * 2 > entries.size();
}

std::vector<NamedTimes> find_entries(const Json& root) {
  for (const auto& [key, value] : root.members()) {
    if (!value.is_object() && !value.is_array()) continue;
    if (!contains_nocase(key, "layers") && !equals_nocase(key, "profile") && rank_as_time_title(key) == 0)
      continue;
    std::vector<NamedTimes> entries = entries_in(value);
    for (NamedTimes& entry : entries) entry.ms_per_unit = ms_per_unit_in(key).value_or(entry.ms_per_unit);
    if (!contains(key, "/") && look_like_times(entries)) return entries;
  }
  std::vector<NamedTimes> entries = entries_in(root);
  return look_like_times(entries) ? entries : std::vector<NamedTimes>{};
}

std::vector<double> samples_of(const Input& input, const NamedTimes& entry) {
  const std::string place = "layer " + quoted_name(entry.name);
  std::vector<double> samples;
  for (const Json value : values_of(entry)) {
    if (!value.number()) input.fail(place, "a time is not a number", "Fix it there, or save the times again");
    samples.push_back(checked_time(input, place, *value.number() * entry.ms_per_unit));
  }
  return samples;
}

// A dictionary keyed by name puts layers of equal name into one list, in turn. That list is then a whole
// multiple of the usual length.
LayerTable table_of_lists(const Input& input, const std::vector<NamedTimes>& entries) {
  std::map<std::size_t, std::size_t> lengths;
  for (const NamedTimes& entry : entries) {
    if (const std::size_t length = values_of(entry).size(); length > 0) ++lengths[length];
  }
  const std::size_t usual = std::ranges::max_element(lengths, [](const auto& a, const auto& b) {
                              return a.second < b.second;
                            })->first;
  LayerTable table;
  table.iterations = usual;
  for (const NamedTimes& entry : entries) {
    const std::vector<double> samples = samples_of(input, entry);
    const std::size_t copies = !samples.empty() && samples.size() % usual == 0 ? samples.size() / usual : 1;
    if (samples.size() != usual) {
      input.warn(formatted(
          "{} has {} times where most layers have {}{}", quoted_name(entry.name), samples.size(), usual,
          copies > 1 ? formatted(", so it was taken as {} layers of that name", copies) : ""));
    }
    check_layer_count(input, table.layers.size() + copies);
    for (std::size_t copy = 0; copy < copies; ++copy) {
      std::vector<double> own;
      for (std::size_t i = copy; i < samples.size(); i += copies) own.push_back(samples[i]);
      table.layers.push_back(layer_with_samples(entry.name, std::move(own)));
    }
  }
  return table;
}

bool is_profiler_json(const Input& input) {
  if (json_head(input).empty()) return false;
  // With no fixed keys, only the whole document can tell.
  const JsonDocument document(input, JsonDocument::IfInvalid::kGiveNothing);
  return !find_entries(document.root()).empty();
}

void read_profiler_json(const Input& input, const Options& options, Evidence& evidence) {
  const JsonDocument document(input);
  std::vector<NamedTimes> entries = find_entries(document.root());
  if (std::erase_if(entries, [](const NamedTimes& entry) { return names_a_total(entry.name); }) > 0)
    input.warn("a total beside the layers was left out");
  if (!look_like_times(entries))
    input.fail("", "it holds totals but no layers",
               "Save each layer's time, or measure them with `layerscope record`");
  const std::string_view head = json_head(input);
  const auto has_any_key = [&](std::string_view keys) {
    return std::ranges::any_of(split_words(keys), [&](std::string_view key) {
      return contains_nocase(head, formatted("{}\"", key));
    });
  };
  const bool has_unit = has_any_key("_ms \"ms _us (ms) (us) timeMs");
  const TableClues clues{has_any_key("\"layer \"layers layer_name layerName layer_times") &&
                             (has_unit || has_any_key("time times latency")),
                         has_unit};
  if (std::ranges::any_of(entries, [](const NamedTimes& entry) { return entry.times.is_array(); })) {
    accept_if_layers(input, table_of_lists(input, entries), clues, evidence);
    return;
  }
  Readings readings(input);
  for (const NamedTimes& entry : entries) readings.add(entry.name, samples_of(input, entry).front());
  LayerTable table = readings.table(options);
  if (table.iterations == 1) table.iterations.reset();  // each may be a mean over many
  accept_if_layers(input, std::move(table), clues, evidence);
}

}  // namespace

const Format kProfilerJson{"profiler-json", is_profiler_json, read_profiler_json};

}  // namespace layerscope
