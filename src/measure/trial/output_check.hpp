#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/trial/engine_maker.hpp"
#include "measure/trial/request.hpp"

namespace layerscope {

// Holds engines' outputs against one reference, and with one tolerance.
class OutputCheck {
 public:
  // With no tolerance in the request, it is the one that suits `precision`.
  OutputCheck(EngineMaker& maker, const TrialRequest& request, BuildPrecision precision);

  // For a request with no values to check on, where all that can be seen is whether two engines agree.
  void compare_with_baseline(Candidate& baseline);
  [[nodiscard]] bool has_reference() const { return !reference_.empty(); }

  Accuracy of(Candidate& candidate) { return compare(candidate, {}, Aim::kVerdict); }
  // For a search among engines, which must not see the samples that will judge what it finds. It looks at all
  // the outputs, or at those that are named.
  bool looks_right(Candidate& candidate, const std::vector<std::string>& names = {});
  // Gives the engine's loss as a multiple of its limit, on the samples of such a search.
  double excess_of(Candidate& candidate);

 private:
  enum class Aim : std::uint8_t { kVerdict, kRepair, kScore };

  Accuracy compare(Candidate& candidate, const std::vector<std::string>& names, Aim aim);
  void take_reference(Candidate& source);
  void build_reference();
  [[nodiscard]] Tolerance tolerance_of(const OutputError& output) const;

  EngineMaker& maker_;
  const TrialRequest& request_;
  Tolerance tolerance_;
  Accuracy::Reference kind_;
  std::string reference_;              // a file, once there is one
  std::vector<OutputError> rounding_;  // what Q/DQ nodes make of the least change to the inputs
};

}  // namespace layerscope
