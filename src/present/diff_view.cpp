#include "present/diff_view.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

using ColumnKind = Column::Kind;

std::string signed_ms(double ms) { return ms == 0 ? "0" : (ms > 0 ? "+" : "-") + format_ms(std::abs(ms)); }
Ink ink_of_change(double ms) { return ms > 0 ? Ink::kRed : Ink::kGreen; }
Cell change_cell(double ms) { return {signed_ms(ms), ms == 0 ? Ink::kDim : ink_of_change(ms)}; }
Cell time_cell(std::optional<double> ms) { return ms ? Cell{format_ms(*ms)} : Cell{"-", Ink::kDim}; }

std::string run_title(const Diff& diff, std::size_t run) {
  if (diff.runs.size() > 2) return formatted("run {}", run + 1);
  return run == 0 ? "before" : "after";
}

void add_run_columns(const Diff& diff, DiffTable& table) {
  for (std::size_t run = 0; run < diff.runs.size(); ++run) table.columns.push_back({run_title(diff, run)});
}

std::string from_to(double before, double after) {
  const std::string share =
      before > 0 ? formatted(", {:+.1f}%", change_between(before, after) / before * 100) : "";
  return formatted("{} to {} ms ({} ms{})", format_ms(before), format_ms(after),
                   signed_ms(change_between(before, after)), share);
}

void write_verdict(const Diff& diff, DiffView& view) {
  const DiffGate& gate = diff.gate;
  const double change = gate.after_ms - gate.before_ms;
  const bool by_latency = gate.measure != "layer_sum";
  const char* const measure = !by_latency                     ? "the layer sum"
                              : gate.measure == "gpu_latency" ? "GPU latency"
                              : gate.measure == "frame"       ? "the frame"
                                                              : "latency";
  if (gate.measure.empty()) {
    const auto changed = std::ranges::count_if(
        diff.groups, [](const DiffGroup& group) { return group.cause != Cause::kUnchanged; });
    view.verdict = {changed == 0 ? "Built alike." : "Built differently.", Ink::kBold};
    view.headline = formatted("{} of {} differ. There are no times to compare.", format_count(changed),
                              counted(std::ssize(diff.groups), "layer group"));
    return;
  }
  if (std::abs(change) <= gate.before_ms * 1e-9) {
    view.verdict = {"No change.", Ink::kBold};
  } else if (std::abs(change) <= gate.noise_ms) {
    view.verdict = {"No change beyond the spread.", Ink::kBold};
  } else {
    const double least = std::min(gate.before_ms, gate.after_ms);
    const char* const way = change > 0 ? "slower" : "faster";
    const double ratio = least > 0 ? std::max(gate.before_ms, gate.after_ms) / least : 0;
    view.verdict = {ratio >= 1.1 ? formatted("{:.2f}x {}.", ratio, way)
                    : change > 0 ? "Slower."
                                 : "Faster.",
                    ink_of_change(change)};
  }
  const std::string sum = from_to(diff.before_ms().value_or(0), diff.after_ms().value_or(0));
  view.headline = by_latency ? formatted("{} went from {}{}.", as_sentence(measure),
                                         from_to(gate.before_ms, gate.after_ms),
                                         diff.timed ? ", and the layer sum from " + sum : "")
                             : formatted("The layer sum went from {}.", sum);
  if (diff.runs.size() > 2) view.headline += " Changes are from the first run to the last.";
  if (gate.fail_above) {
    const double share = gate.before_ms > 0 ? std::abs(change) / gate.before_ms : 0;
    view.gate = formatted("Gate {}: {} {} {}; the limit is {:g}%.", gate.tripped ? "failed" : "passed",
                          measure, change < 0 ? "fell" : "rose", format_percent(share), *gate.fail_above);
    if (gate.noise_ms > 0)
      view.gate += formatted(" The change is known to within {} ms.", format_ms(gate.noise_ms));
  }
}

// The verdict is the engine's, unless there is nothing else to judge by.
std::string describe_frames(const Diff& diff) {
  const DiffRun &first = diff.runs.front(), &last = diff.runs.back();
  if (!first.frame_ms || !last.frame_ms || diff.gate.measure == "frame") return {};
  std::string text = from_to(*first.frame_ms, *last.frame_ms);
  if (first.frames_per_second && last.frames_per_second)
    text += formatted(", and from {} to {} a second", format_rate(*first.frames_per_second),
                      format_rate(*last.frames_per_second));
  return "went from " + text + ".";
}

std::string describe_setup(const Diff& diff) {
  std::vector<std::string> changes;
  changes.reserve(diff.setup.size());
  for (const SetupChange& change : diff.setup) changes.push_back(change.text);
  if (changes.empty()) return {};
  std::string text = join(changes, "; ") + '.';
  const double change = diff.gate.after_ms - diff.gate.before_ms;
  const double outside = diff.timed && diff.gate.measure != "layer_sum" ? change - diff.delta_ms() : 0;
  if (std::abs(change) > diff.gate.noise_ms && outside * change > change * change / 2)
    text += formatted(" Most of the change is not in the layers, whose sum moved by {} ms.",
                      signed_ms(diff.delta_ms()));
  return text;
}

