#include "read/doctor/pattern.hpp"

#include "base/strings.hpp"

namespace layerscope {
namespace {

struct PatternPiece {
  std::string_view name;  // of the gap before the literal, if it is kept
  std::string_view literal;
};

PatternPiece take_piece(std::string_view& pattern) {
  PatternPiece piece;
  if (consume(pattern, "{")) {
    piece.name = before(pattern, "}");
    pattern = after(pattern, "}");
  } else {
    consume(pattern, "*");
  }
  piece.literal = pattern.substr(0, pattern.find_first_of("{*"));
  pattern.remove_prefix(piece.literal.size());
  return piece;
}

std::string_view without_punctuation(std::string_view word) {
  while (!word.empty() && contains("\"'`(", word.substr(0, 1))) word.remove_prefix(1);
  while (!word.empty() && contains("\"'`).,:;!", word.substr(word.size() - 1))) word.remove_suffix(1);
  return word;
}

std::string_view leading_word(std::string_view text) { return without_punctuation(before(trim(text), " ")); }

std::string_view trailing_word(std::string_view text) {
  return without_punctuation(text.substr(text.find_last_of(" (") + 1));
}

}  // namespace

bool match_pattern(std::string_view pattern, std::string_view text, std::vector<Capture>* captures) {
  if (consume(pattern, "^")) return text == pattern;
  std::vector<Capture> found;
  for (bool first = true; !pattern.empty(); first = false) {
    const PatternPiece piece = take_piece(pattern);
    if (piece.literal.empty()) {
      if (captures != nullptr) found.push_back({piece.name, leading_word(text)});
      break;
    }
    const std::size_t at = find_nocase(text, piece.literal);
    if (at == std::string_view::npos) return false;
    if (captures != nullptr && !piece.name.empty()) {
      const std::string_view gap = text.substr(0, at);
      found.push_back({piece.name, first ? trailing_word(gap) : trim(gap)});
    }
    text.remove_prefix(at + piece.literal.size());
  }
  if (captures != nullptr) captures->insert(captures->end(), found.begin(), found.end());
  return true;
}

std::string_view longest_literal(std::string_view pattern) {
  std::string_view longest;
  consume(pattern, "^");
  while (!pattern.empty()) {
    const std::string_view literal = take_piece(pattern).literal;
    if (literal.size() > longest.size()) longest = literal;
  }
  return longest;
}

}  // namespace layerscope
