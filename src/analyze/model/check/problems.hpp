#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analyze/model/dataflow.hpp"
#include "model/finding.hpp"
#include "tensorrt/parser_support.hpp"

namespace layerscope::onnx {

// Gathers the faults of one kind into one finding, with a line of evidence for each distinct fault.
class Problems {
 public:
  // `subject` is the node or tensor at fault.
  void add(std::string_view subject, const std::string& fault, std::string_view fix);
  // A fault that a later release is free of.
  void add(std::string_view subject, const std::string& fault, std::string_view fix, int mended_in);

  [[nodiscard]] bool empty() const { return faults_.empty(); }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] Finding finding(std::string id, Severity severity, std::string message) const;

 private:
  struct Fault {
    std::size_t rank = 0;
    std::string first_subject;
    std::int64_t count = 0;
  };
  std::map<std::string, Fault> faults_;
  std::vector<std::string> fixes_;
  std::int64_t count_ = 0;
  int upgrade_to_ = 0;
};

// One file each. They append what they find.
void check_operators(const Dataflow& flow, Release release, const std::string& path,
                     std::vector<Finding>& findings);
void check_constant_inputs(const Dataflow& flow, Release release, const std::string& path,
                           std::vector<Finding>& findings);
void check_types(const Dataflow& flow, Release release, std::vector<Finding>& findings);
void check_dla(const Dataflow& flow, Release release, const std::string& path,
               std::vector<Finding>& findings);

// The uses of an operator that the release lacks although it has the operator.
void check_operator_limits(const Site& site, Release release, Problems& problems);

}  // namespace layerscope::onnx