// Columns that no run can fill are left out.
DiffTable table_of_runs(const Diff& diff) {
  DiffTable table{"", {}, std::vector<std::vector<Cell>>(diff.runs.size())};
  const auto add = [&](const Column& column, const auto& text_of) {
    std::vector<std::string> texts;
    for (std::size_t run = 0; run < diff.runs.size(); ++run) texts.push_back(text_of(diff.runs[run], run));
    if (std::ranges::all_of(texts, [](const std::string& text) { return text.empty(); })) return;
    table.columns.push_back(column);
    for (std::size_t run = 0; run < texts.size(); ++run) table.rows[run].push_back({texts[run]});
  };
  const auto count = [](std::optional<std::int64_t> number) { return number ? format_count(*number) : ""; };
  add({"", ColumnKind::kText}, [&](const DiffRun&, std::size_t run) { return run_title(diff, run); });
  add({"frame"},
      [](const DiffRun& run, std::size_t) { return run.frame_ms ? format_ms(*run.frame_ms) : ""; });
  add({"layer sum"},
      [](const DiffRun& run, std::size_t) { return run.total_ms ? format_ms(*run.total_ms) : ""; });
  add({"latency"}, [](const DiffRun& run, std::size_t) { return run.gpu_ms ? format_ms(*run.gpu_ms) : ""; });
  add({"layers", ColumnKind::kNumber, true},
      [&](const DiffRun& run, std::size_t) { return run.layer_count > 0 ? count(run.layer_count) : ""; });
  const auto differs = [&diff](const auto member) {
    return std::ranges::any_of(diff.runs,
                               [&](const DiffRun& run) { return run.*member != diff.runs[0].*member; });
  };
  if (differs(&DiffRun::batch))
    add({"batch"}, [&](const DiffRun& run, std::size_t) { return count(run.batch); });
  if (differs(&DiffRun::gpu))
    add({"GPU", ColumnKind::kName}, [](const DiffRun& run, std::size_t) { return run.gpu; });
  if (differs(&DiffRun::tensorrt))
    add({"TensorRT", ColumnKind::kName}, [](const DiffRun& run, std::size_t) { return run.tensorrt; });
  add({"files", ColumnKind::kName}, [](const DiffRun& run, std::size_t) { return run.label; });
  return table;
}

bool stands_out(const DiffGroup& group) {
  if (group.sides.size() == 2) return group.cause != Cause::kNoise && group.cause != Cause::kUnchanged;
  return std::ranges::any_of(group.sides, [&group](const DiffSide& side) {
    return std::abs(side.ms - group.sides[0].ms) > group.noise_ms;
  });
}

// The first difference is the cause; a cause with no words of its own stands as it is.
std::string cause_words(const DiffGroup& group) {
  if (group.detail.empty() || group.cause == Cause::kNoise || group.cause == Cause::kUnchanged)
    return std::string(name_of(group.cause));
  const std::string first = group.detail.substr(0, group.detail.find(';'));
  return group.cause == Cause::kFusion ? "fusion: " + first : first;
}

DiffTable table_of_untimed_groups(const std::vector<DiffGroup>& groups, std::size_t top) {
  DiffTable table{"Changes",
                  {{"cause", ColumnKind::kText}, {"what", ColumnKind::kText}, {"layer", ColumnKind::kName}},
                  {}};
  std::int64_t rest = 0;
  for (const DiffGroup& group : groups) {
    if (group.cause == Cause::kUnchanged) continue;
    if (top != 0 && table.rows.size() >= top) {
      ++rest;
    } else {
      table.rows.push_back({{std::string(name_of(group.cause))}, {group.detail}, {group.name}});
    }
  }
  if (rest > 0) table.rows.push_back({{}, {}, {"(" + counted(rest, "other group") + ")", Ink::kDim}});
  return table;
}

