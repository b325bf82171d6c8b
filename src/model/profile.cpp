#include "model/profile.hpp"

namespace layerscope {

std::vector<std::string> RunDescription::input_paths() const {
  std::vector<std::string> paths;
  paths.reserve(inputs.size());
  for (const InputFile& input : inputs) paths.push_back(input.path);
  return paths;
}

double LayerList::sum_ms(const std::vector<int>& layer_ids) const {
  double sum = 0;
  for (const int id : layer_ids) sum += layers[static_cast<std::size_t>(id)].mean_ms.value_or(0);
  return sum;
}

}  // namespace layerscope
