#include "read/doctor/shared_library.hpp"

#include <elf.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>

namespace layerscope {
namespace {

constexpr std::uint64_t kMostTableBytes = 64U << 20U;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

bool read_at(std::FILE* file, std::uint64_t offset, void* target, std::size_t size) {
  return offset <= INT64_MAX && fseeko(file, static_cast<off_t>(offset), SEEK_SET) == 0 &&
         std::fread(target, 1, size, file) == size;
}

std::string dynamic_strings(std::FILE* file) {
  Elf64_Ehdr header{};
  if (!read_at(file, 0, &header, sizeof header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64)
    return "";
  Elf64_Shdr section{};
  const auto read_section = [&](std::uint64_t index) {
    return read_at(file, header.e_shoff + index * sizeof section, &section, sizeof section);
  };
  for (unsigned index = 0; index < header.e_shnum && read_section(index); ++index) {
    if (section.sh_type != SHT_DYNAMIC) continue;
    if (!read_section(section.sh_link) || section.sh_size > kMostTableBytes) return "";
    std::string table(section.sh_size, '\0');
    return read_at(file, section.sh_offset, table.data(), table.size()) ? table : "";
  }
  return "";
}

}  // namespace

std::string dynamic_name(const std::string& library, std::string_view prefix) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(library.c_str(), "rbe"));
  if (!file) return "";
  const std::string table = dynamic_strings(file.get());
  const std::size_t at = table.find('\0' + std::string(prefix));
  return at == std::string::npos ? "" : table.substr(at + 1, table.find('\0', at + 1) - at - 1);
}

}  // namespace layerscope
