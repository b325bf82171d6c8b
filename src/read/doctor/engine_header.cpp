#include "read/doctor/deployed_files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kEngineHeaderBytes = 28;

std::uint64_t little_endian(std::string_view bytes, std::size_t at, std::size_t size) {
  std::uint64_t value = 0;
  for (std::size_t index = size; index-- > 0;)
    value = value << 8U | static_cast<unsigned char>(bytes[at + index]);
  return value;
}

bool starts_an_engine(std::string_view bytes) {
  const bool magic = bytes.starts_with("ftrt") || bytes.starts_with("ptrt") || bytes.starts_with("vtrt");
  return magic && (bytes.size() < 8 || bytes[7] == '\0');
}

// Some exporters write a 32-bit length and that much JSON before the engine.
std::size_t prefix_length(std::string_view head) {
  if (head.size() < 5 || head[4] != '{') return 0;
  const std::uint64_t length = little_endian(head, 0, 4) + 4;
  return length < head.size() && starts_an_engine(head.substr(length)) ? length : 0;
}

// In older formats the size has moved about, and no real file was at hand, so only a file that is shorter
// than it is taken as damaged.
std::optional<std::uint64_t> old_declared_size(std::string_view header, std::uint32_t format,
                                               std::uint64_t stored) {
  constexpr std::array<std::uint32_t, 4> kSizeFirst = {0x57, 0x59, 0x60, 0x61};
  const bool first = is_among(kSizeFirst, format);
  if (!first && format != 0x2B) return std::nullopt;
  const std::uint64_t size = little_endian(header, first ? 12 : 16, 8);
  constexpr std::uint64_t kPlausible = 1ULL << 36U;
  return size > stored && size < kPlausible ? std::optional(size) : std::nullopt;
}

}  // namespace

std::optional<EngineHeader> read_engine_header(const Input& input) {
  EngineHeader engine;
  engine.prefix_bytes = prefix_length(input.head());
  const std::string_view header = input.head().substr(engine.prefix_bytes);
  if (!starts_an_engine(header)) return std::nullopt;
  engine.path = input.name();
  engine.is_rtx = header[0] == 'v';
  if (contains_nocase(input.head().substr(0, engine.prefix_bytes), "ultralytics"))
    engine.exporter = "Ultralytics";
  engine.stored_bytes = std::filesystem::file_size(input.plain_path()) - engine.prefix_bytes;
  engine.header_cut = header.size() < kEngineHeaderBytes;
  if (engine.header_cut) return engine;

  engine.format = static_cast<std::uint32_t>(little_endian(header, 4, 4));
  if (engine.format != 0) {
    engine.declared_bytes = old_declared_size(header, engine.format, engine.stored_bytes);
    return engine;
  }
  engine.declared_bytes = little_endian(header, 16, 8);
  if (header[0] == 'p') {  // as in 8.5: the size leaves the header out, and no version follows it
    constexpr std::uint64_t kOldHeaderBytes = 24;
    engine.declared_bytes = std::min(*engine.declared_bytes, UINT64_MAX - kOldHeaderBytes) + kOldHeaderBytes;
    return engine;
  }
  const auto part = [header](std::size_t index) { return little_endian(header, 24 + index, 1); };
  engine.version = formatted("{}.{}.{}.{}", part(0), part(1), part(2), part(3));
  return engine;
}

const Format kEngine{
    "engine",
    [](const Input& input) { return starts_an_engine(input.head().substr(prefix_length(input.head()))); },
    [](const Input& input, const Options&, Evidence& evidence) {
      evidence.engine = read_engine_header(input);
    }};

}  // namespace layerscope
