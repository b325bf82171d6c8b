#include "measure/run/receipt.hpp"

#include <zlib.h>

#include <fstream>
#include <utility>
#include <vector>

#include "base/format.hpp"
#include "base/output.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kReceiptName = ".layerscope-files";

}  // namespace

std::string fingerprint(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_symlink(path, error)) {
    const std::string target = std::filesystem::read_symlink(path, error).string();
    const std::vector<Bytef> bytes(target.begin(), target.end());
    return formatted("link:{:08x}", crc32_z(0, bytes.data(), bytes.size()));
  }
  if (!std::filesystem::is_regular_file(path, error)) return {};
  std::ifstream file(path, std::ios::binary);
  if (!file) return {};
  std::vector<char> block(std::size_t{1} << 20U);
  uLong checksum = 0;
  std::streamsize size = 0;
  while (file.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
    checksum =
        crc32_z(checksum, reinterpret_cast<const Bytef*>(block.data()), static_cast<z_size_t>(file.gcount()));
    size += file.gcount();
  }
  return formatted("{}:{:08x}", size, checksum);
}

Receipt::Receipt(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::ifstream file(folder_ / kReceiptName);
  for (std::string print, name; file >> print >> name;) entries_[name] = print;
}

bool Receipt::proves(const std::filesystem::path& file) const {
  const auto entry = entries_.find(file.string());
  return entry != entries_.end() && entry->second == fingerprint(folder_ / file);
}

void Receipt::add(const std::filesystem::path& file) {
  if (std::string print = fingerprint(folder_ / file); !print.empty())
    entries_[file.string()] = std::move(print);
}

void Receipt::save() {
  std::string text;
  for (const auto& [name, print] : entries_) {
    if (std::error_code ignored; exists(std::filesystem::symlink_status(folder_ / name, ignored)))
      text += formatted("{} {}\n", print, name);
  }
  write_file((folder_ / kReceiptName).string(), text);
}

}  // namespace layerscope
