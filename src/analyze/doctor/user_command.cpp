#include "analyze/doctor/user_command.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "base/strings.hpp"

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
    quoted.push_back(before_program ? std::string(before(word, "=")) + "=" + shell_quote(after(word, "="))
                                    : shell_quote(word));
  }
  return join(quoted, " ");
}

std::string path_operand(std::string_view path) {
  return shell_quote((path.starts_with('-') ? "./" : "") + std::string(path));
}

}  // namespace layerscope
