#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.hpp"
#include "measure/run/request.hpp"

// The files that --inputs names. python/layerscope/driver/samples.py reads them.
namespace layerscope {

struct FileSet {
  std::string input;  // empty if it was not named
  std::string kind;   // images, arrays, or function for those that the user's function reads
  std::vector<std::string> paths{}, names{};  // in the order in which they run; a name starts in its folder
  bool is_interleaved = false;                // and so not in the order of the names
};

struct InputFiles {
  std::vector<std::string> arrays;  // each FILE or NAME:FILE
  std::vector<FileSet> sets;
};

// Lists the folders, and checks that their files and the preprocessing suit each other.
InputFiles find_input_files(const RunRequest& request);
void write_input_files(JsonWriter& json, const InputFiles& files, const Preprocessing& preprocessing);

// Finds the path in PATH or NAME:PATH, where either part may hold colons. It is empty if none exists.
std::string_view path_in(std::string_view text);
// Each of `texts` is FILE or NAME:FILE.
std::vector<std::string> array_paths(const std::vector<std::string>& texts);

// The file of a FILE.py:FUNCTION that was given to `flag`. Null if the text has another form.
std::optional<std::string> file_of_function(std::string_view flag, std::string_view text);
void tell_of_users_code(std::string_view function);

}  // namespace layerscope
