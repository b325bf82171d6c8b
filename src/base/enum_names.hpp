#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// The one spelling of an enumeration's values, for JSON, flags and messages.
namespace layerscope {

// Specialised beside each enumeration, in the order of its values.
template <typename Enum>
inline constexpr auto kNamesOf = nullptr;

template <typename Enum>
  requires std::is_enum_v<Enum>
constexpr std::string_view name_of(Enum value) {
  return kNamesOf<Enum>.at(static_cast<std::size_t>(value));
}

template <typename Enum>
constexpr std::string_view name_of(const std::optional<Enum>& value) {
  return value ? name_of(*value) : "";
}

template <typename Enum>
constexpr std::optional<Enum> value_named(std::string_view name) {
  for (std::size_t index = 0; index < kNamesOf<Enum>.size(); ++index) {
    if (name == kNamesOf<Enum>[index]) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

template <typename Enum>
std::vector<std::string> names_of() {
  return {kNamesOf<Enum>.begin(), kNamesOf<Enum>.end()};
}

}  // namespace layerscope
