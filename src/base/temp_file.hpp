#pragma once

#include <string>
#include <string_view>

namespace layerscope {

// A file that is removed when it goes out of scope, unless it has been put in place.
class TempFile {
 public:
  TempFile();                                         // in TMPDIR
  explicit TempFile(const std::string& destination);  // beside the file that it will replace
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile();

  void write(std::string_view bytes);
  void flush();
  void put_in_place();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void create();
  [[noreturn]] void fail() const;

  std::string destination_, path_;
  int descriptor_ = -1;
  bool placed_ = false;
};

std::string temp_folder();  // TMPDIR, or /tmp

// A new folder that is removed with this object. Its path is empty if it could not be made.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& parent = temp_folder());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();
  void release() { path_.clear(); }  // another process will remove it

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Call this from main, so that Ctrl-C and similar signals leave no temporary file behind.
void remove_temp_files_on_signal();

// False, with errno set, if not everything could be written.
bool write_all(int descriptor, std::string_view bytes);
std::string last_system_error();

}  // namespace layerscope
