#include "present/diff_views.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "base/strings.hpp"
#include "present/diff_view.hpp"

namespace layerscope {
namespace {

// A pull request's comment is limited to 65,536 characters, and some layer names run to thousands.
constexpr std::size_t kMarkdownNameBytes = 160;

std::string shortened_for_markdown(std::string text) {
  if (text.size() <= kMarkdownNameBytes) return text;
  const auto boundary = [&text](std::size_t at) {
    while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) --at;
    return at;
  };
  return text.substr(0, boundary(kMarkdownNameBytes / 2)) + "..." +
         text.substr(boundary(text.size() - kMarkdownNameBytes / 2));
}

// Inside a code span nothing is markup, a link or a mention. In a table, a bar still ends the cell.
std::string code_span(std::string_view name) {
  if (name.empty()) return {};
  std::string text = shortened_for_markdown(printable(name));
  // Renderers disagree on a backslash before an escaped bar, so the two are kept apart.
  text = replace_all(replace_all(text, "\\|", "\\ |"), "|", "\\|");
  std::size_t longest = 0, run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string fence(longest + 1, '`');
  const std::string pad = longest > 0 || text.ends_with('\\') ? " " : "";
  return fence + pad + text + pad + fence;
}

// For text that is mostly the product's own words, but may quote a file's.
std::string plain_markdown(std::string_view words) {
  std::string text;
  for (const char c : printable(words)) {
    if (contains("\\`*_[]<>|&~$@#!", std::string_view(&c, 1))) text += '\\';
    text += c;
  }
  return text;
}

void append_markdown_table(std::string& text, const DiffTable& table) {
  const auto append_row = [&](const auto& cell_at) {
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      if (table.columns[at].kind != Column::Kind::kBar)
        text += "| " + cell_at(at, table.columns[at].kind) + " ";
    }
    text += "|\n";
  };
  text += '\n';
  append_row([&](std::size_t at, Column::Kind) { return table.columns[at].title; });
  append_row([](std::size_t, Column::Kind kind) {
    return std::string(kind == Column::Kind::kNumber ? "---:" : "---");
  });
  for (const std::vector<Cell>& row : table.rows) {
    append_row([&](std::size_t at, Column::Kind kind) {
      const bool is_name = kind == Column::Kind::kName && row[at].ink != Ink::kDim;
      return is_name ? code_span(row[at].text) : plain_markdown(row[at].text);
    });
  }
}

}  // namespace

std::string diff_text(const Diff& diff, TerminalStyle style, std::size_t top) {
  const DiffView view = view_of_diff(diff, top);
  Terminal terminal(style);
  terminal.paragraph(view.headline, 0, view.verdict);
  terminal.paragraph(view.gate, 0, {}, diff.gate.tripped ? Ink::kRed : Ink::kGreen);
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
  std::string text = "**" + view.verdict.text + "** " + view.headline + "\n";
  if (!view.gate.empty()) text += "\n**" + view.gate + "**\n";
  append_markdown_table(text, view.runs);
  for (const DiffTable& table : view.tables) {
    const bool folded = &table != view.tables.data();
    text += folded ? "\n<details><summary>" + table.title + "</summary>\n" : "\n#### " + table.title + "\n";
    append_markdown_table(text, table);
    if (folded) text += "\n</details>\n";
  }
  for (const std::string& warning : diff.warnings) text += "\n> " + plain_markdown(warning) + "\n";
  return text;
}

}  // namespace layerscope
