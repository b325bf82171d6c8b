#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/frame.hpp"
#include "read/input.hpp"

namespace layerscope {

// A stage as another tool reported it. Its name tells whether it is an engine's.
Stage reported_stage(std::string_view name, double ms);

// A time in milliseconds that a tool printed. Null if it is negative, or too large to be one.
std::optional<double> reported_ms(std::string_view text);

// The frames of a log, added up as they come.
class FrameSamples {
 public:
  explicit FrameSamples(const Input& input) : input_(&input) {}

  void add(std::vector<Stage> frame);
  [[nodiscard]] bool empty() const { return first_.empty(); }

  // Their mean, without the slow frames at the start. `source` names the tool.
  [[nodiscard]] Frame mean(std::string source) const;

 private:
  void add_to(std::vector<Stage>& sums, const std::vector<Stage>& frame) const;

  const Input* input_;
  std::vector<std::vector<Stage>> first_;  // which may turn out to be warm-up
  std::vector<Stage> later_sums_;
  std::vector<double> totals_ms_;
};

// For a tool that times stages which follow one another, but not the loop around them.
void bound_engine_gain(Frame& frame);

}  // namespace layerscope
