#include "present/trial_views.hpp"

#include <algorithm>
#include <cmath>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

std::string figure_or_blank(std::optional<double> value) { return value ? formatted("{:.3g}", *value) : ""; }
std::string ms_or_blank(std::optional<double> ms) { return ms ? format_ms(*ms) : ""; }

void print_output_errors(Terminal& terminal, const std::vector<OutputError>& outputs) {
  std::vector<std::vector<Cell>> rows;
  for (const OutputError& output : outputs) {
    const bool passed = output.passed();
    rows.push_back({{figure_or_blank(output.max_abs)},
                    {figure_or_blank(output.error)},
                    {output.is_scored ? "metric" : figure_or_blank(output.tolerance.error)},
                    {output.cosine ? formatted("{:.6f}", *output.cosine) : ""},
                    {format_count(output.nonfinite)},
                    {passed              ? (output.is_scored ? "" : "passed")
                     : output.same_shape ? "failed"
                                         : "another shape",
                     passed ? Ink::kGreen : Ink::kRed},
                    {output.name}});
  }
  terminal.table({{"Max abs"},
                  {"Error"},
                  {"Limit"},
                  {"Cosine"},
                  {"NaN, Inf"},
                  {"Verdict", Column::Kind::kText},
                  {"Output", Column::Kind::kName}},
                 rows);
}

std::string explain_fault(const Suspect& culprit) {
  if (culprit.cause == FaultCause::kOverflow)
    return formatted("overflows: it reaches {:.3g}, and FP16 ends at 65,504.", culprit.value);
  if (culprit.cause == FaultCause::kUnderflow)
    return formatted("underflows: it stays below {:.3g}, and FP16 loses digits below 6.1e-05.",
                     culprit.value);
  return formatted("accumulates error: its output is {} further off than its inputs.",
                   format_percent(culprit.value));
}

std::string describe_culprit(const Suspect& culprit) {
  return formatted("{} {}", quoted_name(culprit.node), explain_fault(culprit));
}

void print_repair(Terminal& terminal, const Repair& repair) {
  for (const Suspect& culprit : repair.culprits)
    terminal.paragraph(describe_culprit(culprit), 2, {"-", Ink::kRed});
  const std::vector<std::string> nodes = repair.keep_fp32();
  terminal.paragraph(formatted("Keep {} in FP32: {}. A rebuild with that passes{}.{}",
                               counted(std::ssize(nodes), "node"), join(nodes, ", "),
                               repair.cost_ms ? formatted(", and takes {} ms {} (measured)",
                                                          format_ms(std::abs(*repair.cost_ms)),
                                                          *repair.cost_ms < 0 ? "less" : "more")
                                              : "",
                               repair.smallest ? "" : " Fewer may do: the limit of builds was reached."),
                     2, {"Fix:", Ink::kGreen});
  if (repair.metric) terminal.paragraph(repair.metric->in_words() + ".", 7);
}

std::string describe_check(const Accuracy& accuracy) {
  constexpr std::array kReferences{"FP32 with TF32 off", "your saved outputs", "the baseline"};
  if (accuracy.metric) {
    return formatted(
        "against {}{}", kReferences.at(static_cast<std::size_t>(accuracy.reference)),
        accuracy.metric->figures || accuracy.outputs_pass() ? ". " + accuracy.metric->in_words() : "");
  }
  return formatted(
      "against {}, on {}{}, with a tolerance of {:.3g}{}",
      kReferences.at(static_cast<std::size_t>(accuracy.reference)),
      accuracy.random_inputs ? "random inputs" : "your inputs",
      accuracy.samples ? formatted(" ({})", counted(*accuracy.samples, "inference")) : "",
      accuracy.tolerance.error,
      accuracy.tolerance.cosine ? formatted(" and a cosine of at least {}", *accuracy.tolerance.cosine) : "");
}

void print_verdict(Terminal& terminal, const Accuracy& accuracy, int indent) {
  terminal.paragraph(
      formatted("{} {}. {}.", accuracy.precision.empty() ? "The engine" : to_upper(accuracy.precision),
                describe_check(accuracy), counted(accuracy.builds, "build")),
      indent,
      accuracy.passed()         ? Cell{"Passed:", Ink::kGreen}
      : accuracy.is_undecided() ? Cell{"Cannot tell:", Ink::kYellow}
                                : Cell{"Failed:", Ink::kRed});
}

