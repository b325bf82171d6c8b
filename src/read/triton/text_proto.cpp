#include "read/triton/text_proto.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

constexpr int kMostProtoDepth = 100;

class ProtoParser {
 public:
  explicit ProtoParser(const Input& input) : input_(input), text_(clean_text_of(input)), rest_(text_) {}

  // With no `end`, it reads to the end of the text.
  void read_fields(ProtoField& message, std::string_view end, int depth) {
    if (depth > kMostProtoDepth) fail("it is nested too deeply");
    while (end.empty() ? !is_at_end() : !take(end)) {
      const std::string name = word();
      take(":");
      if (!take("[")) {
        read_value(message, name, depth);
      } else {
        for (; !take("]"); take(",")) read_value(message, name, depth);
      }
      if (!take(",")) take(";");
    }
  }

 private:
  void read_value(ProtoField& message, const std::string& name, int depth) {
    ProtoField& field = message.fields.emplace_back(ProtoField{name});
    if (take("{")) return read_fields(field, "}", depth + 1);
    if (take("<")) return read_fields(field, ">", depth + 1);
    if (!is_at_quote()) field.value = word();
    while (is_at_quote()) field.value += quoted();
  }

  bool is_at_end() {
    while (!rest_.empty() && (is_space(rest_.front()) || rest_.front() == '#'))
      rest_.remove_prefix(rest_.front() == '#' ? line_length(rest_) : 1);
    return rest_.empty();
  }
  bool is_at_quote() { return !is_at_end() && (rest_.front() == '"' || rest_.front() == '\''); }
  bool take(std::string_view mark) { return !is_at_end() && consume(rest_, mark); }

  std::string word() {
    if (is_at_end()) fail("it ends inside a field");
    if (rest_.starts_with("${")) fail("this is a template, whose ${...} must be filled in first");
    const auto end = std::ranges::find_if_not(rest_, [](char one) {
      return is_letter(one) || is_digit(one) || contains("_.+-", std::string_view(&one, 1));
    });
    std::string found(rest_.begin(), end);
    if (found.empty()) fail("a name or a value is missing");
    rest_.remove_prefix(found.size());
    return found;
  }

  std::string quoted() {
    std::string found;
    for (std::size_t at = 1; at < rest_.size() && rest_[at] != '\n'; ++at) {
      if (rest_[at] == rest_.front()) {
        rest_.remove_prefix(at + 1);
        return found;
      }
      if (rest_[at] == '\\' && at + 1 < rest_.size()) ++at;
      found += rest_[at];
    }
    fail("a quote is not closed");
  }

  [[noreturn]] void fail(std::string_view cause) const {
    const auto line =
        1 + std::ranges::count(std::string_view(text_).substr(0, text_.size() - rest_.size()), '\n');
    input_.fail(line_place(line), cause, "Correct the config, which Triton would refuse too");
  }

  const Input& input_;
  std::string text_;
  std::string_view rest_;
};

}  // namespace

std::vector<const ProtoField*> ProtoField::all(std::string_view key) const {
  std::vector<const ProtoField*> found;
  for (const ProtoField& field : fields) {
    if (field.name == key) found.push_back(&field);
  }
  return found;
}

const ProtoField& ProtoField::operator[](std::string_view key) const {
  static const ProtoField kNone;
  const std::vector<const ProtoField*> found = all(key);
  return found.empty() ? kNone : *found.back();
}

ProtoField parse_text_proto(const Input& input) {
  ProtoField root;
  ProtoParser(input).read_fields(root, "", 0);
  return root;
}

}  // namespace layerscope
