#include "measure/remote/message.hpp"

namespace layerscope::remote {
namespace {

constexpr std::size_t kMostDigits = 10;
constexpr std::int64_t kMostMessageBytes = std::int64_t{1} << 30U;

// Each piece is its length, a colon and its bytes.
void append_piece(std::string& bytes, std::string_view piece) {
  (bytes += formatted("{}:", piece.size())) += piece;
}

[[noreturn]] void refuse_message() {
  throw Error("the other machine sent something that is no message of Layerscope's.");
}

std::optional<std::string_view> take_piece(std::string_view& bytes) {
  const std::string_view digits = before(bytes.substr(0, kMostDigits + 1), ":");
  if (bytes.empty()) return std::nullopt;
  const std::int64_t size = parse_integer(digits).value_or(-1);
  if (!all_digits(digits) || digits.size() > kMostDigits || size > kMostMessageBytes) refuse_message();
  if (bytes.size() < digits.size() + 1 + static_cast<std::size_t>(size)) return std::nullopt;
  const std::string_view piece = bytes.substr(digits.size() + 1, static_cast<std::size_t>(size));
  bytes.remove_prefix(digits.size() + 1 + piece.size());
  return piece;
}

std::string_view whole_piece(std::string_view& bytes) {
  const std::optional<std::string_view> piece = take_piece(bytes);
  if (!piece) refuse_message();
  return *piece;
}

}  // namespace

std::vector<std::string> Message::texts(std::string_view key) const {
  const auto found = fields.find(key);
  return found == fields.end() ? std::vector<std::string>() : found->second;
}

std::string Message::text(std::string_view key) const {
  const auto found = fields.find(key);
  return found == fields.end() || found->second.empty() ? "" : found->second.front();
}

std::string encode(const Message& message) {
  std::string body, bytes;
  append_piece(body, message.kind);
  for (const auto& [key, texts] : message.fields) {
    for (const std::string& text : texts) {
      append_piece(body, key);
      append_piece(body, text);
    }
  }
  append_piece(bytes, body);
  return bytes;
}

std::optional<Message> decode(std::string_view& bytes) {
  std::optional<std::string_view> body = take_piece(bytes);
  if (!body) return std::nullopt;
  Message message{std::string(whole_piece(*body))};
  while (!body->empty()) {
    std::vector<std::string>& texts = message.fields[std::string(whole_piece(*body))];
    texts.emplace_back(whole_piece(*body));
  }
  return message;
}

}  // namespace layerscope::remote
