#include <csignal>
#include <exception>
#include <new>
#include <string_view>

#include "api/api.hpp"
#include "base/escape.hpp"
#include "base/output.hpp"
#include "base/process.hpp"
#include "base/strings.hpp"
#include "base/temp_file.hpp"
#include "cli/command_line.hpp"

int main(int argc, char** argv) {
  using namespace layerscope;
  remove_temp_files_on_signal();
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    // This is for `--on`, and not for people.
    if (words.empty() || words.front() != "--serve") return run_command_line(all_commands(), words);
    serve(words.size() > 1 ? words[1] : "");
    return kExitDone;
  } catch (const Interrupted& interrupted) {
    std::raise(interrupted.signal);
  } catch (const std::bad_alloc&) {
    write_stderr("layerscope: out of memory. Give a smaller input, or allow the process more memory.\n");
  } catch (const std::exception& error) {
    std::string_view lead = "layerscope: ";
    for (const std::string_view line : split(error.what(), "\n")) {
      write_stderr(std::string(lead) + printable(line) + "\n");
      lead = "  ";
    }
  }
  return kExitBadInput;
}
