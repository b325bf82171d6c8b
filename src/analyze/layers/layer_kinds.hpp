#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/layer.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {

Kind kind_of_node(std::string_view node_name);  // a guess, as names are the user's
Kind kind_of(const Layer& layer);
// Guesses from its nodes' names what a layer with no type mainly computes.
Operation guessed_operation(const Layer& layer);

constexpr bool multiplies_matrices(Kind kind) { return kind <= Kind::kMatMul; }
inline bool may_launch(const Layer& layer, Kind kind) {
  return kind != Kind::kNothing && layer.detail.layer_type != "NoOp";
}
bool is_generated(const Layer& layer);  // a kernel that TensorRT's compiler wrote
bool is_float(std::string_view dtype);

// Of a convolution or matrix multiplication: how many values it sums over (per tap and group) and gives out.
struct Channels {
  double in = 0, out = 0;
};
std::optional<Channels> channels_of(const Layer& layer, Kind kind);
// A convolution that cuts an image of few channels into patches, as a vision transformer's first does.
bool is_patch_embedding(double channels, const Shape& kernel, const Shape& stride);

}  // namespace layerscope
