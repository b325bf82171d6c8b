#define FMT_HEADER_ONLY
#include "base/format.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/strings.hpp"

namespace layerscope {

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string format_ms(double ms) {
  const double size = std::abs(ms);
  if (size >= 1e9) return formatted("{:.3g}", ms);
  if (size < 1e-12) return "0.0000";  // what a subtraction leaves of 0
  if (size < 0.00005) return formatted("{:.1g}", ms);
  const int decimals = size >= 100 ? 1 : size >= 10 ? 2 : size >= 1 ? 3 : 4;
  return formatted("{:.{}f}", ms, decimals);
}

std::string format_percent(double share) { return formatted("{:.1f}%", share * 100); }

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string format_rate(double per_second) {
  constexpr double kWhole = 100, kLargest = 1e15;
  if (per_second < kWhole) return formatted("{:.3g}", per_second);
  return format_count(std::llround(std::min(per_second, kLargest)));
}

std::string format_amount(double amount) {
  static constexpr std::array kUnits{"", " k", " M", " G", " T", " P"};
  std::size_t unit = 0;
  for (; std::abs(amount) >= 1000 && unit + 1 < kUnits.size(); ++unit) amount /= 1000;
  return formatted("{:.{}f}{}", amount, unit == 0 ? 0 : 1, kUnits[unit]);
}

std::string format_bytes(double bytes) {
  static constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return formatted("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, kUnits[unit]);
}

std::string as_sentence(std::string_view words) {
  return words.empty() ? "" : to_upper(words.substr(0, 1)) + std::string(words.substr(1));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return formatted("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace layerscope
