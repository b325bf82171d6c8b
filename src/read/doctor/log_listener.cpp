#include "read/doctor/log_listener.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/lists.hpp"
#include "base/strings.hpp"
#include "read/doctor/pattern.hpp"
#include "read/doctor/run_marks.hpp"
#include "read/secrets.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kRunsKept = 64;
constexpr std::size_t kLinesKept = 4;
constexpr std::size_t kValuesKept = 64;
constexpr std::int64_t kLinesMined = 2'000;  // per topic; later ones are only counted
constexpr std::size_t kMessageBytes = 8'192;
constexpr std::size_t kQuotedBytes = 600;
constexpr std::int64_t kNodeLines = 2'000;
constexpr std::int64_t kLinesAfterNode = 3;

// These fragments mark command lines, and errors that no known sign matches.
constexpr std::array<std::string_view, 16> kOtherFragments = {
    "&&&& ", "trtexec", "| Command: ", "polygraphy ", "deepstream-app ", "tritonserver ", "$ python",
    "error", "[E] ",    "[F] ",        "[!] ",        "failed",          "failure",       "exception:",
    "fatal", "[err]"};

std::vector<const Sign*> signs_in(std::string_view text) {
  const auto signs = known_signs();
  std::vector<const Sign*> found;
  for (const std::size_t index : interesting_lines().find_all(text)) {
    if (index < signs.size() && match_pattern(signs[index].pattern, text)) found.push_back(&signs[index]);
  }
  return found;
}

bool is_harmless(std::string_view text) {
  const auto patterns = harmless_patterns();
  return std::ranges::any_of(patterns,
                             [text](std::string_view pattern) { return match_pattern(pattern, text); });
}

// Takes at most `size` bytes, from the start or else from around the first fragment.
std::string_view window_of(std::string_view text, std::size_t size) {
  if (text.size() <= size) return text;
  const std::size_t at = interesting_lines().find(text);
  if (at == std::string_view::npos || at < size / 2) return text.substr(0, size);
  return text.substr(at - size / 2, size);
}

std::string quotation(std::string_view safe_text) {
  if (safe_text.size() <= kQuotedBytes) return std::string(safe_text);
  const std::string_view window = window_of(safe_text, kQuotedBytes);
  const bool to_the_end = window.data() + window.size() == safe_text.data() + safe_text.size();
  return (window.data() == safe_text.data() ? "" : "...") + std::string(window) + (to_the_end ? "" : "...");
}

void add_value(Details& details, std::string_view name, std::string_view value) {
  if (value.empty() || value.size() > kQuotedBytes) return;
  std::vector<std::string>& values = details[std::string(name)];
  if (values.size() < kValuesKept && !is_among(values, value)) {
    values.emplace_back(value);
  }
}

void mine_details(std::string_view topic, std::string_view safe_text, Details& details) {
  std::vector<Capture> captures;
  for (const DetailPattern& row : detail_patterns()) {
    if (row.topic.empty() || row.topic == topic) match_pattern(row.pattern, safe_text, &captures);
  }
  for (auto capture = captures.begin(); capture != captures.end(); ++capture) {
    const auto same_name = [&capture](const Capture& other) { return other.name == capture->name; };
    if (std::none_of(captures.begin(), capture, same_name)) add_value(details, capture->name, capture->value);
  }
}

TopicMessages& messages_of(LogRun& run, std::string_view topic, Weight weight) {
  for (TopicMessages& messages : run.topics) {
    if (messages.topic == topic && messages.weight == weight) return messages;
  }
  return run.topics.emplace_back(TopicMessages{topic, weight});
}

void absorb_run(LogRun& into, const LogRun& from) {
  for (const TopicMessages& messages : from.topics) {
    TopicMessages& kept = messages_of(into, messages.topic, messages.weight);
    if (kept.count == 0) {
      kept = messages;
    } else {
      kept.count += messages.count;
    }
  }
}

}  // namespace

const FragmentFinder& interesting_lines() {
  static const FragmentFinder finder = [] {
    std::vector<std::string_view> fragments;
    for (const Sign& sign : known_signs()) fragments.push_back(longest_literal(sign.pattern));
    extend(fragments, kOtherFragments);
    return FragmentFinder(std::move(fragments));
  }();
  return finder;
}

void LogListener::hear(const Line& line) {
  Line shortened = line;
  shortened.text = window_of(trim(line.text), kMessageBytes);
  const Message message{line.number, shortened.text, level_of(shortened)};
  wants_next_line_ = false;
  if (message.level == Level::kUnmarked || contains(message.text, "&&&& ") ||
      contains(message.text, "| Command: ")) {
    if (follow_run(message.text)) return;
  }
  const std::vector<const Sign*> signs = signs_in(message.text);
  follow_node(message);
  if (message.level == Level::kUnmarked && line.number == previous_.number + 1)
    hear_continuation(message, signs);
  weigh(message, signs);

  wants_next_line_ = message.level == Level::kError || line.number < node_.heard_until;
  previous_text_ = message.text;
  previous_ = {line.number, {}, message.level};
  previous_signs_ = signs;
}

LogScan LogListener::finish() {
  std::erase_if(scan_.runs, [](const LogRun& run) { return run.topics.empty() && run.command.empty(); });
  return std::move(scan_);
}

bool LogListener::follow_run(std::string_view text) {
  std::optional<RunMark> mark = run_mark(text);
  if (!mark) return false;
  const bool starts = mark->kind == RunMark::Kind::kTyped || mark->kind == RunMark::Kind::kStarted;
  if (starts) start_run();
  LogRun& run = scan_.runs.back();
  if (starts || run.command.empty()) run.command = std::move(mark->command);
  run.was_announced = run.was_announced || mark->kind == RunMark::Kind::kStarted;
  if (!mark->tensorrt.empty()) run.tensorrt = mark->tensorrt;
  if (!starts) {
    run.outcome = mark->kind == RunMark::Kind::kPassed ? LogRun::Outcome::kPassed : LogRun::Outcome::kFailed;
    start_run();
  }
  return true;
}

