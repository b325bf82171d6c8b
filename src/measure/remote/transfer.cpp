#include "measure/remote/transfer.hpp"

#include <algorithm>
#include <fstream>

#include "base/escape.hpp"
#include "base/output.hpp"
#include "base/progress.hpp"
#include "base/temp_file.hpp"
#include "measure/run/receipt.hpp"

namespace layerscope::remote {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunkBytes = 1U << 18U;

// Only the near end has a user to tell.
class TransferProgress {
 public:
  TransferProgress(const std::string& activity, const std::vector<std::string>& prints)
      : bar_(activity), is_shown_(!activity.empty()) {
    for (const std::string& print : prints) whole_ += parse_number(before(print, ":")).value_or(0);
    if (is_shown_ && !prints.empty())
      write_stderr(
          formatted("{} {} ({})\n", activity, counted(std::ssize(prints), "file"), format_bytes(whole_)));
  }
  void add(std::size_t bytes) {
    done_ += static_cast<double>(bytes);
    if (is_shown_) bar_.update(done_ / std::max(whole_, 1.0));
  }

 private:
  Progress bar_;
  bool is_shown_;
  double whole_ = 0, done_ = 0;
};

std::string print_of(Link& link, const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? "" : fingerprint(real, [&] { link.ping(); });
}

// What stands in the way is ours, and is from an earlier layout of the user's files.
void make_way_for(const fs::path& folder, const fs::path& file) {
  std::error_code ignored;
  fs::path place = folder;
  for (const fs::path& part : file.parent_path()) {
    place /= part;
    if (!fs::is_directory(fs::symlink_status(place, ignored))) fs::remove(place, ignored);
  }
  fs::create_directories(place, ignored);
  if (!fs::is_regular_file(fs::symlink_status(folder / file, ignored)))
    fs::remove_all(folder / file, ignored);
}

}  // namespace

bool is_plain_path(const fs::path& path) {
  const auto is_odd = [](const fs::path& part) { return part.empty() || part == "." || part == ".."; };
  return !path.empty() && path.is_relative() && std::none_of(path.begin(), path.end(), is_odd) &&
         path.native().find('\0') == std::string::npos;
}

void send_files(Link& link, const Files& files, const std::string& activity) {
  Message offer{"files"};
  std::map<std::string, std::string> prints;
  for (const auto& [path, source] : files) {
    const std::string& print = prints[path] = print_of(link, source);
    if (print.empty()) throw Error(source.string(), "", "it cannot be read", "Check its permissions");
    offer.fields["paths"].push_back(path);
    offer.fields["prints"].push_back(print);
  }
  link.send(offer);
  const std::vector<std::string> wanted = link.expect("wanted").texts("paths");
  std::vector<std::string> wanted_prints;
  for (const std::string& path : wanted) {
    if (!files.contains(path)) throw Error("the other machine asked for a file that it was not offered.");
    wanted_prints.push_back(prints[path]);
  }
  TransferProgress progress(activity, wanted_prints);
  std::string chunk(kChunkBytes, '\0');
  for (const std::string& path : wanted) {
    std::ifstream file(files.at(path), std::ios::binary);
    while (const auto size = static_cast<std::size_t>(file.read(chunk.data(), kChunkBytes).gcount())) {
      link.send({"data", {{"bytes", {chunk.substr(0, size)}}}});
      progress.add(size);
      // The other end may have run out of room.
      if (const std::optional<Message> said = link.poll(0); said && said->kind == "error")
        throw Error(said->text("text"));
    }
    link.send({"data"});
  }
}

std::vector<std::string> receive_files(Link& link, const fs::path& folder, const fs::path& earlier,
                                       const std::string& activity) {
  const Message offer = link.expect("files");
  std::vector<std::string> paths = offer.texts("paths"), wanted, wanted_prints;
  const std::vector<std::string> prints = offer.texts("prints");
  if (paths.size() != prints.size() || !std::ranges::all_of(paths, is_plain_path))
    throw Error("the other machine offered a file outside the folder.");
  for (std::size_t at = 0; at < paths.size(); ++at) {
    make_way_for(folder, paths[at]);
    std::error_code error;
    const bool is_known = !prints[at].empty() && print_of(link, earlier / paths[at]) == prints[at];
    if (is_known && earlier != folder) fs::copy_file(earlier / paths[at], folder / paths[at], error);
    if (is_known && !error) continue;
    wanted.push_back(paths[at]);
    wanted_prints.push_back(prints[at]);
  }
  link.send({"wanted", {{"paths", wanted}}});
  TransferProgress progress(activity, wanted_prints);
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    TempFile file((folder / wanted[at]).string());
    for (std::string bytes; !(bytes = link.expect("data").text("bytes")).empty(); progress.add(bytes.size()))
      file.write(bytes);
    if (print_of(link, file.path()) != wanted_prints[at])
      throw Error(formatted("{} changed while it was being copied. Try again.", quoted_name(wanted[at])));
    file.put_in_place();
  }
  return paths;
}

}  // namespace layerscope::remote
