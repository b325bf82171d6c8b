#include "model/quantization.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {

std::string Quantization::in_words() const {
  constexpr std::array kReasons{"", "unsuited", "for speed", "for accuracy"};
  std::vector<std::string> parts;
  for (std::size_t reason = 1; reason < kReasons.size(); ++reason) {
    const auto count =
        std::ranges::count(nodes, static_cast<NodeChoice::Spared>(reason), &NodeChoice::spared);
    if (count > 0) parts.push_back(formatted("{} {}", count, kReasons.at(reason)));
  }
  const auto spared = std::ssize(nodes) - std::ranges::count_if(nodes, &NodeChoice::is_quantized);
  return spared == 0 ? "none" : formatted("{} of {}: {}", spared, nodes.size(), join(parts, ", "));
}

std::unordered_map<std::string, NodeChoice*> Quantization::quantized_by_name() {
  std::unordered_map<std::string, NodeChoice*> named;
  for (NodeChoice& one : nodes) {
    if (one.is_quantized()) named[one.node] = &one;
  }
  return named;
}

void Quantization::spare(const std::string& group, NodeChoice::Spared reason, const std::string& why) {
  for (NodeChoice& one : nodes) {
    if (one.group != group || !one.is_quantized()) continue;
    one.spared = reason;
    one.why = why;
  }
}

}  // namespace layerscope
