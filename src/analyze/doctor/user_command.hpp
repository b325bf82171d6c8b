#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace layerscope {

// Stands for the plugin library in a suggested command, until a config names the real one.
inline constexpr std::string_view kPluginPlaceholder = "/path/to/libplugin.so";

// A user's command, to be corrected and printed. Flags have trtexec's form, --name=value.
class UserCommand {
 public:
  explicit UserCommand(std::vector<std::string> words) : words_(std::move(words)) {}

  [[nodiscard]] std::string_view program() const;  // without its folder; empty if there is none
  [[nodiscard]] bool runs(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view flag) const;
  [[nodiscard]] std::string value(std::string_view flag) const;
  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }

  void append(std::string word) { words_.push_back(std::move(word)); }
  void prepend(std::string word) { words_.insert(words_.begin(), std::move(word)); }
  // Puts `word` in the flag's place, or at the end if the flag is not there.
  void replace(std::string_view flag, std::string word);
  void remove(std::string_view flag);

  [[nodiscard]] std::string text() const;  // quoted for a shell

 private:
  std::vector<std::string> words_;
};

// A path as an operand of a suggested command, where a leading dash would make it a flag.
std::string path_operand(std::string_view path);

}  // namespace layerscope
