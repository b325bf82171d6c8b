#include "read/profiler/printout.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/profiler/likeness.hpp"

namespace layerscope {
namespace {

struct PrintedReading {
  std::string_view name;
  double ms = 0;
  std::string form;  // what joins name and time, and the unit
};

constexpr std::string_view kNoUnit = "(no unit)", kBareFirst = "(no unit) first";

bool is_unit_character(char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; }

// "1.2ms", "1.2 ms" or "1.2" at the end of `text`, which keeps what precedes it.
std::optional<PrintedReading> take_trailing_time(std::string_view& text) {
  std::size_t unit_start = text.size();
  while (unit_start > 0 && is_unit_character(text[unit_start - 1])) --unit_start;
  const std::string_view unit = text.substr(unit_start);
  const auto scale = unit.empty() ? std::optional(1.0) : ms_per_unit(unit);
  if (!scale) return std::nullopt;
  const std::string_view rest = trim(text.substr(0, unit_start));
  const std::size_t start = rest.find_last_of(" \t:=") + 1;
  const auto number = parse_local_number(rest.substr(start));
  if (!number || *number < 0 || *number > 1e9) return std::nullopt;
  text = trim(rest.substr(0, start));
  return PrintedReading{{}, *number * *scale, std::string(unit.empty() ? kNoUnit : "")};
}

bool consume_suffix_nocase(std::string_view& text, std::string_view suffix) {
  if (text.size() < suffix.size() || !equals_nocase(text.substr(text.size() - suffix.size()), suffix))
    return false;
  text = trim(text.substr(0, text.size() - suffix.size()));
  return true;
}

// "NAME: 1.2ms", "Layer: NAME, time: 1.2 ms", "layer NAME - 1.2 ms", or a name padded to a column.
std::optional<PrintedReading> name_then_time(std::string_view text) {
  static constexpr std::array kLinks{", time:", ", time =", " | time:", " time:", " took", " takes",
                                     " ->",     ":",        " =",       " -",     " |",    ","};
  static constexpr std::array kLabels{"layer name: ", "layername: ", "layer: ", "layer "};
  auto reading = take_trailing_time(text);
  if (!reading) return std::nullopt;
  if (names_a_total(before(text, ":")) && !starts_with_nocase(text, "layer")) return std::nullopt;
  for (const char* const link : kLinks) {
    if (!consume_suffix_nocase(text, link)) continue;
    reading->form += link;
    break;
  }
  for (const char* const label : kLabels) {
    // "layer 1 + relu" may be a name; so the bare word is a label only in a sentence.
    if ((label == kLabels.back() && !reading->form.starts_with(' ')) || !consume_nocase(text, label))
      continue;
    reading->form += label;
    break;
  }
  reading->name = trim(text);
  return reading;
}

// "Timing: 12.3us -> NAME", "1.2 ms  NAME" or "1.2 NAME".
std::optional<PrintedReading> time_then_name(std::string_view text) {
  constexpr std::size_t kLongestLead = 40;
  for (const std::string_view link : {" -> ", "s: ", "s - ", "s ", "s\t"}) {
    const std::size_t at = text.substr(0, kLongestLead).find(link);
    if (at == std::string_view::npos) continue;
    std::string_view lead = text.substr(0, at + (link.front() == 's' ? 1 : 0));
    auto reading = take_trailing_time(lead);
    if (!reading || reading->form == kNoUnit || (!lead.empty() && link != " -> ")) continue;
    reading->name = trim(text.substr(at + link.size()));
    reading->form = formatted("first{}", link);
    return reading;
  }
  const std::size_t gap = text.find_first_of(" \t");
  const std::string_view first = text.substr(0, gap);
  const auto number =
      first.find_first_of(".,") == std::string_view::npos ? std::nullopt : parse_local_number(first);
  if (gap == std::string_view::npos || !number || *number < 0 || *number > 1e9 || first.ends_with('.'))
    return std::nullopt;
  const std::string_view name = trim(text.substr(gap));
  // A row of numbers has no name.
  if (parse_local_number(name.substr(0, name.find_first_of(" \t")))) return std::nullopt;
  return PrintedReading{name, *number, std::string(kBareFirst)};
}

std::optional<double> stated_total(std::string_view text) {
  const auto reading = take_trailing_time(text);
  consume_suffix(text, ":");
  return reading && equals_nocase(trim(text), "total") ? std::optional(reading->ms) : std::nullopt;
}

// A list of only the slowest layers is often printed with the total of them all.
void compare_with_total(double total_ms, Evidence& evidence) {
  constexpr double kRounding = 1.02;
  LayerTable& table = *evidence.times;
  double sum = 0;
  for (const Layer& layer : table.layers) sum += layer.mean_ms.value_or(0);
  if (total_ms <= kRounding * sum || !std::ranges::is_sorted(table.layers, std::greater{}, &Layer::mean_ms))
    return;
  table.partial = true;
  evidence.warnings.push_back(
      formatted("its rows add up to {} of its total of {} ms, so others were left off", format_ms(sum),
                format_ms(total_ms)));
}

}  // namespace

void PrintoutScanner::take(const Line& line) {
  if (line.message.empty() || line.message.starts_with("```")) return;
  ++lines_;
  if (line.severity != 0 && line.severity != 'I') return;
  auto reading = time_then_name(line.message);
  if (!reading || reading->form == kBareFirst) {
    // A name may begin with a number.
    if (auto last = name_then_time(line.message); last && (!reading || last->form != kNoUnit)) reading = last;
  }
  if (const auto total = stated_total(line.message)) total_ms_ = total;
  if (!reading || reading->name.empty() || names_a_total(reading->name)) return;
  // Programs print all sorts of bare numbers: only a fraction after a colon or the like may be a time.
  const std::string_view last_word = line.message.substr(line.message.find_last_of(" \t:=") + 1);
  const bool fraction = last_word.find_first_of(".,") != std::string_view::npos || reading->ms == 0 ||
                        reading->form == kBareFirst;
  if (reading->form == kNoUnit || (reading->form.starts_with(kNoUnit) && !fraction)) return;
  forms_.try_emplace(reading->form, *input_).first->second.add(reading->name, reading->ms);
}

bool PrintoutScanner::finish(const Options& options, Evidence& evidence) const {
  const auto best = std::ranges::max_element(forms_, [](const auto& a, const auto& b) {
    return a.second.distinct_names() < b.second.distinct_names();
  });
  if (best == forms_.end()) return false;
  const auto& [form, readings] = *best;
  // A few stray times in a long log are no profile, and bare numbers are one only if they fill the file.
  const bool unitless = form.starts_with(kNoUnit);
  const bool fills_file = readings.size() * 2 > lines_;
  const std::size_t fewest = unitless ? 2 : (readings.size() == lines_ ? 1 : (fills_file ? 2 : 4));
  if (readings.distinct_names() < fewest || (unitless && !fills_file)) return false;
  accept_if_layers(*input_, readings.table(options), {contains(form, "layer"), !unitless}, evidence);
  if (!evidence.times) return false;
  if (unitless) evidence.warnings.emplace_back("the times have no unit, and were taken as milliseconds");
  if (total_ms_ && evidence.times->iterations == 1) compare_with_total(*total_ms_, evidence);
  std::size_t others = 0;
  for (const auto& [other_form, other] : forms_)
    others += &other == &readings || other_form.starts_with(kNoUnit) ? 0 : other.size();
  if (others > 0) {
    evidence.warnings.push_back(formatted("{} with a time in another form than the layers' {} left out",
                                          counted(static_cast<std::int64_t>(others), "line"),
                                          others == 1 ? "was" : "were"));
  }
  return true;
}

}  // namespace layerscope