void print_accuracy(Terminal& terminal, const Accuracy& accuracy) {
  terminal.heading("Accuracy");
  print_verdict(terminal, accuracy, 2);
  print_output_errors(terminal, accuracy.outputs);
  if (accuracy.metric && !accuracy.metric->reading.empty()) {
    terminal.paragraph(formatted("The metric read {} as {}.", join(accuracy.metric->outputs, ", "),
                                 accuracy.metric->reading),
                       2);
  }
  if (accuracy.repair) print_repair(terminal, *accuracy.repair);
  for (const std::string& note : accuracy.notes) terminal.paragraph(note, 2, {"!", Ink::kYellow});
}

std::string error_or_drop(const Accuracy& accuracy) {
  if (!accuracy.metric) return figure_or_blank(accuracy.error());
  return accuracy.metric->figures ? formatted("{:.2f}%", accuracy.metric->figures->drop) : "";
}

std::vector<Cell> trial_row(const Trial& trial, std::ptrdiff_t id) {
  using enum Trial::Verdict;
  const bool has_nan = trial.accuracy && trial.accuracy->nonfinite() > 0;
  const Ink ink = trial.verdict == kKept                                     ? Ink::kGreen
                  : trial.verdict == kInaccurate || trial.verdict == kFailed ? Ink::kRed
                                                                             : Ink::kDim;
  const std::optional<GainRange>& range = trial.predicted_range;
  return {
      {std::to_string(id)},
      {trial.parent ? std::to_string(*trial.parent) : ""},
      {trial.change + (trial.changes_feeding ? " *" : "")},
      {range ? formatted("{} to {}", format_ms(range->least_ms), format_ms(range->most_ms))
             : ms_or_blank(trial.predicted_ms)},
      {trial.gain_ms ? formatted("{} +/- {}", format_ms(*trial.gain_ms), ms_or_blank(trial.margin_ms)) : ""},
      {ms_or_blank(trial.gpu_ms)},
      {has_nan          ? "NaN, Inf"
       : trial.accuracy ? error_or_drop(*trial.accuracy)
                        : ""},
      {std::string(name_of(trial.verdict)), ink}};
}

void print_batches(Terminal& terminal, const std::vector<BatchPoint>& batches) {
  std::vector<std::vector<Cell>> rows;
  for (const BatchPoint& point : batches) {
    rows.push_back({{std::to_string(point.batch)},
                    {ms_or_blank(point.gpu_ms)},
                    {point.items_per_s ? format_rate(*point.items_per_s) : ""},
                    {ms_or_blank(point.p99_ms)},
                    {point.note}});
  }
  const bool is_derived =
      std::ranges::any_of(batches, [](const BatchPoint& one) { return one.gpu_ms && !one.p99_ms; });
  terminal.heading(is_derived ? "Batch sizes (latency measured, throughput derived)"
                              : "Batch sizes (measured on one stream, with copies)");
  terminal.table({{"Batch"}, {"GPU ms"}, {"Items/s"}, {"p99 ms"}, {"", Column::Kind::kName}}, rows);
}

void print_best(Terminal& terminal, const Tuning& tuning, int indent) {
  const Trial& best = tuning.trials[static_cast<std::size_t>(*tuning.best)];
  std::string text = formatted("trial {}, {} ms on the GPU", *tuning.best, ms_or_blank(best.gpu_ms));
  if (tuning.speedup) text += formatted(", {:.2f} times as fast as the baseline", *tuning.speedup);
  if (tuning.speedup && tuning.trials.front().verdict == Trial::Verdict::kInaccurate)
    text += ", which was inaccurate";
  if (best.quantization) {
    const std::vector<NodeChoice>& nodes = best.quantization->nodes;
    text += formatted(", with {} of {} in {}", std::ranges::count_if(nodes, &NodeChoice::is_quantized),
                      counted(std::ssize(nodes), "node"), to_upper(best.quantization->type));
  }
  if (best.accuracy) text += formatted(". It was checked {}", describe_check(*best.accuracy));
  terminal.paragraph(text + ".", indent, {"Best:", Ink::kGreen}, Ink::kBold);
  if (tuning.is_checked) return;
  terminal.paragraph(
      "nothing shows that its outputs are right, and no lower precision was tried. Give --inputs, or "
      "--random-inputs LOW:HIGH.",
      indent, {"Not checked:", Ink::kYellow});
}

