#include "cli/command.hpp"

#include <limits>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {

bool Arguments::has(std::string_view flag) const { return flags.contains(flag); }

std::vector<std::string> Arguments::texts(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found == flags.end() ? std::vector<std::string>{} : found->second;
}

std::string Arguments::text(std::string_view flag) const {
  const std::vector<std::string> values = texts(flag);
  return values.empty() ? "" : values.back();
}

std::vector<std::string> Arguments::words(std::string_view flag) const {
  std::vector<std::string> found;
  for (const std::string& list : texts(flag)) {
    for (const std::string_view word : split(list, ",")) found.emplace_back(trim(word));
  }
  return found;
}

std::vector<int> Arguments::counts(std::string_view flag) const {
  std::vector<int> found;
  for (const std::string& word : words(flag)) {
    const std::int64_t count = parse_integer(word).value_or(0);
    if (count < 1 || count > std::numeric_limits<int>::max())
      throw Error(
          formatted("{}: {} is no whole number from 1. Write them as 1,4,16.", flag, quoted_name(word)));
    found.push_back(static_cast<int>(count));
  }
  return found;
}

std::optional<int> Arguments::integer(std::string_view flag, int least) const {
  if (!has(flag)) return std::nullopt;
  const auto value = parse_integer(text(flag));
  if (!value || *value < least || *value > std::numeric_limits<int>::max()) {
    throw Error(formatted("{} takes a whole number from {}, not {}.", flag, least, quoted_name(text(flag))));
  }
  return static_cast<int>(*value);
}

std::optional<double> Arguments::number(std::string_view flag, double least) const {
  if (!has(flag)) return std::nullopt;
  const std::string typed = text(flag);
  const auto value = parse_number(before(typed, "%"));
  if (!value || *value < least) {
    throw Error(formatted("{} takes a number from {}, not {}.", flag, least, quoted_name(typed)));
  }
  return value;
}

std::vector<Command> all_commands() {
  return {show_command(),     diff_command(),   check_command(),     doctor_command(),
          report_command(),   export_command(), run_command(),       record_command(),
          accuracy_command(), tune_command(),   completion_command()};
}

}  // namespace layerscope
