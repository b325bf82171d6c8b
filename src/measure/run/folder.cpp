#include "measure/run/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/system.hpp"
#include "measure/run/receipt.hpp"

namespace layerscope {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

// An input is in the folder if it lies there, or if any link on the way to it does.
void refuse_inputs_in(const fs::path& folder, const std::vector<std::string>& inputs) {
  constexpr int kMostLinks = 40;
  for (const std::string& input : inputs) {
    std::error_code error;
    fs::path path = fs::absolute(input, error);
    for (int link = 0; !input.empty() && is_there(path) && link < kMostLinks; ++link) {
      if (fs::equivalent(path.parent_path(), folder, error) ||
          fs::equivalent(path.parent_path(), folder / run_files::kFailed, error))
        throw Error(folder.string(), "", "this folder holds the input " + input,
                    "Choose another folder for the output");
      if (!fs::is_symlink(path, error)) break;
      path = path.parent_path() / fs::read_symlink(path, error);
    }
  }
}

void refuse_others_files(const fs::path& folder) {
  const Receipt receipt(folder);
  for (const fs::path& file : contents_of(folder)) {
    if (receipt.proves(file)) continue;
    throw Error(
        folder.string(), "",
        formatted("this folder holds other files, such as {}, which `run` did not write or which have "
                  "changed since",
                  quoted_name(file.string())),
        "Give -o a new or empty folder");
  }
}

// The lock is on the folder itself, and ends with the process, however that ends.
int open_to_lock(const std::string& path) { return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

// A file system that has no locks is taken to be free.
bool try_to_lock(int folder) { return flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void move_file(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  fs::rename(from, to, error);
  if (error) throw Error(to.string(), "", "cannot write: " + error.message(), "Give -o another folder");
}

}  // namespace

RunFolder::RunFolder(const std::string& path, const std::string& model,
                     const std::vector<std::string>& inputs)
    : path_(!path.empty()
                ? path
                : unused_name("layerscope-" +
                              (model == "standard input" ? "run" : fs::path(model).stem().string()))),
      made_(!is_there(path_)) {
  refuse_overwriting(path_, inputs);
  refuse_inputs_in(path_, inputs);
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw Error(path_, "", "cannot make the folder: " + error.message(), "Give -o another folder");
  lock_ = open_to_lock(path_);
  try {
    if (!try_to_lock(lock_)) {
      made_ = false;
      throw Error(path_, "", "another Layerscope command is saving in this folder",
                  "Wait for it to end, or give -o another folder");
    }
    refuse_others_files(path_);
  } catch (const Error&) {
    release();
    throw;
  }
  WorkFolder::remove_abandoned(path_);
}

RunFolder::~RunFolder() { release(); }

bool RunFolder::is_in_use(const std::string& path) {
  const int folder = open_to_lock(path);
  const bool is_free = try_to_lock(folder);
  if (folder >= 0) close(folder);
  return !is_free;
}

void RunFolder::release() const {
  if (std::error_code ignored; made_) fs::remove(path_, ignored);  // only if it is empty
  if (lock_ >= 0) close(lock_);
}

void RunFolder::keep(const WorkFolder& work) const { take(work, "", true); }

void RunFolder::update(const WorkFolder& work) const { take(work, "", false); }

std::string RunFolder::keep_failure(const WorkFolder& work) const {
  const fs::path folder = path_;
  const bool has_result = is_there(folder / run_files::kFacts) || is_there(folder / run_files::kProfile) ||
                          is_there(folder / run_files::kGraph);
  take(work, has_result ? run_files::kFailed : "", true);
  return has_result ? (folder / run_files::kFailed).string() : path_;
}

// The receipt lists the new files beside the old before any of them moves, and the record of trials moves
// last. So a command that is killed at any point leaves a folder that the next one can go on from.
void RunFolder::take(const WorkFolder& work, std::string_view subfolder, bool replaces_all) const {
  const fs::path folder = path_, aside = unused_name((folder / run_files::kSetAside).string());
  std::vector<fs::path> results = work.results();
  std::ranges::stable_partition(results, [](const fs::path& file) { return file != run_files::kRecord; });
  Receipt receipt(folder);
  std::vector<fs::path> outdated;
  // Files may have come or changed while the work went on, so each is proven again.
  for (const fs::path& file : contents_of(folder)) {
    const bool is_replaced =
        std::ranges::any_of(results, [&](const fs::path& result) { return subfolder / result == file; });
    if (!is_replaced && (!replaces_all || (!subfolder.empty() && *file.begin() != subfolder))) continue;
    if (receipt.proves(file)) {
      if (!is_replaced) outdated.push_back(file);
    } else if (is_replaced || has_run_name(file) || file == run_files::kFailed) {
      move_file(folder / file, aside / file);
    }
  }
  for (const fs::path& file : results) receipt.expect(subfolder / file, work.path() / file);
  receipt.save();
  std::error_code ignored;
  for (const fs::path& file : outdated) fs::remove(folder / file, ignored);
  for (const fs::path& emptied :
       {folder / run_files::kFailed / run_files::kFailed, folder / run_files::kFailed})
    fs::remove(emptied, ignored);
  for (const fs::path& file : results) move_file(work.path() / file, folder / subfolder / file);
  receipt.confirm();
  if (is_there(aside))
    write_stderr(formatted("The files that were in the way are now in {}\n", printable(aside.string())));
}

}  // namespace layerscope
