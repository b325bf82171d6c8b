#pragma once

#include <string>
#include <vector>

#include "measure/remote/transfer.hpp"
#include "measure/trial/request.hpp"

namespace layerscope::remote {

// The paths of a request, as the host will know them. What exists on this machine is sent, and keeps its
// whole path under `mirror`, so that files which name each other still do. Any other path is the host's own.
class SentPaths {
 public:
  explicit SentPaths(std::string mirror) : mirror_(std::move(mirror)) {}

  void move(RunRequest& request);
  void move(TrialRequest& request);

  [[nodiscard]] const Files& files() const { return files_; }
  [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }  // that are sent whole

 private:
  void add(const std::filesystem::path& path);
  void add_model(const std::string& path);
  void move_path(std::string& text, std::size_t start, std::size_t size);
  void move_path(std::string& path) { move_path(path, 0, path.size()); }
  void move_named_paths(std::vector<std::string>& texts);
  void move_function(std::string& text);

  std::string mirror_, output_;
  Files files_;
  std::vector<std::string> folders_;
};

}  // namespace layerscope::remote
