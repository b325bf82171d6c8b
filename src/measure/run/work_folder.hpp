#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.hpp"

namespace layerscope {

namespace run_files {
inline constexpr std::string_view kLog = "run.log", kFacts = "run.json";
inline constexpr std::string_view kEngine = "model.engine", kModel = "model.onnx";
inline constexpr std::string_view kGraph = "graph.json", kListing = "layers.txt";
inline constexpr std::string_view kProfile = "profile.json", kTimes = "timing.json";  // trtexec's
inline constexpr std::string_view kCalibration = "calibration.cache", kWeights = "model.onnx.data";
inline constexpr std::string_view kCounters = "counters.csv", kLoad = "load.json";
inline constexpr std::string_view kRecord = "trials.json", kShellScript = "reproduce.sh",
                                  kPythonScript = "reproduce.py";
inline constexpr std::string_view kRebuilt = "rebuilt.engine";  // what those two scripts write
// These are folders, which `show` does not enter.
inline constexpr std::string_view kFailed = "failed", kTrials = "trials", kSetAside = "earlier";
}  // namespace run_files

bool has_run_name(const std::filesystem::path& file);
// What is visible in the folder and in its `failed`, relative to the folder. Other results are left out.
std::vector<std::filesystem::path> contents_of(const std::filesystem::path& folder);

// A hidden folder in which a result is made. It goes with this object, but for the files that a `RunFolder`
// has taken. Hidden files are never taken.
class WorkFolder {
 public:
  explicit WorkFolder(const std::string& parent);
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder();

  // Removes the folders that a killed command left in `parent`. No other command may be at work there.
  static void remove_abandoned(const std::string& parent);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::string text_of(std::string_view name) const;    // empty if there is no such file
  [[nodiscard]] std::vector<std::filesystem::path> results() const;  // without what a crash left half written
  [[nodiscard]] Profile load() const;
  // For a message about its files, which will have moved by the time that it is read.
  [[nodiscard]] std::string without_path(std::string_view message) const;

  // Gives it the files of another run, without copying them where the file system can.
  void share_files_of(const std::string& folder) const;
  void remove(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace layerscope