void print_outcome(Terminal& terminal, const Tuning& tuning, int indent) {
  if (tuning.best) {
    print_best(terminal, tuning, indent);
  } else if (!tuning.is_plan()) {
    terminal.paragraph("no engine passed the check of its outputs.", indent, {"Failed:", Ink::kRed});
  }
}

void print_tuning(Terminal& terminal, const Tuning& tuning) {
  const bool is_plan = tuning.is_plan();
  const std::optional<Accuracy>& first_check = tuning.trials.front().accuracy;
  terminal.heading(is_plan
                       ? "Planned trials, in order (predictions are estimated)"
                       : "Trials (predictions are estimated; gains are measured in turns with the parent)");
  std::vector<std::vector<Cell>> rows;
  for (const Trial& trial : tuning.trials) rows.push_back(trial_row(trial, &trial - tuning.trials.data()));
  terminal.table({{"Id"},
                  {"Parent"},
                  {"Change", Column::Kind::kText},
                  {"Predicted ms"},
                  {"Gain ms"},
                  {"GPU ms"},
                  {first_check && first_check->metric ? "Drop" : "Error"},
                  {"Verdict", Column::Kind::kText}},
                 rows);
  terminal.blank();
  for (const Trial& trial : tuning.trials) {
    const Cell id{formatted("{}:", &trial - tuning.trials.data()), Ink::kDim};
    // A search has many trials, and their rows say why each was refused.
    if (trial.chooses_nodes() && trial.accuracy && trial.accuracy->metric && trial.accuracy->outputs_pass()) {
      terminal.paragraph(
          formatted("{}. It leaves out {}.", trial.description, trial.quantization->in_words()), 2, id);
    } else if (trial.parent || !trial.note.empty()) {
      terminal.paragraph(trial.description + (trial.note.empty() ? "." : formatted(". {}.", trial.note)), 2,
                         id);
    }
    if (trial.accuracy && trial.accuracy->repair) print_repair(terminal, *trial.accuracy->repair);
  }
  if (std::ranges::any_of(tuning.trials, &Trial::changes_feeding))
    terminal.paragraph("This changes how your program must feed the engine or read it.", 2,
                       {"*", Ink::kYellow});
  print_front(terminal, tuning);
  terminal.blank();
  print_outcome(terminal, tuning, 2);
  std::vector<std::string> warnings;
  for (const Trial& trial : tuning.trials) {
    if (trial.seconds == 0 || &trial - tuning.trials.data() == tuning.best) extend(warnings, trial.warnings);
  }
  sort_unique(warnings);
  for (const std::string& warning : warnings) terminal.paragraph(warning, 2, {"!", Ink::kYellow});
  if (!is_plan && std::ranges::count(tuning.trials, Trial::Verdict::kPlanned, &Trial::verdict) > 0)
    terminal.paragraph("Trials are left. The same command goes on with them.", 2, {"!", Ink::kYellow});
  if (!tuning.batches.empty()) print_batches(terminal, tuning.batches);
}

}  // namespace

void print_trial_headline(Terminal& terminal, const TrialRecord& record) {
  if (record.tuning) {
    print_outcome(terminal, *record.tuning, 0);
  } else if (record.accuracy) {
    print_verdict(terminal, *record.accuracy, 0);
    if (const std::optional<Repair>& repair = record.accuracy->repair) {
      if (!repair->culprits.empty())
        terminal.line(describe_culprit(repair->culprits.front()), 0, {"Cause:", Ink::kRed});
      terminal.line(
          formatted("Keep in FP32: {}. A rebuild with that passes.", join(repair->keep_fp32(), ", ")), 0,
          {"Fix:", Ink::kGreen});
    }
  }
}

void print_trial_record(Terminal& terminal, const TrialRecord& record) {
  if (record.tuning) print_tuning(terminal, *record.tuning);
  if (record.accuracy && !record.tuning) print_accuracy(terminal, *record.accuracy);
  if (!record.reproduction) return;
  terminal.heading("To build it again, in its folder (reproduce.py does the same in Python)");
  terminal.verbatim(record.reproduction->trtexec, 2);
  terminal.verbatim(record.reproduction->layerscope, 2);
}

}  // namespace layerscope
