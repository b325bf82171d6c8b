#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Small string tools. Case means ASCII case, whatever the locale.
namespace layerscope {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool all_digits(std::string_view text);  // false when empty
std::string_view trim(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool is_one_of(std::string_view word, std::string_view list);  // the list is parted by blanks
bool equals_nocase(std::string_view a, std::string_view b);
bool starts_with_nocase(std::string_view text, std::string_view prefix);
std::size_t find_nocase(std::string_view text, std::string_view part);
bool contains_nocase(std::string_view text, std::string_view part);

// Remove the prefix or suffix if it is there, and say whether it was.
bool consume(std::string_view& text, std::string_view prefix);
bool consume_nocase(std::string_view& text, std::string_view prefix);
bool consume_suffix(std::string_view& text, std::string_view suffix);

// What follows the first `mark`; empty if there is none.
std::string_view after(std::string_view text, std::string_view mark);
// What precedes the first `mark`; all of `text` if there is none.
std::string_view before(std::string_view text, std::string_view mark);

std::vector<std::string_view> split(std::string_view text, std::string_view separator);
std::vector<std::string_view> split_words(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// The whole text, blanks aside, must be the number. NaN and infinity are not numbers.
std::optional<double> parse_number(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);
// As parse_number, but also takes "0,25", "1,234.5" and "1.234,5". A lone comma is a decimal comma.
std::optional<double> parse_local_number(std::string_view text);
// Milliseconds in one "ns", "us", "µs", "ms" or "s", or their longer spellings.
std::optional<double> ms_per_unit(std::string_view unit);

}  // namespace layerscope
