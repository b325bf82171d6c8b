#include "present/diff_views.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "base/strings.hpp"
#include "present/diff_view.hpp"
#include "present/markdown.hpp"

namespace layerscope {
namespace {

std::string verdict_of(const DiffView& view) {
  return (view.frame.empty() ? "" : "The engine: ") + view.verdict.text;
}

}  // namespace

std::string diff_text(const Diff& diff, TerminalStyle style, std::size_t top) {
  const DiffView view = view_of_diff(diff, top);
  Terminal terminal(style);
  terminal.paragraph(view.frame, 0, {"The frame", Ink::kBold});
  terminal.paragraph(view.headline, 0, {verdict_of(view), view.verdict.ink});
  terminal.paragraph(view.setup, 0, {"The set-up differs:", Ink::kYellow});
  terminal.paragraph(view.gate, 0, {}, diff.gate.tripped ? Ink::kRed : Ink::kGreen);
  terminal.paragraph(diff.quantization_advice, 0, {"Fix:", Ink::kGreen});
  terminal.blank();
  terminal.table(view.runs.columns, view.runs.rows);
  for (const DiffTable& table : view.tables) {
    terminal.heading(table.title);
    terminal.table(table.columns, table.rows);
  }
  if (!diff.warnings.empty()) terminal.blank();
  for (const std::string& warning : diff.warnings) terminal.paragraph(warning, 0, {"Note:", Ink::kYellow});
  return terminal.text();
}

std::string diff_markdown(const Diff& diff, std::size_t top) {
  const DiffView view = view_of_diff(diff, top);
  std::string text = view.frame.empty() ? "" : "**The frame** " + view.frame + "\n\n";
  text += "**" + verdict_of(view) + "** " + view.headline + "\n";
  if (!view.setup.empty()) text += "\n**The set-up differs:** " + plain_markdown(view.setup) + "\n";
  if (!view.gate.empty()) text += "\n**" + view.gate + "**\n";
  if (!diff.quantization_advice.empty())
    text += "\n**Fix:** " + plain_markdown(diff.quantization_advice) + "\n";
  text += markdown_table(view.runs.columns, view.runs.rows);
  for (const DiffTable& table : view.tables) {
    const bool folded = &table != view.tables.data();
    text += folded ? "\n<details><summary>" + table.title + "</summary>\n" : "\n#### " + table.title + "\n";
    text += markdown_table(table.columns, table.rows);
    if (folded) text += "\n</details>\n";
  }
  for (const std::string& warning : diff.warnings) text += "\n> " + plain_markdown(warning) + "\n";
  return text;
}

}  // namespace layerscope
