#include "present/text_sections.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {

std::string describe_bound(const Layer& layer) {
  if (!layer.work || !layer.work->bound) return {};
  if (layer.work->bound == Bound::kLaunch) return "small";
  return formatted("{} {:.0f}%", name_of(layer.work->bound), layer.work->of_limit.value_or(0) * 100);
}

std::string describe_least_time(const Layer& layer) {
  if (!layer.work || layer.work->bound || !layer.work->limit_ms) return {};
  return "~" + format_ms(*layer.work->limit_ms);
}

std::string describe_rates(const Layer& layer) {
  if (!layer.work || layer.mean_ms.value_or(0) <= 0) return {};
  const double each_second = 1e3 / layer.mean_ms.value_or(1);
  std::vector<std::string> rates;
  if (layer.work->operations > 0.0)
    rates.push_back(format_amount(*layer.work->operations * each_second) + "FLOP/s");
  if (layer.work->bytes > 0.0) rates.push_back(format_bytes(*layer.work->bytes * each_second) + "/s");
  return join(rates, ", ");
}

}  // namespace layerscope
