#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.hpp"

namespace layerscope {

// How much a message says by itself, from most to least.
enum class Weight : std::uint8_t {
  kGrave,    // only in the table of signs: fatal even where it is logged as a warning
  kFatal,    // an error, unless the program shows that it recovered
  kSuspect,  // a warning, but the cause if the program then fails with no other reason
  kWarning,
  kInfo,
  kClue,     // as kSuspect, but not worth a word if all goes well
  kContext,  // only helps to judge other messages
};

// Topics that are no failure of their own. Every other topic is a row of the catalogue.
namespace topic {
inline constexpr std::string_view kConsequence = "consequence";       // only follows from something else
inline constexpr std::string_view kPluginLookup = "plugin-lookup";    // by the parser or by the runtime
inline constexpr std::string_view kParsing = "parsing";               // a model was being parsed
inline constexpr std::string_view kBuilding = "building";             // a build began
inline constexpr std::string_view kBuilt = "built";                   // a build reached its end
inline constexpr std::string_view kLoaded = "loaded";                 // DeepStream has a working engine
inline constexpr std::string_view kTimed = "timed";                   // inferences have run
inline constexpr std::string_view kPartition = "partition";           // how a framework cut its graph
inline constexpr std::string_view kNativeSegment = "native-segment";  // TF-TRT gave an engine up
inline constexpr std::string_view kLateBuild = "late-build";          // TF-TRT built during a call
inline constexpr std::string_view kProviderFallback = "provider-fallback";
inline constexpr std::string_view kOtherProvider = "other-provider";  // ONNX Runtime put nodes on the CPU
inline constexpr std::string_view kSkippedTactic = "skipped-tactic";
inline constexpr std::string_view kUnknownError = "unknown-error";
}  // namespace topic

struct LogLine {
  std::int64_t number = 0;
  std::string text;  // without secrets, and shortened if very long
};

// Names and numbers taken from messages: "plugin" gives each different plugin, in the order first seen.
using Details = std::map<std::string, std::vector<std::string>, std::less<>>;

// All messages of one topic and weight.
struct TopicMessages {
  std::string_view topic{};  // a literal
  Weight weight = Weight::kContext;
  std::int64_t count = 0;
  std::int64_t first_line = 0, last_line = 0;
  std::vector<LogLine> lines{};  // the first few
  Details details{};
};

// In a command that was typed, this comes before a variable or a ~ that the shell would expand.
inline constexpr char kExpands = '\x01';

// The output of one command, or of a whole log that marks no commands.
struct LogRun {
  enum class Outcome : std::uint8_t { kUnknown, kPassed, kFailed };
  Outcome outcome = Outcome::kUnknown;
  bool was_announced = false;        // by a program that also says how it ended
  std::vector<std::string> command;  // its words, without secrets
  std::string tensorrt;              // "8.5.2"; empty when unknown
  std::vector<TopicMessages> topics;

  // Gives the topic's most serious messages, or null if it has none.
  [[nodiscard]] const TopicMessages* find(std::string_view topic) const {
    const TopicMessages* found = nullptr;
    for (const TopicMessages& one : topics) {
      if (one.topic == topic && (found == nullptr || one.weight < found->weight)) found = &one;
    }
    return found;
  }
};

// The known messages that a log holds. Its size has a bound, whatever the log's.
struct LogScan {
  std::vector<LogRun> runs;
  Host host = Host::kUnknown;  // by the form of its lines
};

}  // namespace layerscope
