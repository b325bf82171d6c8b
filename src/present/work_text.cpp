#include "present/text_parts.hpp"

#include "base/format.hpp"

namespace layerscope {

std::string describe_work(const Layer& layer) {
  if (!layer.work) return {};
  const Work& work = *layer.work;
  if (work.bound_measured && work.bound == Bound::kLaunch) return "small";
  if (!work.bound || work.bound == Bound::kLaunch || !work.of_limit) return std::string(name_of(work.bound));
  return formatted("{} {:.0f}%", name_of(work.bound), *work.of_limit * 100);
}

}  // namespace layerscope
