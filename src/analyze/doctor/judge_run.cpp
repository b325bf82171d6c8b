#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "analyze/doctor/catalogue.hpp"
#include "analyze/doctor/verdict.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::int64_t kSameMessageLines = 3;

// The evidence for one cause of a failure, while it is still being gathered.
struct Charge {
  Verdict verdict;
  Weight weight = Weight::kContext;
  std::int64_t last_line = 0;

  [[nodiscard]] bool is_error() const { return weight == Weight::kFatal; }
};
using Charges = std::vector<Charge>;

// An error that says nothing of its own once another has occurred.
struct Sequel {
  std::string_view effect;
  std::string_view cause;  // empty for any error
  bool in_any_order = false;
};

constexpr auto kSequels = std::to_array<Sequel>({
    {"no-network-output", ""},
    {"removed-api", "layerscope-bug", true},  // the program that called it is ours
    {"removed-api", "shadowed-module", true},
    {"missing-library", "shadowed-module", true},
    {"driver-too-old", ""},  // see drop_driver_echoes
    {"no-gpu", "driver-too-old"},
    {"workspace-too-small", "out-of-memory",
     true},  // old releases advise a larger workspace whatever the cause
    {"no-implementation", "out-of-memory", true},
    {"no-implementation", "workspace-too-small", true},
    {"no-implementation", "unsupported-gpu"},
    {"no-implementation", "unsupported-precision"},
    {"no-implementation", "illegal-memory-access"},
    {"calibration-failed", ""},
    {"shape-not-set", "shape-out-of-profile"},
    {"shape-not-set", "bad-input-name"},
    {"address-not-set", "bad-input-name"},
    {"shape-conflict", "shape-out-of-profile"},
    {"wrong-cuda-context", "illegal-memory-access"},  // after it, every CUDA call fails
    {"wrong-cuda-context", "out-of-memory"},
    {"out-of-memory", "illegal-memory-access"},
    {"corrupt-engine", "version-mismatch"},
    {"corrupt-engine", "engine-not-found"},
    {"missing-plugin", "missing-library"},
    {"non-constant-input", "asymmetric-quantization"},
    {"unreadable-onnx", "unsupported-op"},  // scripts report any failed parse in those words
    {"unreadable-onnx", "unsupported-dtype"},
    {"unreadable-onnx", "non-constant-input"},
    {"unreadable-onnx", "asymmetric-quantization"},
    {"unsupported-node", "unsupported-op", true},  // the parser's general word for all that it refuses
    {"unsupported-node", "unsupported-dtype", true},
    {"unsupported-node", "non-constant-input", true},
    {"unsupported-node", "asymmetric-quantization", true},
    {"unsupported-node", "shape-conflict", true},
    {"unsupported-node", "unreadable-onnx"},
    {"unreadable-onnx", "unsupported-node"},
    {"legacy-model", "legacy-op"},
    {"config-mismatch", "batch-mismatch"},
});

Charge* find_charge(Charges& charges, std::string_view topic) {
  const auto found =
      std::ranges::find_if(charges, [topic](const Charge& charge) { return charge.verdict.topic == topic; });
  return found == charges.end() ? nullptr : &*found;
}

bool any_error(const Charges& charges) {
  return std::ranges::any_of(charges, [](const Charge& charge) { return charge.is_error(); });
}

// The parser looks for a plugin as its last resort, so its failed look-up is about an operator.
std::string_view topic_of_lookup(const LogRun& run) {
  if (run.find("missing-plugin") != nullptr) return "missing-plugin";
  const TopicMessages* consequence = run.find(topic::kConsequence);
  const bool parsing = run.find("unsupported-op") != nullptr || run.find(topic::kParsing) != nullptr ||
                       run.find("no-network-output") != nullptr ||
                       (consequence != nullptr && contains_nocase(consequence->lines.front().text, "pars"));
  return parsing ? "unsupported-op" : "missing-plugin";
}

Charges gather_charges(const LogRun& run) {
  std::vector<const TopicMessages*> topics;
  for (const TopicMessages& messages : run.topics) topics.push_back(&messages);
  std::ranges::stable_sort(
      topics, [](const TopicMessages* a, const TopicMessages* b) { return a->weight < b->weight; });
  Charges charges;
  for (const TopicMessages* messages : topics) {
    const std::string_view name =
        messages->topic == topic::kPluginLookup ? topic_of_lookup(run) : messages->topic;
    if (find_failure(name) == nullptr) continue;
    Charge* charge = find_charge(charges, name);
    if (charge == nullptr) charge = &charges.emplace_back(Charge{{name}, messages->weight});
    if (messages->weight == charge->weight)
      charge->last_line = std::max(charge->last_line, messages->last_line);
    Verdict& verdict = charge->verdict;
    // The plugins that a parser tried may well have been found, so they yield to those that were not.
    if (messages->weight == Weight::kClue && verdict.count > 0 && verdict.details.contains("plugin"))
      continue;
    verdict.add(*messages);
    if (messages->weight == Weight::kContext) verdict.count -= messages->count;
  }
  return charges;
}

