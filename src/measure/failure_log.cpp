#include "measure/failure_log.hpp"

#include <deque>

#include "analyze/doctor/diagnose_logs.hpp"
#include "base/escape.hpp"
#include "base/strings.hpp"
#include "read/doctor/scan_log.hpp"
#include "read/lines.hpp"

namespace layerscope {

std::vector<Finding> diagnose_failure(const std::string& log_path) {
  std::vector<Evidence> files(1);
  scan_log(Input::open(log_path), files.front());
  std::vector<Finding> findings = diagnose_logs(files);
  if (!has_error(findings)) return {};
  std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::kInfo; });
  return findings;
}

std::string end_of_log(const std::string& log_path) {
  constexpr std::size_t kLines = 8;
  const Input input = Input::open(log_path);
  std::deque<std::string> last;
  LineReader reader(input);
  for (Line line; reader.next(line);) {
    if (!line.text.empty() && line.severity != 'I') last.push_back("  " + printable(line.text) + "\n");
    if (last.size() > kLines) last.pop_front();
  }
  return join({last.begin(), last.end()}, "");
}

}  // namespace layerscope
