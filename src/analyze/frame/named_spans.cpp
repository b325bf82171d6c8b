#include "analyze/frame/named_spans.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// Decorators, PyTorch's modules and generators put these between a caller and the function that it meant.
constexpr std::string_view kWrappers =
    "decorate_context generator_context decorate_autocast wrapper wrapped inner _wrapper _fn "
    "_call_impl _wrapped_call_impl send next <lambda> <listcomp> <dictcomp> <genexpr>";

// Names that differ only in their numbers are one if there are more of them than a frame has parts.
constexpr std::size_t kMostNumberedNames = 8;

// Puts the spans in order and gives each its parent. One that crosses an earlier one's end is dropped.
void nest(std::vector<NamedSpan>& spans) {
  std::ranges::stable_sort(spans, {}, [](const NamedSpan& span) { return std::pair(span.start, -span.end); });
  std::vector<NamedSpan> kept;
  std::int32_t open = kNoId;
  for (NamedSpan span : spans) {
    while (open != kNoId && kept[open].end <= span.start) open = kept[open].parent;
    if (span.end <= span.start || (open != kNoId && span.end > kept[open].end)) continue;
    span.parent = open;
    open = static_cast<std::int32_t>(kept.size());
    kept.push_back(span);
  }
  spans = std::move(kept);
}

std::int32_t innermost_at(const std::vector<NamedSpan>& nested, Nanoseconds time) {
  auto id = static_cast<std::int32_t>(std::ranges::upper_bound(nested, time, {}, &NamedSpan::start) -
                                      nested.begin()) -
            1;
  while (id != kNoId && nested[id].end <= time) id = nested[id].parent;
  return id;
}

// "frame 12" becomes "frame", and "convert batch_num=3" becomes "convert batch_num".
std::string without_numbers(std::string_view name) {
  std::string stem;
  for (const std::string_view word : split_words(name)) {
    std::string letters(word);
    std::erase_if(letters, is_digit);
    letters.erase(letters.find_last_not_of("=:#_-,.[]()") + 1);
    if (!letters.empty()) stem += (stem.empty() ? "" : " ") + letters;
  }
  return stem;
}

void merge_numbered_names(std::vector<NamedSpan>& ranges, StringPool& strings) {
  std::unordered_map<StringId, std::string> stems;
  std::unordered_map<std::string, std::size_t> variants;
  for (const NamedSpan& range : ranges) {
    const auto [entry, is_new] = stems.try_emplace(range.name);
    if (is_new) ++variants[entry->second = without_numbers(strings[range.name])];
  }
  for (NamedSpan& range : ranges) {
    const std::string& stem = stems[range.name];
    if (variants[stem] > kMostNumberedNames)
      range.name = strings.intern(stem.empty() ? "(numbered range)" : stem);
  }
}

// Judges spans against one thread's calls of engines.
class SpanFilter {
 public:
  SpanFilter(std::span<const EngineCall> calls, std::int32_t leader, Nanoseconds longest)
      : calls_(calls), longest_(longest) {
    for (const EngineCall& call : calls) {
      if (call.engine == leader) leads_.push_back(call.start);
    }
  }

  void add_if_fit(NamedSpan span, std::vector<NamedSpan>& spans) const {
    const auto first = std::ranges::upper_bound(calls_, span.start, {}, &EngineCall::end);
    const auto after = std::ranges::lower_bound(calls_, span.end, {}, &EngineCall::start);
    const bool holds_calls = first < after;
    if (holds_calls && (first->start < span.start || std::prev(after)->end > span.end)) return;
    if (std::ranges::lower_bound(leads_, span.end) - std::ranges::lower_bound(leads_, span.start) > 1) return;
    if (holds_calls) span.engine = first->engine;
    if (span.name != 0 && span.end - span.start <= longest_) spans.push_back(span);
  }

 private:
  std::span<const EngineCall> calls_;
  std::vector<Nanoseconds> leads_;
  Nanoseconds longest_;
};

}  // namespace

std::vector<NamedSpan> find_named_spans(const LaunchTimeline& timeline, ThreadId thread,
                                        std::span<const EngineCall> calls, std::int32_t leader,
                                        Nanoseconds longest, bool with_functions) {
  Trace& trace = timeline.trace;
  const SpanFilter filter(calls, leader, longest);
  std::vector<NamedSpan> spans;
  for (const Range& range : events_of(trace.ranges, thread)) {
    const RangeNode& node = timeline.ranges[static_cast<std::int32_t>(&range - trace.ranges.data())];
    if (node.is_users) filter.add_if_fit({range.start, range.end, node.name}, spans);
  }
  merge_numbered_names(spans, trace.strings);
  nest(spans);
  if (!with_functions) return spans;

  std::vector<NamedSpan> functions;
  std::unordered_map<StringId, bool> is_wrapper;
  for (const FunctionCall& call : events_of(trace.host.functions, thread)) {
    const auto [entry, is_new] = is_wrapper.try_emplace(call.name);
    if (is_new) entry->second = is_one_of(trace.strings[call.name], kWrappers);
    // A function that opens or closes a range lies across its edge.
    if (!entry->second && innermost_at(spans, call.start) == innermost_at(spans, call.end))
      filter.add_if_fit({call.start, call.end, call.name, &call}, functions);
  }
  extend(spans, functions);
  nest(spans);
  return spans;
}

std::optional<Nanoseconds> start_of_frame(std::span<const NamedSpan> spans, std::span<const EngineCall> calls,
                                          const Turn& turn) {
  // The candidates are the outermost spans from the turn's last engine to the next turn's first.
  const Nanoseconds from =
      std::prev(std::ranges::lower_bound(calls, turn.end, {}, &EngineCall::start))->start;
  std::map<StringId, std::size_t> first_uses;
  const NamedSpan *before = nullptr, *best = nullptr;
  for (const NamedSpan& span : spans) {
    if (span.start > turn.end) break;
    if (span.parent != kNoId) continue;
    const std::size_t first_use = first_uses.try_emplace(span.name, first_uses.size()).first->second;
    const NamedSpan* const previous = std::exchange(before, &span);
    if (span.start <= from) continue;
    if (span.function == nullptr) {  // the range that the program opened first also opens each frame
      if (best == nullptr || first_use < first_uses[best->name]) best = &span;
    } else if (previous != nullptr && previous->function != nullptr &&
               (span.function->caller_line < previous->function->caller_line || span.end > turn.end)) {
      return span.start;  // the loop has gone back to an earlier line
    }
  }
  return best == nullptr ? std::nullopt : std::optional(best->start);
}

}  // namespace layerscope
