// All that is known of a profile, as text.
#include "present/profile_views.hpp"

#include "base/format.hpp"
#include "present/text_sections.hpp"
#include "present/trial_views.hpp"

namespace layerscope {
namespace {

void print_resource_lines(Terminal& terminal, const Profile& profile) {
  const std::string memory = describe_memory(profile);
  terminal.paragraph(memory, 0, headline_label("Memory"));
  if (profile.memory.live)
    terminal.paragraph(describe_live_memory(*profile.memory.live), 0,
                       headline_label(memory.empty() ? "Memory" : ""), Ink::kDim);
  if (profile.run.energy)
    terminal.paragraph(describe_energy(*profile.run.energy), 0, headline_label("Energy"));
}

}  // namespace

void print_warnings(Terminal& terminal, const std::vector<std::string>& warnings) {
  if (!warnings.empty()) terminal.heading("About the input");
  for (const std::string& warning : warnings) terminal.paragraph(warning, 2, {"!", Ink::kYellow});
}

std::string profile_text(const Profile& profile, const TextView& view, TerminalStyle style) {
  constexpr std::size_t kMostEvidence = 2;
  Terminal terminal(style);
  print_run_line(terminal, profile);
  if (profile.load) print_load_headlines(terminal, *profile.load);
  if (profile.frame) print_frame_line(terminal, *profile.frame);
  print_latency_in_full(terminal, profile);
  print_sum_line(terminal, profile);
  print_resource_lines(terminal, profile);
  if (profile.load) print_load(terminal, *profile.load, 0, SIZE_MAX);
  if (profile.frame) print_stages(terminal, *profile.frame, 0);
  if (view.main_modules) print_group_table(terminal, profile, *view.main_modules, view);
  const bool has_stages_already = view.is_by_stage && profile.frame;
  if (!has_stages_already && (!view.main_modules || !profile.model_only))
    print_time_table(terminal, profile, view);
  print_counters(terminal, profile, view);
  if (!profile.findings.empty()) terminal.heading("Findings");
  print_findings(terminal, profile.findings, kMostEvidence);
  if (profile.trace) print_trace(terminal, profile);
  if (profile.memory.live && view.top == 0) print_live_tensors(terminal, profile, *profile.memory.live);
  if (profile.model_join) print_model(terminal, profile);
  print_trial_record(terminal, profile.trials);
  if (!profile.notes.empty()) terminal.heading("Good to know");
  for (const Note& note : profile.notes) terminal.paragraph(note.text, 2, {"-", Ink::kDim});
  print_warnings(terminal, profile.warnings);
  return terminal.text();
}

}  // namespace layerscope
