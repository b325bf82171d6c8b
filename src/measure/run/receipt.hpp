#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace layerscope {

// Of a link itself, never of its target. Empty for what cannot be read.
std::string fingerprint(const std::filesystem::path& path, const std::function<void()>& between_blocks = {});

// A hidden file in a run's folder that lists what `run` wrote there, each with its size and checksum. A name
// proves nothing: users have a model.onnx and a run.log of their own.
class Receipt {
 public:
  explicit Receipt(std::filesystem::path folder);
  static bool is_in(const std::filesystem::path& folder);

  // Paths are relative to the folder.
  [[nodiscard]] bool proves(const std::filesystem::path& file) const;
  // `source` is about to become `file`. Until that is confirmed, the old content is proven too.
  void expect(const std::filesystem::path& file, const std::filesystem::path& source);
  void save() const;
  void confirm();  // and saves, without the files that are gone

 private:
  std::filesystem::path folder_;
  std::multimap<std::string, std::string> entries_, expected_;  // fingerprints by name
};

}  // namespace layerscope
