#include "measure/remote/results.hpp"

namespace layerscope::remote {
namespace {

template <typename Visit>
void for_each_field(SelfTestCheck& check, const Visit& visit) {
  visit("verdict", check.verdict);
  visit("text", check.text);
}

template <typename Visit>
void for_each_field(Finding& finding, const Visit& visit) {
  visit("id", finding.id);
  visit("severity", finding.severity);
  visit("message", finding.message);
  visit("evidence", finding.evidence);
  visit("fix", finding.fix);
  visit("command", finding.command);
}

template <typename Visit>
void for_each_field(RunResult& result, const Visit& visit) {
  visit("kind", result.outcome.kind);
  visit("message", result.outcome.message);
  visit("warnings", result.outcome.warnings);
  visit("folder", result.folder);
  visit("log", result.log);
}

template <typename Visit>
void for_each_field(RecordResult& result, const Visit& visit) {
  visit("status", result.end.status);
  visit("signal", result.end.signal);
  visit("start_error", result.end.start_error);
  visit("problem", result.problem);
  visit("is_partial", result.is_partial);
}

// Each item of its list is a message inside it.
template <typename Result, typename Item>
Message pack_result(Result& result, std::vector<Item>& items) {
  Message message{"result"};
  for_each_field(result, Packer{message});
  for (Item& item : items) {
    Message inner;
    for_each_field(item, Packer{inner});
    message.fields["items"].push_back(encode(inner));
  }
  return message;
}

template <typename Result, typename Item>
void unpack_result(const Message& message, Result& result, std::vector<Item>& items) {
  for_each_field(result, Unpacker{message});
  for (std::string_view bytes : message.texts("items")) {
    if (const std::optional<Message> inner = decode(bytes))
      for_each_field(items.emplace_back(), Unpacker{*inner});
  }
}

}  // namespace

Message message_of(RunResult result) { return pack_result(result, result.outcome.checks); }

Message message_of(RecordResult result) { return pack_result(result, result.findings); }

RunResult run_result_in(const Message& message) {
  RunResult result;
  unpack_result(message, result, result.outcome.checks);
  return result;
}

RecordResult record_result_in(const Message& message) {
  RecordResult result;
  unpack_result(message, result, result.findings);
  return result;
}

}  // namespace layerscope::remote
