#include "analyze/doctor/advice.hpp"

#include <algorithm>
#include <optional>

#include "analyze/doctor/catalogue.hpp"
#include "analyze/doctor/file_checks.hpp"
#include "analyze/doctor/user_command.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kNamesListed = 5;
constexpr std::size_t kLinesQuoted = 6;

std::optional<std::string> filled_in(std::string_view sentence, const Verdict& verdict) {
  std::string text;
  for (;;) {
    text += before(sentence, "{");
    if (!contains(sentence, "{")) return text;
    std::string_view name = before(after(sentence, "{"), "}");
    sentence = after(sentence, "}");
    const bool bare = consume(name, "#");
    const bool silent = consume(name, "?");
    if (verdict.values(name).empty()) return std::nullopt;
    if (!silent) text += bare ? printable(verdict.value(name)) : some_names(verdict.values(name));
  }
}

void add_legacy_advice(const Verdict& verdict, const LogRun& run, Finding& finding) {
  const auto is_caffe = [](const LogLine& line) {
    return contains_nocase(line.text, "caffe") || contains_nocase(line.text, "layer type");
  };
  LegacyModel model;
  model.caffe = std::ranges::any_of(verdict.lines, is_caffe);
  for (const std::string& name : verdict.values(model.caffe ? "caffe_layer" : "uff_operator")) {
    model.foreign_operators.push_back(name.substr(name.starts_with('_') ? 1 : 0));
  }
  if (model.caffe) model.path = UserCommand(run.command).value("--deploy");
  show_way_to_onnx(model, finding);
}

}  // namespace

std::string some_names(const std::vector<std::string>& names) {
  std::vector<std::string> listed;
  for (std::size_t index = 0; index < std::min(names.size(), kNamesListed); ++index)
    listed.push_back(quoted_name(names[index]));
  return join(listed, ", ") + (names.size() > kNamesListed ? " and more" : "");
}

Finding explain_verdict(const Verdict& verdict, const LogRun& run, const RunFacts& facts,
                        std::string_view file) {
  const tensorrt::Setup setup(facts);
  const Failure& failure = *find_failure(verdict.topic);
  const bool mild = verdict.severity != Severity::kError && !failure.as_warning.empty();
  Finding finding{
      .id = std::string(failure.id.empty() ? failure.topic : failure.id),
      .severity = verdict.severity,
      .message = std::string(mild ? failure.as_warning : failure.message),
      .fix = setup.advise(mild && !failure.fix_as_warning.empty() ? failure.fix_as_warning : failure.fix),
      .command = next_command(verdict, run, setup),
      .purpose = failure.purpose};
  Verdict named = verdict;
  if (verdict.details.contains("plugin")) named.details.try_emplace("operator", verdict.values("plugin"));
  for (const Particular& particular : particulars()) {
    if (particular.topic != verdict.topic) continue;
    const std::optional<std::string> sentence = filled_in(particular.message, named);
    if (!sentence) continue;
    finding.message += " " + *sentence;
    if (!particular.fix.empty()) finding.fix = particular.fix;
  }
  add_version_advice(verdict, finding);
  if (verdict.topic.starts_with("legacy-")) add_legacy_advice(verdict, run, finding);
  if (!verdict.remark.empty()) finding.message += " " + verdict.remark;

  // The weightiest lines come first, so those are the ones kept.
  std::vector<LogLine> lines = verdict.lines;
  lines.resize(std::min(lines.size(), kLinesQuoted));
  std::ranges::sort(lines, [](const LogLine& a, const LogLine& b) { return a.number < b.number; });
  for (const LogLine& line : lines) {
    finding.evidence.push_back(
        formatted("{}{}line {}: {}", file, file.empty() ? "" : ", ", line.number, line.text));
  }
  return finding;
}

}  // namespace layerscope