void excuse(Charge& charge, std::string_view remark) {
  charge.weight = Weight::kWarning;
  charge.verdict.remark = remark;
}

void excuse_recoveries(const LogRun& run, Charges& charges) {
  const TopicMessages* built = run.find(topic::kBuilt);
  const TopicMessages* loaded = run.find(topic::kLoaded);
  const bool no_kernel = find_charge(charges, "no-implementation") != nullptr;
  for (Charge& charge : charges) {
    if (charge.weight > Weight::kSuspect) continue;
    const auto precedes = [&charge](const TopicMessages* mark) {
      return mark != nullptr && charge.last_line < mark->last_line;
    };
    const bool memory =
        charge.verdict.topic == "out-of-memory" || charge.verdict.topic == "workspace-too-small";
    if (run.outcome == LogRun::Outcome::kPassed) {
      excuse(charge, "The run went on, and passed.");
    } else if (precedes(loaded)) {
      excuse(charge, "DeepStream went on, and loaded an engine.");
    } else if (memory && !no_kernel && precedes(built)) {
      excuse(charge, "The build went on to its end.");
    }
  }
}

// Kernels that were skipped for want of memory, or for an error, explain why none was left. That some lacked
// workspace is said in many a build that goes well.
void blame_skipped_kernels(const LogRun& run, Charges& charges) {
  Charge* no_kernel = find_charge(charges, "no-implementation");
  if (no_kernel == nullptr || !no_kernel->is_error()) return;
  Charge* memory = find_charge(charges, "out-of-memory");
  Charge* workspace = find_charge(charges, "workspace-too-small");
  if (workspace != nullptr && workspace->weight == Weight::kWarning) workspace = nullptr;
  const TopicMessages* skipped = run.find(topic::kSkippedTactic);
  const auto is_for_room = [](const LogLine& line) {
    return contains_nocase(line.text, "memory") || contains_nocase(line.text, "workspace");
  };
  const bool has_error = skipped != nullptr && skipped->details.contains("skipped") &&
                         skipped->first_line <= no_kernel->last_line;
  if (memory != nullptr && !memory->is_error() && memory->verdict.value("bytes") == "0") memory = nullptr;
  if (has_error && memory == nullptr &&
      (workspace == nullptr || std::ranges::none_of(skipped->lines, is_for_room))) {
    no_kernel->verdict.add({.lines = skipped->lines, .details = skipped->details});
    if (workspace != nullptr) workspace->weight = Weight::kContext;  // the builder's guess
    return;
  }
  Charge* cause = memory != nullptr ? memory : workspace;
  if (workspace != nullptr && workspace->is_error() && !cause->is_error()) cause = workspace;
  if (cause == nullptr) return;
  cause->weight = Weight::kFatal;
  const Verdict& effect = no_kernel->verdict;
  cause->verdict.add({.lines = effect.lines, .details = effect.details});
}

// TensorRT-RTX needs no driver or GPU to build, but after every error it asks CUDA for its own last one. That
// says nothing, even if the error before it is unknown.
void drop_driver_echoes(Charges& charges) {
  const Charges all = charges;
  std::erase_if(charges, [&all](const Charge& echo) {
    const Verdict& verdict = echo.verdict;
    const std::string_view asked =
        verdict.lines.empty() ? "" : after(verdict.lines.front().text, "catchCudaError");
    if (!contains(asked, "(cudaError 35:") && !contains(asked, "(cudaError 100:")) return false;
    const auto is_its_cause = [&verdict](const LogLine& line) {
      return line.number < verdict.line && verdict.line <= line.number + kSameMessageLines &&
             contains(line.text, "Error Code") && !contains(line.text, "Cuda Runtime");
    };
    return std::ranges::any_of(all, [&](const Charge& cause) {
      return cause.is_error() && std::ranges::any_of(cause.verdict.lines, is_its_cause);
    });
  });
}

void drop_sequels(Charges& charges) {
  const Charges all = charges;
  std::erase_if(charges, [&all](const Charge& effect) {
    const auto explains = [&effect](const Sequel& sequel, const Charge& cause) {
      if (!cause.is_error() || cause.verdict.topic == effect.verdict.topic) return false;
      // Of unknown errors, only a parser's is sure to have a sequel.
      const bool known = cause.verdict.topic != topic::kUnknownError || sequel.effect == "no-network-output";
      return (sequel.cause.empty() ? known : sequel.cause == cause.verdict.topic) &&
             (sequel.in_any_order || cause.verdict.line <= effect.verdict.line);
    };
    return effect.weight <= Weight::kSuspect && std::ranges::any_of(kSequels, [&](const Sequel& sequel) {
             return sequel.effect == effect.verdict.topic &&
                    std::ranges::any_of(all, [&](const Charge& cause) { return explains(sequel, cause); });
           });
  });
}

