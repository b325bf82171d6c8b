#include "present/markdown.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "base/strings.hpp"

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

}  // namespace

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

std::string plain_markdown(std::string_view words) {
  std::string text;
  for (const char c : printable(words)) {
    if (contains("\\`*_[]<>|&~$@#!", std::string_view(&c, 1))) text += '\\';
    text += c;
  }
  return text;
}

std::string markdown_table(const std::vector<Column>& columns, const std::vector<std::vector<Cell>>& rows) {
  std::vector<std::size_t> shown;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const auto fills = [&](const std::vector<Cell>& row) { return at < row.size() && !row[at].text.empty(); };
    if (columns[at].kind != Column::Kind::kBar && (!columns[at].optional || std::ranges::any_of(rows, fills)))
      shown.push_back(at);
  }
  std::string text;
  const auto append_row = [&](const auto& cell_at) {
    for (const std::size_t at : shown) text += "| " + cell_at(at, columns[at].kind) + " ";
    text += "|\n";
  };
  text += '\n';
  append_row([&](std::size_t at, Column::Kind) { return plain_markdown(columns[at].title); });
  append_row([](std::size_t, Column::Kind kind) {
    return std::string(kind == Column::Kind::kNumber ? "---:" : "---");
  });
  for (const std::vector<Cell>& row : rows) {
    append_row([&](std::size_t at, Column::Kind kind) {
      if (at >= row.size()) return std::string();
      const Cell& cell = row[at];
      if (kind != Column::Kind::kName) return plain_markdown(cell.text);
      return cell.ink == Ink::kDim ? plain_markdown(shortened_for_markdown(cell.text)) : code_span(cell.text);
    });
  }
  return text;
}

}  // namespace layerscope
