#include "read/secrets.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kRedacted = "REDACTED";
constexpr std::array<std::string_view, 8> kSecretEndings = {"key",      "apikey", "token",       "secret",
                                                            "password", "passwd", "credentials", "signature"};
// Hugging Face, NGC, GitHub, GitLab and AWS.
constexpr std::array<std::string_view, 6> kTokenPrefixes = {"hf_",         "nvapi-", "ghp_",
                                                            "github_pat_", "glpat-", "AKIA"};
constexpr std::size_t kShortestToken = 20;

bool is_name_part(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; }

// "tlt-model-key", "HF_TOKEN" and "tltModelKey", but not "monkey".
bool names_a_secret(std::string_view name) {
  return std::ranges::any_of(kSecretEndings, [name](std::string_view ending) {
    if (name.size() < ending.size()) return false;
    const std::size_t start = name.size() - ending.size();
    if (!equals_nocase(name.substr(start), ending)) return false;
    return start == 0 || !is_letter(name[start - 1]) || to_lower(name[start]) != name[start];
  });
}

bool is_issued_token(std::string_view word) {
  // Models are named hf_bert_base too, and a token has no further words.
  if (word.starts_with("hf_") && word.find_first_of("_-", 3) != std::string_view::npos) return false;
  const auto starts = [word](std::string_view prefix) { return word.starts_with(prefix); };
  return word.size() >= kShortestToken && std::ranges::any_of(kTokenPrefixes, starts);
}

// An input may well be called "key" or "token": --shapes=key:1x64.
bool is_dimensions(std::string_view value, std::string_view earlier) {
  value = before(value, ",");
  const bool is_in_shapes = contains(earlier.substr(earlier.rfind(' ') + 1), "hapes=");
  return (is_in_shapes || contains(value, "x")) &&
         value.find_first_not_of("0123456789x") == std::string_view::npos;
}

// How much of `rest`, which follows `word`, leads up to a secret; 0 if none follows.
std::size_t secret_offset(std::string_view word, std::string_view rest, bool converter) {
  const bool named = names_a_secret(word);
  const bool spaced = word == "Bearer" || (converter && word == "-k") ||
                      (named && (word.starts_with("--") || contains_nocase(word, "model")));
  if (!named && !spaced) return 0;
  const std::size_t sign = rest.find_first_not_of("\"' \t");
  if (sign == std::string_view::npos) return 0;
  if (rest[sign] != '=' && rest[sign] != ':')
    return spaced && is_space(rest[0]) ? rest.find_first_not_of(" \t") : 0;
  if (rest.substr(sign).starts_with("::") || rest.substr(sign).starts_with("==")) return 0;
  const std::size_t value = rest.find_first_not_of(" \t", sign + 1);
  return value == std::string_view::npos ? 0 : value;
}

std::size_t secret_length(std::string_view value) {
  if (value[0] == '"' || value[0] == '\'') return std::min(value.find(value[0], 1), value.size() - 1) + 1;
  return std::min(value.find_first_of(" \t"), value.size());
}

}  // namespace

std::string without_secrets(std::string_view line) {
  const bool converter = contains(line, "tao") || contains(line, "tlt");
  std::string safe;
  while (!line.empty()) {
    if (consume(line, "://")) {
      safe += "://";
      const std::size_t at = line.substr(0, line.find_first_of("/ ")).rfind('@');
      if (at == std::string_view::npos) continue;
      safe += kRedacted;
      line.remove_prefix(at);
    }
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(line, is_name_part) - line.begin());
    const std::string_view word = line.substr(0, std::max<std::size_t>(length, 1));
    line.remove_prefix(word.size());
    safe += is_issued_token(word) ? kRedacted : word;
    const std::size_t offset = secret_offset(word, line, converter);
    if (offset == 0) continue;
    const std::string_view value = line.substr(offset, secret_length(line.substr(offset)));
    if (!word.starts_with('-') && is_dimensions(value, safe)) continue;
    safe.append(line.substr(0, offset)).append(kRedacted);
    line.remove_prefix(offset + value.size());
  }
  return safe;
}

}  // namespace layerscope
