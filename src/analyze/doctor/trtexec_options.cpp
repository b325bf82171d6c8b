#include "analyze/doctor/advice.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {
namespace {

constexpr auto kCommonOptions = std::to_array<std::string_view>({
    "--onnx",
    "--saveEngine",
    "--loadEngine",
    "--minShapes",
    "--optShapes",
    "--maxShapes",
    "--shapes",
    "--fp16",
    "--int8",
    "--dumpProfile",
    "--exportProfile",
    "--exportTimes",
    "--exportLayerInfo",
    "--profilingVerbosity",
    "--separateProfileRun",
    "--useCudaGraph",
    "--useDLACore",
    "--allowGPUFallback",
    "--useSpinWait",
    "--memPoolSize",
    "--warmUp",
    "--iterations",
    "--plugins",
});

// The option that was meant by one in the wrong case, or with dashes between its words.
std::string_view proper_spelling(std::string_view option) {
  const auto letters = [](std::string_view text) {
    return to_lower(replace_all(replace_all(text, "-", ""), "_", ""));
  };
  for (const std::string_view proper : kCommonOptions) {
    if (proper != option && letters(proper) == letters(option)) return proper;
  }
  return {};
}

void apply_change(const tensorrt::Change& change, UserCommand& command) {
  if (!command.has(change.name)) return;
  if (change.replacement.empty()) {
    command.remove(change.name);
    return;
  }
  const bool takes_value = change.replacement.ends_with('=') || change.replacement.ends_with(':');
  const std::string value = takes_value ? replace_all(command.value(change.name), "workspace:", "") : "";
  command.replace(change.name, std::string(change.replacement) + value);
}

}  // namespace

std::string advice_on_option(std::string_view option) {
  option = before(option, "=");
  if (const tensorrt::Change* change = tensorrt::change_of(option))
    return formatted("{} {}: {}.", option, change->when(), change->instead);
  const std::string_view proper = proper_spelling(option);
  return proper.empty() ? "" : formatted("Write {} as {}.", option, proper);
}

void mend_options(const std::vector<std::string>& refused, UserCommand& command) {
  tensorrt::Version at_least;
  for (const std::string& word : refused) {
    const std::string_view option = before(word, "=");
    const std::string value = command.value(option);
    if (const tensorrt::Change* change = tensorrt::change_of(option)) {
      at_least = std::max(at_least, change->gone_in.value_or(at_least));
      apply_change(*change, command);
    } else if (const std::string_view proper = proper_spelling(option);
               !proper.empty() && command.has(option)) {
      command.replace(option, std::string(proper) + (value.empty() ? "" : "=" + value));
    } else {
      command.remove(option);
    }
  }
  for (const tensorrt::Change& change : tensorrt::changes()) {
    if (change.name.starts_with("--") && change.gone_in && change.gone_in <= at_least)
      apply_change(change, command);
  }
}

}  // namespace layerscope
