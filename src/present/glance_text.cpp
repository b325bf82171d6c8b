// The default view, on one screen: what ran, where its time goes, what to change, and every doubt.
#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "present/profile_views.hpp"
#include "present/shorten.hpp"
#include "present/text_sections.hpp"
#include "present/trial_views.hpp"

namespace layerscope {
namespace {

constexpr int kScreenWidth = 100;
constexpr std::ptrdiff_t kScreenLines = 29;  // `record` adds one
constexpr int kMostRows = 10, kFewestRows = 3;
constexpr std::size_t kMostChanges = 3, kMostStages = 8, kFewestStages = 4;
constexpr std::size_t kMostPoints = 16, kFewestPoints = 6;

// How much of each part is shown.
struct Room {
  int rows = kMostRows;
  std::size_t stages = kMostStages;
  std::size_t points = kMostPoints, changes = kMostChanges;
  bool whole_doubts = true;
  bool has_messages = true;
  std::size_t doubts = SIZE_MAX;
};

std::string_view first_sentence(std::string_view text) {
  bool is_quoted = false;
  for (std::size_t at = 0; at + 2 < text.size(); ++at) {
    // A name in quotes may hold anything.
    if (text[at] == '\'' && (is_quoted || at == 0 || text[at - 1] == ' ')) is_quoted = !is_quoted;
    if (!is_quoted && text[at] == '.' && text[at + 1] == ' ') return text.substr(0, at + 1);
  }
  return text;
}

// A sentence that is too long loses what follows its colon, which is the figures.
std::string within(std::string_view sentence, int width) {
  const std::size_t colon = sentence.rfind(": ");
  if (display_width(sentence) <= width || colon == std::string_view::npos || colon < sentence.size() / 2)
    return std::string(sentence);
  return std::string(sentence.substr(0, colon)) + '.';
}

void print_changes(Terminal& terminal, const Profile& profile, const Room& room) {
  constexpr int kIndent = 4;
  std::size_t shown = 0;
  for (const Finding& finding : profile.findings) {
    if (finding.purpose != Purpose::kAnswer || shown == room.changes) continue;
    if (shown++ == 0) terminal.heading("What to change");
    print_finding_title(terminal, finding);
    if (room.has_messages || finding.leads)
      terminal.line(within(first_sentence(finding.message), kScreenWidth - kIndent), kIndent);
    // Half a fix is of no use, so one that is too long takes a second line.
    terminal.paragraph(first_sentence(finding.fix), kIndent, {"Fix:", Ink::kGreen});
  }
}

// The files' own warnings come first, as nothing else tells of them.
std::vector<std::string> doubts_about(const Profile& profile) {
  std::vector<std::string> doubts = profile.warnings;
  for (const Finding& finding : profile.findings) {
    if (finding.purpose == Purpose::kDoubt) doubts.emplace_back(first_sentence(finding.message));
  }
  for (const Note& note : profile.notes) {
    if (note.purpose == Purpose::kDoubt) doubts.push_back(note.text);
  }
  return doubts;
}

void print_doubts_and_notes(Terminal& terminal, const Profile& profile, const Room& room) {
  const std::vector<std::string> doubts = doubts_about(profile);
  const Cell mark{"!", Ink::kYellow};
  terminal.blank();
  for (std::size_t at = 0; at < std::min(room.doubts, doubts.size()); ++at)
    room.whole_doubts ? terminal.paragraph(doubts[at], 0, mark) : terminal.line(doubts[at], 0, mark);
  if (room.doubts < doubts.size()) {
    terminal.line(formatted("And {}, which --all gives.",
                            counted(static_cast<std::int64_t>(doubts.size() - room.doubts), "more doubt")),
                  0, mark);
  }
  for (const Note& note : profile.notes) {
    if (note.purpose == Purpose::kAnswer) terminal.paragraph(note.text, 0, {"-", Ink::kDim});
  }
}

void print_way_on(Terminal& terminal, const Profile& profile, const TextView& view, const Room& room) {
  const auto changes = std::ranges::count(profile.findings, Purpose::kAnswer, &Finding::purpose) -
                       static_cast<std::ptrdiff_t>(room.changes);
  const std::string more = changes > 0 ? formatted(" ({})", counted(changes, "more finding")) : "";
  const std::string command = formatted("{} --all{}", view.command, more);
  const Cell lead{"More:", Ink::kDim};
  const bool fits =
      !view.command.empty() && display_width(command) + display_width(lead.text) < terminal.style().width;
  terminal.line(fits ? command : "add --all to `layerscope show`" + more, 0, lead, Ink::kDim);
}

// A recording's layers stay beside its prefill and decoding. A sweep takes their place, as they are of one
// point.
bool is_of_sweep(const Profile& profile, const TextView& view) {
  return profile.load && !view.is_asked_for && !(profile.load->includes_profiler && profile.trace);
}

void print_tables(Terminal& terminal, const Profile& profile, const TextView& view, const Room& room) {
  if (is_of_sweep(profile, view)) return print_load(terminal, profile.load.value(), room.points, room.rows);
  const int rows = has_counters(profile) ? (room.rows + 1) / 2 : room.rows;
  const TextView brief{.top = rows};
  if (profile.frame && (view.is_by_stage || !view.is_asked_for || profile.layers.empty()))
    print_stages(terminal, *profile.frame, view.is_asked_for ? 0 : room.stages);
  if (profile.frame && (view.is_by_stage || room.rows == 0)) return;
  if (profile.trace && !profile.trace->events && !profile.total_ms && !view.is_asked_for) {
    print_kernel_totals(terminal, *profile.trace, static_cast<std::size_t>(rows));
  } else if (view.is_asked_for || !view.main_modules) {
    print_time_table(terminal, profile, view.is_asked_for ? view : brief);
  } else {
    print_group_table(terminal, profile, *view.main_modules, brief);
  }
  print_counters(terminal, profile, view.is_asked_for ? view : brief);
}

std::string lay_out(const Profile& profile, const TextView& view, TerminalStyle style, const Room& room) {
  Terminal terminal(style);
  print_run_line(terminal, profile);
  if (profile.load) print_load_headlines(terminal, *profile.load);
  if (profile.frame) print_frame_line(terminal, *profile.frame);
  if (!is_of_sweep(profile, view)) {
    print_latency_line(terminal, profile);
    print_sum_line(terminal, profile);
    if (!profile.total_ms) terminal.line(describe_memory(profile), 0, headline_label("Memory"));
  }
  if (profile.run.energy) terminal.line(describe_energy(*profile.run.energy), 0, headline_label("Energy"));
  if (profile.trace) print_trace_headlines(terminal, profile);
  print_trial_headline(terminal, profile.trials);
  print_tables(terminal, profile, view, room);
  print_changes(terminal, profile, room);
  print_doubts_and_notes(terminal, profile, room);
  print_way_on(terminal, profile, view, room);
  return terminal.text();
}

bool give_up_for_points(Room& room) {
  if (room.rows > kFewestRows) {
    --room.rows;
  } else if (room.changes > 1) {
    --room.changes;
  } else if (room.rows > 0) {
    room.rows = 0;
  } else if (room.whole_doubts) {
    room.whole_doubts = false;
  } else if (room.points > kFewestPoints) {
    --room.points;
  } else {
    return false;
  }
  return true;
}

// False when there is nothing left to give up.
bool give_up_something(Room& room, const Profile& profile) {
  constexpr int kUsefulRows = 6;
  constexpr std::size_t kUsefulStages = 6;
  const std::size_t shown =
      std::min({room.doubts, doubts_about(profile).size(), static_cast<std::size_t>(kScreenLines)});
  // Where the engine is not what is slow, its layers give way first.
  const bool is_outside_engines = profile.frame && profile.frame->slowest().kind != StageKind::kEngine;
  const bool has_spare_stages =
      profile.frame && room.stages > (room.has_messages ? kUsefulStages : kFewestStages);
  if (room.rows > kUsefulRows || (room.rows > kFewestRows && (!room.has_messages || is_outside_engines))) {
    --room.rows;
  } else if (profile.frame && room.rows > 0 &&
             (is_outside_engines || (!room.has_messages && !has_spare_stages))) {
    room.rows = 0;
  } else if (has_spare_stages) {
    --room.stages;
  } else if (room.has_messages) {
    room.has_messages = false;
  } else if (room.whole_doubts) {
    room.whole_doubts = false;
  } else if (shown > 1) {
    room.doubts = shown - 1;
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::string glance_text(const Profile& profile, const TextView& view, TerminalStyle style) {
  // What was asked for may be of any size.
  if (view.is_asked_for) return lay_out(profile, view, style, {});
  style.width = std::min(style.width, kScreenWidth);
  const TerminalStyle screen{.width = kScreenWidth};
  Room room;
  std::string text = lay_out(profile, view, screen, room);
  while (std::ranges::count(text, '\n') > kScreenLines &&
         ((is_of_sweep(profile, view) && give_up_for_points(room)) || give_up_something(room, profile)))
    text = lay_out(profile, view, screen, room);
  return style == screen ? text : lay_out(profile, view, style, room);
}

}  // namespace layerscope
