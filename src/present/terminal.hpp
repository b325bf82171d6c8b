#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace layerscope {

struct TerminalStyle {
  int width = 120;  // where no terminal tells
  bool colour = false;
  bool unicode = false;
  bool markdown = false;  // which is never wrapped or cut

  bool operator==(const TerminalStyle&) const = default;
  // Plain when piped or under NO_COLOR. COLUMNS sets the width.
  static TerminalStyle of_descriptor(int descriptor);
};

enum class Ink : std::uint8_t { kPlain, kBold, kDim, kRed, kYellow, kGreen, kBlue, kMagenta };

struct Cell {
  std::string text{};
  Ink ink = Ink::kPlain;
  double bar = 0;  // in a bar column: the length, 0 to 1
};

struct Column {
  enum class Kind : std::uint8_t {
    kNumber,  // right-aligned
    kText,
    kName,  // shortened to fit, in such a way that different names stay different
    kBar,
  };
  std::string title{};
  Kind kind = Kind::kNumber;
  bool optional = false;  // dropped on a narrow terminal
};

// Builds text fitted to the width. Every string is made printable here, so callers pass names as they are.
class Terminal {
 public:
  explicit Terminal(TerminalStyle style) : style_(style) {}

  void heading(std::string_view text);  // after a blank line
  void blank();
  // `lead` in its ink, then `text` wrapped with a hanging indent. An empty text is skipped.
  void paragraph(std::string_view text, int indent = 0, const Cell& lead = {}, Ink ink = Ink::kPlain);
  // Like `paragraph`, but cuts the text to one line.
  void line(std::string_view text, int indent = 0, const Cell& lead = {}, Ink ink = Ink::kPlain);
  void verbatim(std::string_view text, int indent, Ink ink = Ink::kPlain);  // unwrapped, so it can be copied
  void table(const std::vector<Column>& columns, const std::vector<std::vector<Cell>>& rows);

  [[nodiscard]] const TerminalStyle& style() const { return style_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] std::string inked(std::string_view text, Ink ink) const;

  TerminalStyle style_;
  std::string text_;
};

}  // namespace layerscope
