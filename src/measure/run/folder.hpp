#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "measure/run/work_folder.hpp"

namespace layerscope {

// Where a result is saved. It is locked while this object lives. Work is done in a `WorkFolder` inside it, so
// that an earlier result is replaced only by a whole one.
class RunFolder {
 public:
  // An empty `path` picks an unused name. Throws for a folder that is in use, that holds an input, or that
  // holds files that we did not write or that have changed since.
  RunFolder(const std::string& path, const std::string& model, const std::vector<std::string>& inputs);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  static bool is_in_use(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }

  // The work's files take the place of the earlier result.
  void keep(const WorkFolder& work) const;
  // The work's files join the earlier result, in the place of those with their names.
  void update(const WorkFolder& work) const;
  // Keeps what is no result, but never in the place of one. Gives the folder that it is in.
  [[nodiscard]] std::string keep_failure(const WorkFolder& work) const;

 private:
  void take(const WorkFolder& work, std::string_view subfolder, bool replaces_all) const;
  void release() const;

  std::string path_;
  bool made_ = false;
  int lock_ = -1;
};

}  // namespace layerscope
