#include "analyze/doctor/user_command.hpp"

#include <algorithm>
#include <utility>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/diagnosis.hpp"

namespace layerscope {
namespace {

auto is_flag(std::string_view flag) {
  return [flag](const std::string& word) { return before(word, "=") == flag; };
}

bool is_assignment(std::string_view word) {
  const std::string_view name = before(word, "=");
  const auto allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  return !name.empty() && name.size() < word.size() && std::ranges::all_of(name, allowed);
}

// The length of the variable at the start, or 0. Nothing else that a log holds may ever run.
std::size_t variable_length(std::string_view text) {
  if (text.starts_with("~/")) return 1;
  if (text.starts_with("$(pwd)")) return 6;
  const bool braced = text.starts_with("${");
  std::size_t end = braced ? 2 : 1;
  const std::size_t start = end;
  while (end < text.size() && (is_letter(text[end]) || is_digit(text[end]) || text[end] == '_')) ++end;
  if (!text.starts_with('$') || end == start) return 0;
  return !braced ? end : text.substr(end).starts_with('}') ? end + 1 : 0;
}

// Quotes all but the variables that were expanded when the word was typed.
std::string quote_typed(std::string_view word) {
  std::string quoted, literal;
  const std::vector<std::string_view> parts = split(word, {&kExpands, 1});
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::size_t length = i == 0 ? 0 : variable_length(parts[i]);
    if (length > 0) {
      quoted += literal.empty() ? "" : shell_quote(std::exchange(literal, ""));
      quoted += formatted("\"{}\"", parts[i].starts_with('~') ? "$HOME" : parts[i].substr(0, length));
    }
    literal += parts[i].substr(length);
  }
  return quoted + (literal.empty() && !quoted.empty() ? "" : shell_quote(literal));
}

}  // namespace

std::string_view UserCommand::program() const {
  const auto first = std::ranges::find_if(
      words_, [](const std::string& word) { return word != "sudo" && !is_assignment(word); });
  return first == words_.end() ? std::string_view()
                               : std::string_view(*first).substr(first->find_last_of("/\\") + 1);
}

bool UserCommand::runs(std::string_view name) const { return program().starts_with(name); }

bool UserCommand::has(std::string_view flag) const { return std::ranges::any_of(words_, is_flag(flag)); }

std::string UserCommand::value(std::string_view flag) const {
  const auto found = std::ranges::find_if(words_, is_flag(flag));
  return found == words_.end() ? "" : std::string(after(*found, "="));
}

void UserCommand::replace(std::string_view flag, std::string word) {
  const auto found = std::ranges::find_if(words_, is_flag(flag));
  (found == words_.end() ? words_.emplace_back() : *found) = std::move(word);
}

void UserCommand::remove(std::string_view flag) { std::erase_if(words_, is_flag(flag)); }

std::string UserCommand::text() const {
  std::vector<std::string> quoted;
  bool before_program = true;
  for (const std::string& word : words_) {
    before_program = before_program && is_assignment(word);
    // A quoted name would no longer set a variable.
    quoted.push_back(before_program ? std::string(before(word, "=")) + "=" + quote_typed(after(word, "="))
                                    : quote_typed(word));
  }
  return join(quoted, " ");
}

std::string path_operand(std::string_view path) {
  return quote_typed((path.starts_with('-') ? "./" : "") + std::string(path));
}

}  // namespace layerscope
