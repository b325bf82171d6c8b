#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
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
  std::vector<std::int64_t> ranks{};  // each one's place in a list of labels: by argument, and then by name

  [[nodiscard]] bool is_interleaved() const { return !std::ranges::is_sorted(ranks); }
};

struct InputFiles {
  std::vector<std::string> arrays;  // each FILE or NAME:FILE
  std::vector<FileSet> sets;
};

// The files under a folder, sorted, without hidden ones or results such as `output`. Links to folders are
// followed, as data sets are often put together from them, but each only once.
std::vector<std::string> names_under(const std::filesystem::path& folder, const std::string& output);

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