void LogListener::start_run() {
  std::vector<LogRun>& runs = scan_.runs;
  node_ = {};
  if (runs.back().topics.empty() && runs.back().outcome == LogRun::Outcome::kUnknown) runs.pop_back();
  if (runs.size() > kRunsKept) {
    // The first runs and the last stay apart. Those between are added to an earlier one that ended alike.
    const auto middle = runs.end() - 2;
    const auto alike = std::find_if(runs.begin(), middle,
                                    [middle](const LogRun& run) { return run.outcome == middle->outcome; });
    if (alike != middle) {
      absorb_run(*alike, *middle);
      runs.erase(middle);
    }
  }
  runs.emplace_back();
}

void LogListener::follow_node(const Message& message) {
  if (contains_nocase(message.text, "While parsing node number")) {
    const std::string safe = without_secrets(message.text);
    node_ = {{message.number, quotation(safe)}, {}, message.number + kLinesAfterNode};
    mine_details(topic::kParsing, safe, node_.details);
  } else if (message.number > node_.heard_until) {
    return;
  } else if (contains(message.text, "--- Begin node")) {
    node_.printing = true;
    node_.heard_until = message.number + kNodeLines;
  } else if (contains(message.text, "--- End node")) {
    node_.printing = false;
    node_.heard_until = message.number + kLinesAfterNode;
  } else if (node_.printing && !node_.details.contains("node")) {
    // The node's name comes before its type, and the names of its attributes after.
    if (contains(message.text, "op_type:")) node_.details["node"];
    if (contains(message.text, "name:")) {
      add_value(node_.details, "node",
                trim(replace_all(without_secrets(after(message.text, "name:")), "\"", "")));
    }
  }
}

// Mail, issue trackers and some loggers break a long message between words.
void LogListener::hear_continuation(const Message& message, const std::vector<const Sign*>& own_signs) {
  if (previous_text_.empty() || message.text.empty()) return;
  const std::string joined = previous_text_ + " " + std::string(message.text);
  std::vector<const Sign*> signs = signs_in(joined);
  std::erase_if(signs, [&](const Sign* sign) {
    // A gap in a pattern could bridge two messages that have nothing to do with each other.
    const bool bridged = contains(sign->pattern, "*") && previous_.level != Level::kError;
    const auto alike = [sign](const Sign* other) { return other->topic == sign->topic; };
    return bridged || std::ranges::any_of(own_signs, alike) || std::ranges::any_of(previous_signs_, alike);
  });
  if (!signs.empty()) weigh({previous_.number, joined, previous_.level}, signs);
}

void LogListener::weigh(const Message& message, const std::vector<const Sign*>& signs) {
  if (signs.empty() && message.level != Level::kError) return;
  const auto is_fatal = [](const Sign* sign) { return sign->weight <= Weight::kFatal; };
  const bool alarming = message.level == Level::kError || std::ranges::any_of(signs, is_fatal);
  const bool harmless = alarming && (message.level == Level::kVerbose || is_harmless(message.text));
  const bool mild = message.level != Level::kError && message.level != Level::kUnmarked;

  std::vector<std::pair<std::string_view, Weight>> heard;
  for (const Sign* sign : signs) {
    if (is_fatal(sign) && harmless) continue;
    if (sign->topic == topic::kConsequence && (mild || harmless)) continue;
    const Weight weight =
        sign->weight == Weight::kFatal && mild ? Weight::kSuspect : std::max(sign->weight, Weight::kFatal);
    heard.emplace_back(sign->topic, weight);
  }
  // Each topic counts once a line, at its greatest weight.
  std::ranges::sort(heard);
  for (std::size_t index = 0; index < heard.size(); ++index) {
    if (index == 0 || heard[index].first != heard[index - 1].first) {
      record(message, heard[index].first, heard[index].second);
    }
  }
  const bool only_parsing = heard.size() == 1 && heard[0].first == topic::kParsing;
  const bool node_text = node_.printing && message.number <= node_.heard_until;
  if ((heard.empty() || only_parsing) && message.level == Level::kError && !harmless && !node_text) {
    record(message, topic::kUnknownError, Weight::kFatal);
  }
}

void LogListener::record(const Message& message, std::string_view topic, Weight weight) {
  TopicMessages& messages = messages_of(scan_.runs.back(), topic, weight);
  if (messages.count++ == 0) messages.first_line = message.number;
  messages.last_line = message.number;
  if (messages.count > kLinesMined) return;

  const std::string safe = without_secrets(message.text);
  mine_details(topic, safe, messages.details);
  const auto keep = [&messages](LogLine line) {
    // A repeat differs only in its time stamp, which is at the start.
    const std::string_view ending = std::string_view(line.text).substr(line.text.size() / 4);
    const auto repeats = [ending](const LogLine& kept) { return kept.text.ends_with(ending); };
    if (messages.lines.size() < kLinesKept && std::ranges::none_of(messages.lines, repeats)) {
      messages.lines.push_back(std::move(line));
    }
  };
  if (weight == Weight::kFatal && message.number <= node_.heard_until && message.number > node_.line.number) {
    keep(node_.line);
    for (const auto& [name, values] : node_.details) {
      for (const std::string& value : values) add_value(messages.details, name, value);
    }
  }
  keep({message.number, quotation(safe)});
}

}  // namespace layerscope
