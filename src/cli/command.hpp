#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Commands are described as data, which serves parsing, help and shell completion alike.
namespace layerscope {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFound = 1;  // a gate tripped, or an error was diagnosed
inline constexpr int kExitBadInput = 2;

struct Flag {
  enum class Takes : std::uint8_t {
    kNothing,
    kOne,
    kOneEachTime,  // --plugins a.so --plugins b.so
    kSeveral,      // --before a.json b.json
  };
  std::string name{};  // "--output"
  Takes takes = Takes::kNothing;
  std::string value_name{};  // FILE, FOLDER, PATH and LIB complete as paths
  std::string help{};
  std::vector<std::string> choices{};
  std::string short_name{};  // "-o"
  bool required = false;
};

// What was typed. Flags are looked up by their long name; a bad value throws with the flag's name.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> flags;

  [[nodiscard]] bool has(std::string_view flag) const;
  [[nodiscard]] std::string text(std::string_view flag) const;  // empty if not given
  [[nodiscard]] std::vector<std::string> texts(std::string_view flag) const;
  [[nodiscard]] std::vector<std::string> words(std::string_view flag) const;  // between commas
  [[nodiscard]] std::vector<int> counts(std::string_view flag) const;         // the same, each from 1
  [[nodiscard]] std::optional<int> integer(std::string_view flag, int least) const;
  [[nodiscard]] std::optional<double> number(std::string_view flag, double least) const;
};

struct Command {
  std::string name{};
  std::string summary{};
  std::string operand_name{};  // "FILE"
  std::string operand_help{};
  bool operands_are_a_program = false;  // all from the first operand or "--" on is passed untouched
  std::vector<Flag> flags{};
  std::vector<std::string> examples{};
  int (*run)(const Arguments& arguments) = nullptr;  // checks the number of operands itself
};

Command show_command();
Command diff_command();
Command check_command();
Command doctor_command();
Command report_command();
Command export_command();
Command run_command();
Command record_command();
Command accuracy_command();
Command tune_command();
Command completion_command();

// Lists the commands in the order of the help page. The first is the default.
std::vector<Command> all_commands();

}  // namespace layerscope
