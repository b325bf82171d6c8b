#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "analyze/layers/layer_kinds.hpp"
#include "model/profile.hpp"

namespace layerscope {

// How many nodes of each kind a layer or group holds.
using KindCounts = std::array<int, static_cast<std::size_t>(Kind::kRegion) + 1>;

// Whether a node's name can change when the model is exported again.
enum class Naming : std::uint8_t {
  kFixed,
  kIndexed,   // holds a number of the user's or the framework's: "conv2d_5", "layer1.0.conv1"
  kNumbered,  // by its place in the graph: "Conv_34"
  kUnnamed,   // by its place in TensorRT's network: "(Unnamed Layer* 7) [Convolution]"
};

struct OutlineNode {
  std::string name;  // spelled alike by every TensorRT version
  Kind kind = Kind::kUnknown;
  Naming naming = Naming::kFixed;
};

// What matching needs to know of one layer. A hash of 0 means unknown.
struct OutlineLayer {
  const Layer* layer = nullptr;
  Kind kind = Kind::kUnknown;
  // False for what TensorRT adds around the model's work: reformats, lone Q/DQ, rows that launch nothing.
  bool works = false;
  bool launches = false;
  std::vector<OutlineNode> nodes;
  KindCounts counts{};
  std::size_t geometry = 0;    // kind, weights and shapes, without the batch
  std::size_t weights = 0;     // kind, weights and channels
  std::size_t lettering = 0;   // the name without its numbers
  int producer = -1;           // the working layer behind its first input
  std::vector<int> consumers;  // those whose `producer` it is
};

using Outline = std::vector<OutlineLayer>;

Outline outline_of(const Profile& profile);

constexpr int count_of(const KindCounts& counts, Kind kind) {
  return counts.at(static_cast<std::size_t>(kind));
}
int count_products(const KindCounts& counts);  // convolutions and matrix multiplications

}  // namespace layerscope