// An unknown exception whose traceback goes through a profiler is the profiler's.
void blame_profiler(Charges& charges) {
  constexpr std::int64_t kTracebackLines = 12;
  const Charge* unknown = find_charge(charges, topic::kUnknownError);
  Charge* profiler = find_charge(charges, "profiler-crash");
  if (unknown == nullptr || profiler == nullptr || !unknown->is_error() ||
      std::abs(unknown->verdict.line - profiler->verdict.line) > kTracebackLines)
    return;
  profiler->weight = Weight::kFatal;
  profiler->verdict.add({.lines = unknown->verdict.lines});
}

// An unknown error near or after a known one is almost always that one in other words.
void settle_unknown_error(Charges& charges) {
  const Charge* unknown = find_charge(charges, topic::kUnknownError);
  if (unknown == nullptr) return;
  const std::int64_t line = unknown->verdict.line;
  const bool is_error = unknown->is_error();
  const bool explained = std::ranges::any_of(charges, [&](const Charge& known) {
    if (&known == unknown || (is_error ? !known.is_error() : known.verdict.remark.empty())) return false;
    const auto near = [line](const LogLine& quoted) { return quoted.number <= line + kSameMessageLines; };
    return std::ranges::any_of(known.verdict.lines, near);
  });
  if (explained)
    std::erase_if(charges, [](const Charge& charge) { return charge.verdict.topic == topic::kUnknownError; });
}

// The run failed and no message says why: the last suspect before the failure, or else nobody knows.
void explain_bare_failure(const LogRun& run, Charges& charges) {
  const TopicMessages* consequence = run.find(topic::kConsequence);
  const TopicMessages* loaded = run.find(topic::kLoaded);
  if (consequence != nullptr && loaded != nullptr && consequence->last_line < loaded->last_line)
    consequence = nullptr;
  const bool failed = run.outcome == LogRun::Outcome::kFailed || consequence != nullptr;
  if (!failed || run.outcome == LogRun::Outcome::kPassed || any_error(charges)) return;
  Charge* suspect = nullptr;
  for (Charge& charge : charges) {
    if (charge.weight != Weight::kSuspect && charge.weight != Weight::kClue) continue;
    if (consequence != nullptr && consequence->last_line < charge.verdict.line) continue;
    if (suspect == nullptr || charge.last_line > suspect->last_line) suspect = &charge;
  }
  if (suspect != nullptr) {
    suspect->weight = Weight::kFatal;
    return;
  }
  std::erase_if(charges, [](const Charge& charge) { return charge.verdict.topic == topic::kUnknownError; });
  Charge& unknown = charges.emplace_back(Charge{{"unknown-cause"}, Weight::kFatal});
  if (consequence != nullptr) unknown.verdict.add(*consequence);
}

void note_unfinished_build(const LogRun& run, Charges& charges) {
  const TopicMessages* building = run.find(topic::kBuilding);
  if (!run.was_announced || run.outcome != LogRun::Outcome::kUnknown || building == nullptr ||
      any_error(charges) || run.find(topic::kBuilt) != nullptr || run.find(topic::kTimed) != nullptr)
    return;
  charges.emplace_back(Charge{{"unfinished-build"}, Weight::kWarning})
      .verdict.add({.first_line = building->last_line, .lines = {building->lines.back()}});
}

Severity severity_of(Weight weight) {
  if (weight == Weight::kFatal) return Severity::kError;
  return weight == Weight::kInfo ? Severity::kInfo : Severity::kWarning;
}

}  // namespace

std::vector<Verdict> judge_run(const LogRun& run) {
  Charges charges = gather_charges(run);
  excuse_recoveries(run, charges);
  blame_skipped_kernels(run, charges);
  blame_profiler(charges);
  drop_driver_echoes(charges);
  drop_sequels(charges);
  settle_unknown_error(charges);
  explain_bare_failure(run, charges);
  note_unfinished_build(run, charges);

  std::vector<Verdict> verdicts;
  for (Charge& charge : charges) {
    if (charge.weight >= Weight::kClue) continue;
    charge.verdict.severity = severity_of(charge.weight);
    verdicts.push_back(std::move(charge.verdict));
  }
  judge_frameworks(run, verdicts);
  const auto rank = [](const Verdict& verdict) {
    return std::tuple(verdict.severity, verdict.topic == topic::kUnknownError, verdict.line);
  };
  std::ranges::stable_sort(verdicts,
                           [&rank](const Verdict& a, const Verdict& b) { return rank(a) < rank(b); });

  const TopicMessages* consequence = run.find(topic::kConsequence);
  if (!verdicts.empty() && verdicts[0].severity == Severity::kError && consequence != nullptr &&
      consequence->first_line > verdicts[0].line) {
    verdicts[0].remark =
        formatted("The errors from line {} on only follow from this.", consequence->first_line);
  }
  return verdicts;
}

}  // namespace layerscope
