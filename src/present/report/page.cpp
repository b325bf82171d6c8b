// The data goes in deflated and in base64. That makes it a tenth of the size, and no name in it can be
// markup.
#include "present/report/report_views.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

namespace layerscope {
namespace embedded {
std::string_view report_template();
}  // namespace embedded

namespace {

constexpr std::string_view kDataMark = "%DATA%";
// Higher levels take twice as long to save a tenth.
constexpr int kDeflateLevel = 3;

std::vector<Bytef> deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::vector<Bytef> bytes(size);
  const auto* source = reinterpret_cast<const Bytef*>(text.data());
  if (compress2(bytes.data(), &size, source, text.size(), kDeflateLevel) != Z_OK) throw std::bad_alloc();
  bytes.resize(size);
  return bytes;
}

void append_base64(std::string& text, const std::vector<Bytef>& bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t bits = 0;
    for (std::size_t byte = 0; byte < 3; ++byte) bits = (bits << 8U) | (byte < count ? bytes[at + byte] : 0U);
    for (std::size_t digit = 0; digit < 4; ++digit) {
      text += digit <= count ? kDigits[(bits >> (18 - (6 * digit))) & 63U] : '=';
    }
  }
}

}  // namespace

std::string report_page(std::string_view json) {
  const std::string_view frame = embedded::report_template();
  const std::size_t mark = frame.find(kDataMark);
  std::string page(frame.substr(0, mark));
  append_base64(page, deflated(json));
  page += frame.substr(mark + kDataMark.size());
  return page;
}

}  // namespace layerscope
