#include "analyze/model/check/problems.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope::onnx {

void Problems::add(std::string_view subject, const std::string& fault, std::string_view fix) {
  Fault& entry = faults_.try_emplace(fault, Fault{faults_.size(), std::string(subject), 0}).first->second;
  ++entry.count;
  ++count_;
  if (!fix.empty() && !is_among(fixes_, fix)) fixes_.emplace_back(fix);
}

void Problems::add(std::string_view subject, const std::string& fault, std::string_view fix, int mended_in) {
  if (mended_in == kNever) {
    add(subject, fault, fix);
    return;
  }
  upgrade_to_ = std::max(upgrade_to_, mended_in);
  add(subject, formatted("{}, which needs {}", fault, release_name(mended_in)), fix);
}

Finding Problems::finding(std::string id, Severity severity, std::string message) const {
  Finding finding{std::move(id), severity, std::move(message)};
  finding.evidence.resize(faults_.size());
  for (const auto& [text, fault] : faults_) {
    finding.evidence[fault.rank] =
        formatted("{}: {}{}", text, quoted_name(fault.first_subject),
                  fault.count > 1 ? formatted(" and {} more", format_count(fault.count - 1)) : "");
  }
  finding.fix = join(fixes_, " ");
  if (upgrade_to_ != 0) {
    finding.fix = trim(formatted("Upgrade to {} or later, or else change the model. {}",
                                 release_name(upgrade_to_), finding.fix));
  }
  return finding;
}

}  // namespace layerscope::onnx