DiffTable table_of_groups(const Diff& diff, std::size_t top) {
  const std::vector<DiffGroup>& groups = diff.kernel_groups.empty() ? diff.groups : diff.kernel_groups;
  if (!diff.timed) return table_of_untimed_groups(groups, top);
  DiffTable table{"Largest changes (ms)", {{"change"}, {"", ColumnKind::kBar, true}}, {}};
  add_run_columns(diff, table);
  table.columns.push_back({"cause", ColumnKind::kText});
  table.columns.push_back({"layer", ColumnKind::kName});
  double largest = 0;
  for (const DiffGroup& group : groups) largest = std::max(largest, std::abs(group.delta_ms));

  std::vector<double> rest(diff.runs.size());
  std::int64_t rest_count = 0;
  for (const DiffGroup& group : groups) {
    if ((top != 0 && table.rows.size() >= top) || !stands_out(group)) {
      for (std::size_t run = 0; run < rest.size(); ++run) rest[run] += group.sides[run].ms;
      ++rest_count;
      continue;
    }
    std::vector<Cell>& row = table.rows.emplace_back();
    row.push_back(change_cell(group.delta_ms));
    row.push_back({"", ink_of_change(group.delta_ms), largest > 0 ? std::abs(group.delta_ms) / largest : 0});
    for (const DiffSide& side : group.sides)
      row.push_back(time_cell(side.layers.empty() ? std::nullopt : std::optional(side.ms)));
    row.push_back({cause_words(group)});
    row.push_back({group.name});
  }
  if (table.rows.empty() || rest_count == 0) return table;
  std::vector<Cell>& row = table.rows.emplace_back();
  row = {change_cell(change_between(rest.front(), rest.back())), {}};
  for (const double ms : rest) row.push_back(time_cell(ms));
  row.emplace_back();
  row.push_back({"(" + counted(rest_count, "other group") + ")", Ink::kDim});
  return table;
}

DiffTable table_of_causes(const Diff& diff) {
  DiffTable table{"By cause (ms)", {{"change"}, {"groups"}, {"cause", ColumnKind::kText}}, {}};
  for (const DiffCause& cause : diff.causes) {
    if (cause.cause != Cause::kUnchanged)
      table.rows.push_back({diff.timed ? change_cell(cause.delta_ms) : time_cell(std::nullopt),
                            {format_count(cause.groups)},
                            {std::string(name_of(cause.cause))}});
  }
  return table;
}

// The table is empty if none of its rows changed.
DiffTable table_of_rows(const Diff& diff, std::string title, std::string noun,
                        const std::vector<DiffRow>& rows) {
  DiffTable table{std::move(title), {{"change"}}, {}};
  add_run_columns(diff, table);
  table.columns.push_back({std::move(noun), ColumnKind::kName});
  const auto varies = [](const DiffRow& row) {
    return std::adjacent_find(row.ms.begin(), row.ms.end(), std::not_equal_to<>()) != row.ms.end();
  };
  if (std::ranges::none_of(rows, varies) || (rows.size() == 1 && rows[0].name == "(unknown)")) return table;
  for (const DiffRow& one : rows) {
    std::vector<Cell>& row = table.rows.emplace_back();
    row.push_back(change_cell(change_between(one.ms.front().value_or(0), one.ms.back().value_or(0))));
    for (const std::optional<double>& ms : one.ms) row.push_back(time_cell(ms));
    row.push_back({one.name});
  }
  return table;
}

DiffTable table_of_losses(const Diff& diff, std::size_t top) {
  DiffTable table{"Slower for being quantised (ms)",
                  {{"change"}, {"before"}, {"after"}, {"Q/DQ nodes"}, {"node", ColumnKind::kName}},
                  {}};
  for (const QuantizationChange& loss : diff.quantization_losses) {
    if (top != 0 && table.rows.size() == top) break;
    table.rows.push_back({change_cell(loss.after_ms - loss.before_ms),
                          time_cell(loss.before_ms),
                          time_cell(loss.after_ms),
                          {std::to_string(loss.qdq_nodes.size())},
                          {join(loss.nodes, ", ")}});
  }
  return table;
}

DiffTable table_of_memory(const Diff& diff) {
  DiffTable table{"Memory (live tensors are estimated)", {{"change"}}, {}};
  add_run_columns(diff, table);
  table.columns.push_back({"of", ColumnKind::kText});
  for (const DiffMemory& one : diff.memory) {
    const double change = one.bytes.back().value_or(0) - one.bytes.front().value_or(0);
    if (change == 0) continue;
    std::vector<Cell>& row = table.rows.emplace_back();
    row.push_back({formatted("{}{}", change < 0 ? "-" : "+", format_bytes(std::abs(change)))});
    for (const std::optional<double>& bytes : one.bytes) row.push_back({bytes ? format_bytes(*bytes) : "?"});
    row.push_back({one.name});
  }
  return table;
}

}  // namespace

DiffView view_of_diff(const Diff& diff, std::size_t top) {
  DiffView view;
  write_verdict(diff, view);
  view.frame = describe_frames(diff);
  view.setup = describe_setup(diff);
  view.runs = table_of_runs(diff);
  view.tables = {
      table_of_rows(diff, "By stage (ms)", "stage", diff.stages),
      table_of_groups(diff, top),
      table_of_losses(diff, top),
      table_of_rows(diff, "By module (ms)", "module", diff.modules),
      table_of_causes(diff),
      table_of_rows(diff, "By type (ms)", "type", diff.types),
      table_of_rows(diff, "By precision (ms)", "precision", diff.precisions),
      table_of_rows(diff, "Findings (potential saving in ms, estimated)", "finding", diff.findings),
      table_of_memory(diff)};
  std::erase_if(view.tables, [](const DiffTable& table) { return table.rows.empty(); });
  return view;
}

}  // namespace layerscope
