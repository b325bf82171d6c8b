#include "analyze/doctor/verdict.hpp"

#include <algorithm>

namespace layerscope {

const std::vector<std::string>& Verdict::values(std::string_view name) const {
  static const std::vector<std::string> none;
  const auto found = details.find(name);
  return found == details.end() ? none : found->second;
}

std::string Verdict::value(std::string_view name) const {
  return values(name).empty() ? "" : values(name).front();
}

void Verdict::add(const TopicMessages& messages) {
  if (line == 0) line = messages.first_line;
  count += messages.count;
  for (const LogLine& added : messages.lines) {
    const auto same = [&added](const LogLine& kept) { return kept.number == added.number; };
    if (std::ranges::none_of(lines, same)) lines.push_back(added);
  }
  details.insert(messages.details.begin(), messages.details.end());
}

}  // namespace layerscope
