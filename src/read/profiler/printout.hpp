#pragma once

#include <map>
#include <string>

#include "read/lines.hpp"
#include "read/profiler/readings.hpp"

namespace layerscope {

// The lines that a home-made IProfiler prints, such as "NAME: 1.2ms". A program prints other times too, so
// lines are sorted by their form, and the form with the most names is the profiler's.
class PrintoutScanner {
 public:
  explicit PrintoutScanner(const Input& input) : input_(&input) {}
  void take(const Line& line);
  bool finish(const Options& options, Evidence& evidence) const;  // false if there are no layer times

 private:
  const Input* input_;
  std::map<std::string, Readings> forms_;
  std::size_t lines_ = 0;
  std::optional<double> total_ms_;
};

}  // namespace layerscope
