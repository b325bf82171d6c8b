#include "measure/run/receipt.hpp"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <utility>
#include <vector>

#include "base/format.hpp"
#include "base/output.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kReceiptName = ".layerscope-files";

}  // namespace

std::string fingerprint(const std::filesystem::path& path, const std::function<void()>& between_blocks) {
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
    if (between_blocks) between_blocks();
  }
  return formatted("{}:{:08x}", size, checksum);
}

bool Receipt::is_in(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / kReceiptName, ignored);
}

Receipt::Receipt(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::ifstream file(folder_ / kReceiptName);
  for (std::string print, name; file >> print && file.ignore() && std::getline(file, name);)
    entries_.emplace(name, print);
}

bool Receipt::proves(const std::filesystem::path& file) const {
  const auto [first, last] = entries_.equal_range(file.string());
  const std::string print = first == last ? "" : fingerprint(folder_ / file);
  return std::any_of(first, last, [&](const auto& entry) { return entry.second == print; });
}

void Receipt::expect(const std::filesystem::path& file, const std::filesystem::path& source) {
  if (std::string print = fingerprint(source); !print.empty())
    expected_.emplace(file.string(), std::move(print));
}

void Receipt::save() const {
  std::string text;
  for (const auto* const list : {&entries_, &expected_}) {
    for (const auto& [name, print] : *list) text += formatted("{} {}\n", print, name);
  }
  write_file((folder_ / kReceiptName).string(), text);
}

void Receipt::confirm() {
  std::erase_if(entries_, [&](const auto& entry) {
    std::error_code ignored;
    return expected_.contains(entry.first) ||
           !exists(std::filesystem::symlink_status(folder_ / entry.first, ignored));
  });
  entries_.merge(expected_);
  save();
}

}  // namespace layerscope
