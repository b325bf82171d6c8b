#pragma once

#if __has_include(<fmt/base.h>)
#include <fmt/base.h>
#else
#include <fmt/core.h>
#endif

#include <cstdint>
#include <string>
#include <string_view>

namespace layerscope {

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, compiled once: distributions ship no static fmt, and its header-only mode is slow to build.
template <typename... Values>
std::string formatted(fmt::format_string<const Values&...> pattern, const Values&... values) {
  return formatted_from(pattern, fmt::make_format_args(values...));
}

std::string format_ms(double ms);  // "0.0833", "1.017", "115.1": no unit
inline bool rounds_to_no_time(double ms) { return ms < 0.00005; }
std::string format_percent(double share);                        // 0.123 gives "12.3%"
std::string format_rate(double per_second);                      // "0.93", "29.9", "1,644"
std::string format_count(std::int64_t count);                    // "18,362"
std::string format_amount(double amount);                        // "12.5 G"
std::string format_bytes(double bytes);                          // "12.5 MB"
std::string as_sentence(std::string_view words);                 // with a capital first letter
std::string counted(std::int64_t count, std::string_view noun);  // "1 layer", "2,000 layers"

}  // namespace layerscope
