#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "model/evidence.hpp"
#include "read/lines.hpp"

// The times by stage that other tools print among their output, a file each.
namespace layerscope {

class StageLog {
 public:
  StageLog() = default;
  StageLog(const StageLog&) = delete;
  StageLog& operator=(const StageLog&) = delete;
  virtual ~StageLog() = default;

  virtual bool take(std::string_view line) = 0;  // true if the line was its own
  virtual void finish(Evidence& evidence) = 0;   // sets its `frame`, if there were any times
};

std::unique_ptr<StageLog> deepstream_latencies(const Input& input);
std::unique_ptr<StageLog> jetson_inference_reports(const Input& input);
std::unique_ptr<StageLog> ultralytics_speeds(const Input& input);
std::unique_ptr<StageLog> edge_llm_summaries(const Input& input);

// Offers each line of a log to all of them.
class StageScanner {
 public:
  explicit StageScanner(const Input& input);
  bool take(const Line& line);
  void finish(Evidence& evidence);

 private:
  std::vector<std::unique_ptr<StageLog>> logs_;
};

}  // namespace layerscope
