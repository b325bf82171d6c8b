#include "read/stages/stage_logs.hpp"

#include <algorithm>

namespace layerscope {

StageScanner::StageScanner(const Input& input) {
  for (const auto make :
       {deepstream_latencies, jetson_inference_reports, ultralytics_speeds, edge_llm_summaries})
    logs_.push_back(make(input));
}

bool StageScanner::take(const Line& line) {
  return std::ranges::any_of(logs_, [&](const auto& log) { return log->take(line.text); });
}

void StageScanner::finish(Evidence& evidence) {
  for (const auto& log : logs_) {
    if (!evidence.frame) log->finish(evidence);
  }
}

}  // namespace layerscope
