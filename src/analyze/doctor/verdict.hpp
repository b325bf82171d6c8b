#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/diagnosis.hpp"
#include "model/finding.hpp"

namespace layerscope {

// What one run's messages of one topic amount to.
struct Verdict {
  std::string_view topic{};
  Severity severity = Severity::kWarning;
  std::int64_t line = 0;
  std::int64_t count = 0;
  std::vector<LogLine> lines{};
  Details details{};
  std::string remark{};  // how it stands to the rest of the run

  [[nodiscard]] const std::vector<std::string>& values(std::string_view name) const;
  [[nodiscard]] std::string value(std::string_view name) const;  // the first, or empty
  // Takes its lines, and the details that are not yet known.
  void add(const TopicMessages& messages);
};

// Root cause first, then other errors, warnings and information. Mere consequences are left out.
std::vector<Verdict> judge_run(const LogRun& run);
// Whether a framework gave TensorRT its work, from the numbers that it logged.
void judge_frameworks(const LogRun& run, std::vector<Verdict>& verdicts);

}  // namespace layerscope
