#include "measure/run/work_folder.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "analyze/analyze.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "base/system.hpp"
#include "measure/machine/board_watch.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWorkPrefix = ".partial-";

bool is_real_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(fs::symlink_status(path, ignored));
}

// The links are those to a model's weights, which may have any name.
std::vector<fs::path> own_files(const fs::path& folder) {
  std::vector<fs::path> files = contents_of(folder);
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code ignored;
    return !has_run_name(file) && !fs::is_symlink(folder / file, ignored);
  });
  return files;
}

}  // namespace

bool has_run_name(const fs::path& file) {
  using namespace run_files;  // NOLINT(google-build-using-namespace)
  constexpr std::array kNames{
      run_files::kLog, kFacts,       run_files::kEngine, kModel,  kGraph,       kListing,      kProfile,
      kTimes,          kCalibration, kWeights,           kRecord, kShellScript, kPythonScript, kCounters,
      kLoad,           kBoardFile};
  return file.extension() == ".lsrec" || (file.has_parent_path() && file.extension() == ".log") ||
         is_among(kNames, file.filename().string());
}

std::vector<fs::path> contents_of(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const std::string name = entry->path().filename().string();
    const bool is_folder = is_real_folder(entry->path());
    if (is_folder && name == run_files::kFailed) continue;
    entry.disable_recursion_pending();
    const bool is_other_result = is_folder
                                     ? name.starts_with(run_files::kSetAside) || name == run_files::kTrials
                                     : name == run_files::kRebuilt;
    if (!name.starts_with('.') && !is_other_result) files.push_back(entry->path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return files;
}

WorkFolder::WorkFolder(const std::string& parent)
    : path_((fs::absolute(parent) / kWorkPrefix).string() + "XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    throw Error(parent, "", "cannot make the folder: " + last_system_error(), "Give -o another folder");
  std::error_code ignored;
  fs::create_directory(file(run_files::kFailed), ignored);
}

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void WorkFolder::remove_abandoned(const std::string& parent) {
  for (const std::string& path : paths_under(parent, formatted("/{}??????", kWorkPrefix))) {
    // Each of ours has this folder from its first moment.
    std::error_code ignored;
    if (is_real_folder(path) && is_real_folder(fs::path(path) / run_files::kFailed))
      fs::remove_all(path, ignored);
  }
}

std::string WorkFolder::file(std::string_view name) const { return formatted("{}/{}", path_, name); }

bool WorkFolder::has(std::string_view name) const {
  std::error_code ignored;
  return fs::exists(file(name), ignored);
}

std::string WorkFolder::text_of(std::string_view name) const {
  return has(name) ? Input::open(file(name)).read_all() : "";
}

std::vector<fs::path> WorkFolder::results() const { return own_files(path_); }

Profile WorkFolder::load() const {
  Profile profile = analyze(read_paths({path_}, {}), {});
  require_layers(profile);
  return profile;
}

std::string WorkFolder::without_path(std::string_view message) const {
  consume_suffix(message, ".");
  return replace_all(message, path_ + "/", "");
}

void WorkFolder::share_files_of(const std::string& folder) const {
  for (const fs::path& file : own_files(folder)) {
    if (file.has_parent_path()) continue;
    const fs::path from = folder / file, to = path_ / file;
    std::error_code error;
    // A log is added to, which a link would pass on.
    if (file != run_files::kLog) fs::create_hard_link(from, to, error);
    if (file == run_files::kLog || error) fs::copy(from, to, fs::copy_options::copy_symlinks, error);
    if (error) throw Error(to.string(), "", "cannot write: " + error.message(), "Give -o another folder");
  }
}

void WorkFolder::remove(std::string_view name) const {
  std::error_code ignored;
  fs::remove(file(name), ignored);
}

}  // namespace layerscope
