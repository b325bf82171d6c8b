#include "measure/trial/rewrite_places.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "measure/run/driver.hpp"

namespace layerscope {

std::vector<PlacesFound> RewritePlaces::find(const std::vector<Rewrite>& done,
                                             const std::vector<Rewrite>& wanted) {
  if (!why_unknown_.empty()) return {};
  if (done != done_) {
    done_ = done;
    asked_.clear();
    answers_.clear();
  }
  std::vector<Rewrite> unknown = wanted;
  std::erase_if(unknown, [&](const Rewrite& rewrite) { return is_among(asked_, rewrite); });
  if (!unknown.empty()) {
    const WorkFolder folder(parent_);
    const Reply<std::vector<PlacesFound>> reply = Driver(job_, folder).ask(PlacesRequest{done, unknown});
    if (!reply.done()) {
      why_unknown_ = reply.message;
      return {};
    }
    extend(asked_, unknown);
    extend(answers_, reply.answer);
  }
  std::vector<PlacesFound> found;
  found.reserve(wanted.size());
  for (const Rewrite& rewrite : wanted)
    found.push_back(answers_.at(std::ranges::find(asked_, rewrite) - asked_.begin()));
  return found;
}

}  // namespace layerscope
