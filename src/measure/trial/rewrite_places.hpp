#pragma once

#include <string>
#include <vector>

#include "measure/run/steps.hpp"

namespace layerscope {

// Asks the rewrites themselves where they would change the model, and remembers their answers.
class RewritePlaces {
 public:
  // It works in a hidden folder inside `parent_folder`.
  RewritePlaces(const RunJob& job, std::string parent_folder)
      : job_(job), parent_(std::move(parent_folder)) {}

  // Finds where each `wanted` rewrite applies once those `done` are made. It is empty on failure.
  std::vector<PlacesFound> find(const std::vector<Rewrite>& done, const std::vector<Rewrite>& wanted);
  [[nodiscard]] const std::string& why_unknown() const { return why_unknown_; }

 private:
  const RunJob& job_;
  std::string parent_, why_unknown_;
  std::vector<Rewrite> done_, asked_;
  std::vector<PlacesFound> answers_;  // for each that was asked, after `done_`
};

}  // namespace layerscope
